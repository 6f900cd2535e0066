// A plan's first execute, captured in a CUDA graph by a host with its own stream, then replayed on new data.
#include <cuda.h>
#include <dlfcn.h>

#include "plugin/conformance/recipes.h"
#include "plugin/conformance/tests.h"
#include "plugin/conformance/trial.h"

#define QUOTED(name) #name
// cuda.h renames some functions to their versioned symbols, which the extra step of expansion follows.
#define DRIVER_FUNCTION(name) ((__typeof__(&name))dlsym(driver, QUOTED(name))) // NOLINT(bugprone-macro-parentheses)
#define DRIVER(t, name, ...) driver_succeeded(t, #name, DRIVER_FUNCTION(name)(__VA_ARGS__))

static void *driver;

static bool driver_succeeded(trial *t, const char *name, CUresult result) {
  return result == CUDA_SUCCESS || TRIAL_FAIL(t, "%s gave CUDA error %d", name, (int)result);
}

static bool replay(trial *t, CUgraphExec graph, CUstream stream, const problem *p) {
  if (!trial_load(t, p) || !DRIVER(t, cuGraphLaunch, graph, stream)) return false;
  trial_expect(t, p);
  return trial_compare(t);
}

static void capture_and_replay(trial *t, CUstream stream, const problem *later) {
  CUgraph graph = NULL;
  CUgraphExec executable = NULL;
  if (!DRIVER(t, cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL)) return;
  bool executed = trial_execute(t);
  if (!DRIVER(t, cuStreamEndCapture, stream, &graph)) return;
  // Capturing must not have run anything.
  if (executed && trial_compare(t) && DRIVER(t, cuGraphInstantiateWithFlags, &executable, graph, 0)) {
    if (replay(t, executable, stream, t->problem)) replay(t, executable, stream, later);
    DRIVER(t, cuGraphExecDestroy, executable);
  }
  DRIVER(t, cuGraphDestroy, graph);
}

static void run_on_own_stream(trial *t, const problem *later) {
  CUdevice device = 0;
  CUcontext primary = NULL;
  CUstream stream = NULL;
  zkpoly_error error;
  if (!DRIVER(t, cuDeviceGet, &device, 0) || !DRIVER(t, cuDevicePrimaryCtxRetain, &primary, device)) return;
  if (DRIVER(t, cuCtxPushCurrent, primary) && DRIVER(t, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING)) {
    if (SUCCEEDS(t, suite.api->stream_wrap(t->task->bench->context, stream, &t->args.stream, &error))) {
      capture_and_replay(t, stream, later);
      suite.api->stream_destroy(t->args.stream);
    }
    DRIVER(t, cuStreamDestroy, stream);
  }
  DRIVER(t, cuCtxPopCurrent, &primary);
  DRIVER(t, cuDevicePrimaryCtxRelease, device);
}

static void check_graph(task *owner, recipe r) {
  if (!field_is_selected(r.field)) return;
  problem first = problem_solve(&r);
  r.data_seed++;
  problem later = problem_solve(&r);
  arrangement a = arrangement_draw(&owner->dice);
  for (operand role = INPUT; role < OPERAND_COUNT; role++) a.of[role].space = ZKPOLY_SPACE_DEVICE;
  a.own_workspace = true;
  trial t;
  if (trial_open(&t, owner, &first, a)) run_on_own_stream(&t, &later);
  trial_close(&t);
  problem_free(&first);
  problem_free(&later);
}

// One task, since a global capture forbids other threads to allocate.
static void graph_task(task *t) {
  for (uint64_t index = 0; index < 3ULL * OPERATION_COUNT; index++)
    check_graph(t, recipe_in_rotation(&t->dice, index, 14));
  check_graph(t, recipe_sized(&t->dice, specimen_at(0), ZKPOLY_OP_NTT, 1 << 18, 2));
}

void test_graph_replay(void) {
  bool real_gpu = suite.backend == ZKPOLY_BACKEND_CUDA && !suite.stand_in && suite.effort != EFFORT_SAMPLE;
  if (real_gpu) driver = dlopen("libcuda.so.1", RTLD_NOW);
  run_tasks_in((zkpoly_context_desc){.backend = suite.backend}, real_gpu, graph_task);
}
