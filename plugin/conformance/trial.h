// One problem in one arrangement, run through the ABI. A step that returns false has reported why.
#ifndef ZKPOLY_PLUGIN_CONFORMANCE_TRIAL_H
#define ZKPOLY_PLUGIN_CONFORMANCE_TRIAL_H

#include "plugin/conformance/suite.h"

// A buffer with guard bytes on both sides, and the host's image of what all of that should hold.
typedef struct guarded {
  zkpoly_buffer whole;
  uint8_t *image;
  uint64_t start, bytes;
} guarded;

typedef struct trial {
  task *task;
  const problem *problem;
  arrangement arrangement;
  zkpoly_plan_desc desc;
  zkpoly_plan *plan;
  zkpoly_execute_args args;
  guarded buffers[BUFFER_COUNT];
  uint8_t scalars[SCALAR_COUNT][sizeof(number)];
} trial;

#define TRIAL_FAIL(t, ...) (report_failure((t)->task, (t)->problem, &(t)->arrangement, __VA_ARGS__), false)
// Evaluates a call that writes to a local `error`.
#define SUCCEEDS(t, call) ((call) == ZKPOLY_OK || TRIAL_FAIL(t, "%s: %s", #call, error.message))

// Plans, and loads the inputs. Close a trial whether or not this succeeds.
bool trial_open(trial *t, task *owner, const problem *p, arrangement a);
void trial_close(trial *t);
// Poisons every buffer, then writes the inputs of a problem of the same shape.
bool trial_load(trial *t, const problem *p);
bool trial_execute(trial *t);
// Puts a problem's results in the images.
void trial_expect(trial *t, const problem *p);
guarded *trial_buffer(trial *t, operand role);
bool trial_upload(trial *t, const guarded *buffer);
// Every byte of every buffer must match its image, except inside the workspace.
bool trial_compare(trial *t);

// All of the above.
void check_arranged(task *owner, const problem *p, arrangement a);
// Solves the recipe and checks it in `count` drawn arrangements.
void check_recipe(task *owner, const recipe *r, uint64_t count);

#endif
