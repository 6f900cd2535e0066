// Binaries built against an earlier header depend on every number here. Add lines; never change one, except the size of
// a struct that starts with its own.
#include <stddef.h>

#include "plugin/zkpoly.h"

#define SIZE(type, bytes) _Static_assert(sizeof(type) == (bytes), #type " changed size")
#define OFFSET(type, member, bytes) _Static_assert(offsetof(type, member) == (bytes), #type "." #member " moved")

SIZE(zkpoly_error, 512);
OFFSET(zkpoly_error, message, 0);

SIZE(zkpoly_scalar, 16);
OFFSET(zkpoly_scalar, data, 0);
OFFSET(zkpoly_scalar, bytes, 8);

SIZE(zkpoly_context_desc, 40);
OFFSET(zkpoly_context_desc, size, 0);
OFFSET(zkpoly_context_desc, flags, 4);
OFFSET(zkpoly_context_desc, backend, 8);
OFFSET(zkpoly_context_desc, threads, 12);
OFFSET(zkpoly_context_desc, devices, 16);
OFFSET(zkpoly_context_desc, device_count, 24);
OFFSET(zkpoly_context_desc, memory_budget, 32);

SIZE(zkpoly_context_info, 688);
OFFSET(zkpoly_context_info, size, 0);
OFFSET(zkpoly_context_info, backend, 4);
OFFSET(zkpoly_context_info, threads, 8);
OFFSET(zkpoly_context_info, device, 12);
OFFSET(zkpoly_context_info, table_bytes, 16);
OFFSET(zkpoly_context_info, cpu_executions, 24);
OFFSET(zkpoly_context_info, cuda_executions, 32);
OFFSET(zkpoly_context_info, description, 40);
OFFSET(zkpoly_context_info, reason, 168);
OFFSET(zkpoly_context_info, peak_staging_bytes, 680);

SIZE(zkpoly_device_info, 152);
OFFSET(zkpoly_device_info, size, 0);
OFFSET(zkpoly_device_info, compute_capability, 4);
OFFSET(zkpoly_device_info, multiprocessors, 8);
OFFSET(zkpoly_device_info, driver_version, 12);
OFFSET(zkpoly_device_info, memory_bytes, 16);
OFFSET(zkpoly_device_info, name, 24);

SIZE(zkpoly_field_desc, 72);
OFFSET(zkpoly_field_desc, size, 0);
OFFSET(zkpoly_field_desc, form, 4);
OFFSET(zkpoly_field_desc, name, 8);
OFFSET(zkpoly_field_desc, modulus, 16);
OFFSET(zkpoly_field_desc, degree, 32);
OFFSET(zkpoly_field_desc, polynomial, 40);
OFFSET(zkpoly_field_desc, table, 56);

SIZE(zkpoly_field_info, 344);
OFFSET(zkpoly_field_info, size, 0);
OFFSET(zkpoly_field_info, form, 4);
OFFSET(zkpoly_field_info, bits, 8);
OFFSET(zkpoly_field_info, element_bytes, 12);
OFFSET(zkpoly_field_info, two_adicity, 16);
OFFSET(zkpoly_field_info, degree, 20);
OFFSET(zkpoly_field_info, name, 24);
OFFSET(zkpoly_field_info, modulus, 56);
OFFSET(zkpoly_field_info, one, 152);
OFFSET(zkpoly_field_info, generator, 248);

SIZE(zkpoly_buffer, 24);
OFFSET(zkpoly_buffer, data, 0);
OFFSET(zkpoly_buffer, bytes, 8);
OFFSET(zkpoly_buffer, space, 16);
OFFSET(zkpoly_buffer, reserved, 20);

SIZE(zkpoly_view, 16);
OFFSET(zkpoly_view, layout, 0);
OFFSET(zkpoly_view, order, 4);
OFFSET(zkpoly_view, stride, 8);

SIZE(zkpoly_pair, 8);
OFFSET(zkpoly_pair, polynomial, 0);
OFFSET(zkpoly_pair, point, 4);

SIZE(zkpoly_plan_desc, 176);
OFFSET(zkpoly_plan_desc, size, 0);
OFFSET(zkpoly_plan_desc, operation, 4);
OFFSET(zkpoly_plan_desc, field, 8);
OFFSET(zkpoly_plan_desc, flags, 16);
OFFSET(zkpoly_plan_desc, length, 24);
OFFSET(zkpoly_plan_desc, batch, 32);
OFFSET(zkpoly_plan_desc, input, 40);
OFFSET(zkpoly_plan_desc, output, 56);
OFFSET(zkpoly_plan_desc, coefficients, 72);
OFFSET(zkpoly_plan_desc, root, 88);
OFFSET(zkpoly_plan_desc, input_length, 104);
OFFSET(zkpoly_plan_desc, blowup, 112);
OFFSET(zkpoly_plan_desc, point_count, 120);
OFFSET(zkpoly_plan_desc, pairs, 128);
OFFSET(zkpoly_plan_desc, pair_count, 136);
OFFSET(zkpoly_plan_desc, input_start, 144);
OFFSET(zkpoly_plan_desc, output_start, 160);

SIZE(zkpoly_plan_info, 64);
OFFSET(zkpoly_plan_info, size, 0);
OFFSET(zkpoly_plan_info, reserved, 4);
OFFSET(zkpoly_plan_info, input_bytes, 8);
OFFSET(zkpoly_plan_info, output_bytes, 16);
OFFSET(zkpoly_plan_info, coefficients_bytes, 24);
OFFSET(zkpoly_plan_info, points_bytes, 32);
OFFSET(zkpoly_plan_info, openings_bytes, 40);
OFFSET(zkpoly_plan_info, workspace_bytes, 48);
OFFSET(zkpoly_plan_info, out_of_place_workspace_bytes, 56);

SIZE(zkpoly_execute_args, 272);
OFFSET(zkpoly_execute_args, size, 0);
OFFSET(zkpoly_execute_args, flags, 4);
OFFSET(zkpoly_execute_args, stream, 8);
OFFSET(zkpoly_execute_args, input, 16);
OFFSET(zkpoly_execute_args, output, 40);
OFFSET(zkpoly_execute_args, workspace, 64);
OFFSET(zkpoly_execute_args, second, 88);
OFFSET(zkpoly_execute_args, third, 112);
OFFSET(zkpoly_execute_args, coefficients, 136);
OFFSET(zkpoly_execute_args, points, 160);
OFFSET(zkpoly_execute_args, openings, 184);
OFFSET(zkpoly_execute_args, shift, 208);
OFFSET(zkpoly_execute_args, factor, 224);
OFFSET(zkpoly_execute_args, point, 240);
OFFSET(zkpoly_execute_args, challenge, 256);

SIZE(zkpoly_api, 272);
OFFSET(zkpoly_api, size, 0);
OFFSET(zkpoly_api, version, 4);
OFFSET(zkpoly_api, release, 8);
OFFSET(zkpoly_api, status_name, 16);
OFFSET(zkpoly_api, device_count, 24);
OFFSET(zkpoly_api, device_info, 32);
OFFSET(zkpoly_api, context_create, 40);
OFFSET(zkpoly_api, context_info, 48);
OFFSET(zkpoly_api, context_trim, 56);
OFFSET(zkpoly_api, context_destroy, 64);
OFFSET(zkpoly_api, field_name, 72);
OFFSET(zkpoly_api, field_create, 80);
OFFSET(zkpoly_api, field_info, 88);
OFFSET(zkpoly_api, field_root, 96);
OFFSET(zkpoly_api, field_destroy, 104);
OFFSET(zkpoly_api, stream_create, 112);
OFFSET(zkpoly_api, stream_wrap, 120);
OFFSET(zkpoly_api, stream_synchronize, 128);
OFFSET(zkpoly_api, stream_wait, 136);
OFFSET(zkpoly_api, stream_destroy, 144);
OFFSET(zkpoly_api, event_create, 152);
OFFSET(zkpoly_api, event_record, 160);
OFFSET(zkpoly_api, event_synchronize, 168);
OFFSET(zkpoly_api, event_elapsed, 176);
OFFSET(zkpoly_api, event_destroy, 184);
OFFSET(zkpoly_api, memory_allocate, 192);
OFFSET(zkpoly_api, memory_copy, 200);
OFFSET(zkpoly_api, memory_free, 208);
OFFSET(zkpoly_api, plan_create, 216);
OFFSET(zkpoly_api, plan_info, 224);
OFFSET(zkpoly_api, plan_destroy, 232);
OFFSET(zkpoly_api, execute, 240);
OFFSET(zkpoly_api, verify_input, 248);
OFFSET(zkpoly_api, verify_output, 256);
OFFSET(zkpoly_api, digest_destroy, 264);
