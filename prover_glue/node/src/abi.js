// The parts of zkpoly.h that this package uses. A test compiles every offset and constant against the header.
import koffi from "koffi";

export const constants = Object.freeze({
  API_VERSION: 1,
  BACKEND_CUDA: 2,
  CONTEXT_ENVIRONMENT: 2,
  FORM_MONTGOMERY: 1,
  OP_NTT: 1,
  OP_INTT: 2,
  OP_SCALE: 10,
});

/** @type {(type: string | import("koffi").TypeObject, names: string) => Record<string, typeof type>} */
const each = (type, names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, type]));

// The types have no names, because koffi's are shared by every package in the process.
const scalar = koffi.struct({ data: "void *", bytes: "uint64_t" });
const buffer = koffi.struct({ data: "void *", bytes: "uint64_t", ...each("uint32_t", "space reserved") });
const view = koffi.struct({ ...each("uint32_t", "layout order"), stride: "uint64_t" });

export const structs = Object.freeze({
  scalar,
  buffer,
  view,
  error: koffi.struct({ message: koffi.array("char", 512) }),
  context_desc: koffi.struct({
    ...each("uint32_t", "size flags backend threads"),
    devices: "void *",
    ...each("uint64_t", "device_count memory_budget"),
  }),
  context_info: koffi.struct({
    ...each("uint32_t", "size backend threads"),
    device: "int32_t",
    ...each("uint64_t", "table_bytes cpu_executions cuda_executions"),
    description: koffi.array("char", 128),
    reason: koffi.array("char", 512),
    peak_staging_bytes: "uint64_t",
  }),
  field_desc: koffi.struct({
    ...each("uint32_t", "size form"),
    name: "const char *",
    modulus: scalar,
    degree: "uint64_t",
    ...each(scalar, "polynomial table"),
  }),
  plan_desc: koffi.struct({
    ...each("uint32_t", "size operation"),
    field: "void *",
    ...each("uint64_t", "flags length batch"),
    ...each(view, "input output coefficients"),
    root: scalar,
    ...each("uint64_t", "input_length blowup point_count"),
    pairs: "void *",
    pair_count: "uint64_t",
    ...each(scalar, "input_start output_start"),
  }),
  execute_args: koffi.struct({
    ...each("uint32_t", "size flags"),
    stream: "void *",
    ...each(buffer, "input output workspace second third coefficients points openings"),
    ...each(scalar, "shift factor point challenge"),
  }),
  // The table, up to the last function called here.
  api: koffi.struct({
    ...each("uint32_t", "size version"),
    ...each(
      "void *",
      `release status_name device_count device_info context_create context_info context_trim context_destroy
       field_name field_create field_info field_root field_destroy
       stream_create stream_wrap stream_synchronize stream_wait stream_destroy
       event_create event_record event_synchronize event_elapsed event_destroy
       memory_allocate memory_copy memory_free plan_create plan_info plan_destroy execute`,
    ),
  }),
});
