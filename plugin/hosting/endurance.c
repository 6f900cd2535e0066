// A full card, and a long life under load.
#include <cmocka.h>
#include <inttypes.h>
#include <malloc.h>
#include <stdatomic.h>

#include "plugin/hosting/host.h"

enum { MOST_FILLERS = 256, LEAST_FILLER_BYTES = 1 << 12 };

void alone_a_full_card_works_once_there_is_room(void **state) {
  (void)state;
  if (!host.real_gpu) skip();
  const job_shape known = {"goldilocks", ZKPOLY_OP_EXTEND, 18, 16, .from_values = true};
  const job_shape fresh = {"bls12_381", ZKPOLY_OP_NTT, .log_length = 18, .batch = 1};
  hosted_job planned = job_in(NULL), staged = job_in(planned.context), late = job_in(planned.context);
  staged.on_host = true;
  CHECK_OK(&planned, job_open(&planned, &known));
  CHECK_OK(&staged, job_open(&staged, &known));

  CUdeviceptr fillers[MOST_FILLERS];
  unsigned count = 0;
  CHECK_CUDA(host.push(host.primary));
  for (size_t bytes = (size_t)1 << 38; bytes >= LEAST_FILLER_BYTES; bytes /= 2) {
    while (count < MOST_FILLERS && host.allocate(&fillers[count], bytes) == CUDA_SUCCESS) count++;
  }
  CHECK_JOB(&planned, job_execute(&planned), ZKPOLY_OUT_OF_MEMORY);
  CHECK_JOB(&staged, job_execute(&staged), ZKPOLY_OUT_OF_MEMORY);
  CHECK_JOB(&late, job_open(&late, &fresh), ZKPOLY_OUT_OF_MEMORY);
  job_close(&late);
  while (count) CHECK_CUDA(host.free(fillers[--count]));
  CUcontext popped = NULL;
  CHECK_CUDA(host.pop(&popped));

  check_run(&late, &fresh, expected_digest(&fresh));
  host.api->stream_destroy(late.stream);
  hosted_job *retried[] = {&planned, &staged};
  for (unsigned i = 0; i < COUNT_OF(retried); i++) {
    CHECK_OK(retried[i], job_execute(retried[i]));
    check_result(retried[i], expected_digest(&known));
    job_close(retried[i]);
  }
  host.api->stream_destroy(staged.stream);
  leave_context(&planned);
}

enum { CYCLERS = 4, LOADERS = 2, PARTS = 5, CYCLES_A_CONTEXT = 2, RUNS_A_CHECK = 50 };

static const job_shape cycled[] = {
    {"babybear", ZKPOLY_OP_NTT, .log_length = 13, .batch = 3},
    {"goldilocks", ZKPOLY_OP_EXTEND, 11, 3, .from_values = true},
    {"bn254", ZKPOLY_OP_INTT, .log_length = 9, .batch = 1},
    {"koalabear", ZKPOLY_OP_EVALUATE, 10, 5, .degree = 4, .point_count = 2, .pair_count = 3, .from_values = true},
    {"mersenne31", ZKPOLY_OP_EXTEND, 10, 3, .from_values = true, .on_circle = true},
    {"babybear", ZKPOLY_OP_QUOTIENT, 9, 5, .degree = 4},
};

// On a GPU each fills the card's multiprocessors, and the first runs two passes in a launch.
static job_shape load_shape(unsigned index) {
  const unsigned less = host.real_gpu ? 0 : 10;
  if (index) return (job_shape){"bls12_381", ZKPOLY_OP_NTT, .log_length = 19 - less, .batch = 1};
  return (job_shape){"babybear", ZKPOLY_OP_NTT, .log_length = 18 - less, .batch = 32};
}

typedef struct soak {
  zkpoly_context *lasting;
  uint64_t expected[COUNT_OF(cycled)], load_expected[LOADERS], end;
  atomic_uint_fast64_t next, load_runs;
} soak;

static void compete(soak *s, unsigned index) {
  const job_shape shape = load_shape(index);
  hosted_job job = job_in(NULL);
  CHECK_OK(&job, job_open(&job, &shape));
  for (uint64_t run = 0; s->next < s->end; run++, s->load_runs++) {
    CHECK_OK(&job, job_execute(&job));
    CHECK_OK(&job, host.api->stream_synchronize(job.context, job.stream, &job.error));
    if (run % RUNS_A_CHECK == 0) check_result(&job, s->load_expected[index]);
  }
  job_close(&job);
  leave_context(&job);
}

// A cycle makes and destroys its stream, field, plan and buffers. Half have their own context too; the rest
// share one, in which a leak would add up.
static void take_part(unsigned index, void *shared) {
  soak *s = shared;
  if (index < LOADERS) return compete(s, index);
  for (uint64_t cycle; (cycle = s->next++) < s->end;) {
    const uint64_t round = cycle / COUNT_OF(cycled), which = cycle % COUNT_OF(cycled);
    hosted_job job = job_in(round % CYCLES_A_CONTEXT ? s->lasting : NULL);
    job.poison = round % 3 ? cycle : 0;
    job.on_host = round % 7 == 1;
    check_run(&job, &cycled[which], s->expected[which]);
    if (job.context == s->lasting) job.context = NULL;
    leave_context(&job);
  }
}

typedef struct footprint {
  int64_t device, heap;
} footprint;

// What a thread frees counts as used while malloc keeps it for that thread, so this gets one of its own.
static void trim(unsigned index, void *context) {
  (void)index;
  CHECK(host.api->context_trim(context, NULL) == ZKPOLY_OK);
}

static footprint cycle_until(soak *s, uint64_t first, uint64_t end) {
  s->next = first;
  s->end = end;
  on_threads(LOADERS + CYCLERS, take_part, s);
  on_threads(1, trim, s->lasting);
  size_t unused = 0, total = 0;
  if (host.primary) {
    CUcontext popped = NULL;
    CHECK_CUDA(host.push(host.primary));
    CHECK_CUDA(host.memory_info(&unused, &total));
    CHECK_CUDA(host.pop(&popped));
  }
  const struct mallinfo2 heap = mallinfo2();
  return (footprint){(int64_t)(total - unused), (int64_t)(heap.uordblks + heap.hblkhd)};
}

// The driver's own pools fill early on. After that the allowance is less than the least that each cycle could leak.
void alone_cycles_give_one_digest_and_flat_memory(void **state) {
  (void)state;
  hosted_job owner = job_in(NULL);
  soak s = {.lasting = owner.context};
  for (unsigned i = 0; i < COUNT_OF(cycled); i++) s.expected[i] = expected_digest(&cycled[i]);
  for (unsigned i = 0; i < LOADERS; i++) {
    const job_shape shape = load_shape(i);
    s.load_expected[i] = expected_digest(&shape);
  }
  footprint after[PARTS];
  for (unsigned part = 0; part < PARTS; part++) {
    const uint64_t end = host.cycles * (part + 1) / PARTS;
    after[part] = cycle_until(&s, host.cycles * part / PARTS, end);
    print_message("%" PRIu64 " cycles beside %" PRIu64 " large transforms: %" PRId64 " bytes on the device, %" PRId64
                  " on the heap\n",
                  end, (uint64_t)s.load_runs, after[part].device, after[part].heap);
  }
  CHECK(after[PARTS - 1].device - after[0].device <= (host.real_gpu ? 2 << 20 : 0));
  CHECK(after[PARTS - 1].heap - after[0].heap <= (host.real_gpu ? 192 << 10 : 4 << 10));
  leave_context(&owner);
}
