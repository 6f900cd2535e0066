// Threads are fibers. Whenever one waits or exits, the next is drawn at random from all the resident blocks, so a
// missing barrier gives wrong results. A thread gets a stack only when it starts, and usually the one just vacated.
#include "gpu/stand_in/grid.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "gpu/stand_in/thread.h"

enum {
  WARP = 32,
  RESIDENT_BLOCKS = 4,
  MOST_FIBERS = MOST_THREADS * RESIDENT_BLOCKS,
  STACK_BYTES = (128 << 10) + 320, // not a multiple of the page, so that the stacks spread over the cache's sets
  GUARD_BYTES = 256,
  MOST_IDLE_SPINS = 1 << 22
};

typedef struct fiber fiber;

typedef struct barrier {
  unsigned alive, waiting;
  fiber *waiters;
} barrier;

typedef struct block {
  unsigned index;
  unsigned char *shared;
  barrier all, warps[MOST_THREADS / WARP];
  lane_words exchange[2][MOST_THREADS]; // shuffles alternate, so one barrier each is enough
  fiber *fibers;
} block;

struct fiber {
  block *home;
  unsigned index, shuffles, barriers;
  void *suspended; // its stack pointer; null before it starts
  fiber *next_waiter;
};

static struct {
  const grid *launch;
  uint64_t random, idle_spins;
  unsigned blocks_started, block_offset, block_step;
  unsigned alive;
  block blocks[RESIDENT_BLOCKS];
  fiber fibers[MOST_FIBERS], *ready[MOST_FIBERS], *current;
  unsigned ready_count, stacks_used, vacant_count;
  void *vacant[MOST_FIBERS], *host;
  bool drops_barrier, drops_carries;
} state;

static unsigned char (*stacks)[STACK_BYTES];

// Saves the callee-saved registers and the stack pointer, and resumes another stack.
void switch_stack(void **save, void *resume);
__asm__(
    ".pushsection .text\n"
    ".globl switch_stack\n.hidden switch_stack\n"
    "switch_stack:\n"
    "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "  mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
    "  ret\n"
    ".popsection\n");

static unsigned random_below(unsigned limit) {
  state.random = state.random * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)((state.random >> 32) * limit >> 32);
}

static void start_block(block *slot) {
  const grid *launch = state.launch;
  slot->index = (unsigned)((state.block_offset + (uint64_t)state.block_step * state.blocks_started++) % launch->blocks);
  memset(slot->shared, POISON, launch->shared_bytes);
  slot->all = (barrier){.alive = launch->threads};
  memset(slot->warps, 0, sizeof slot->warps);
  for (unsigned i = 0; i < launch->threads; i++) {
    slot->fibers[i] = (fiber){.home = slot, .index = i};
    slot->warps[i / WARP].alive++;
    state.ready[state.ready_count++] = &slot->fibers[i];
  }
  state.alive += launch->threads;
}

static void open_if_full(barrier *gate) {
  if (gate->waiting != gate->alive) return;
  for (fiber *waiter = gate->waiters; waiter; waiter = waiter->next_waiter) state.ready[state.ready_count++] = waiter;
  gate->waiters = NULL;
  gate->waiting = 0;
  state.idle_spins = 0;
}

// Makes a random ready fiber the current one. With none, the grid is over and this never returns.
static fiber *draw(void) {
  if (!state.ready_count || state.idle_spins > MOST_IDLE_SPINS) {
    void *abandoned = NULL;
    switch_stack(&abandoned, state.host);
  }
  // A fair draw keeps warps abreast, which hides a missing barrier. So in most launches the latest to be ready mostly
  // goes on, and one warp gets far ahead.
  const bool goes_on = state.launch->seed % 4 && !state.idle_spins && random_below(1024);
  unsigned drawn = goes_on ? state.ready_count - 1 : random_below(state.ready_count);
  state.current = state.ready[drawn];
  state.ready[drawn] = state.ready[--state.ready_count];
  return state.current;
}

static void exit_thread(void) {
  block *home = state.current->home;
  barrier *warp = &home->warps[state.current->index / WARP];
  state.alive--;
  state.idle_spins = 0;
  warp->alive--;
  home->all.alive--;
  open_if_full(warp);
  open_if_full(&home->all);
  if (!home->all.alive && state.blocks_started < state.launch->blocks) start_block(home);
}

// The bottom of every stack.
static void run_threads(void) {
  for (;;) {
    state.launch->kernel->run(state.launch->arguments);
    exit_thread();
    fiber *next = draw();
    if (next->suspended) switch_stack(&state.vacant[state.vacant_count++], next->suspended);
  }
}

static void *vacant_stack(void) {
  if (state.vacant_count) return state.vacant[--state.vacant_count];
  // Six registers, the address that switch_stack returns to, and a null return address that aligns the frame.
  uintptr_t *frame = (uintptr_t *)(stacks[state.stacks_used++] + STACK_BYTES) - 8;
  memset(frame, 0, 8 * sizeof *frame);
  frame[6] = (uintptr_t)run_threads;
  return frame;
}

static void suspend(void) {
  fiber *self = state.current;
  fiber *next = draw();
  if (next != self) switch_stack(&self->suspended, next->suspended ? next->suspended : vacant_stack());
}

static void wait_at(barrier *gate) {
  state.current->next_waiter = gate->waiters;
  gate->waiters = state.current;
  gate->waiting++;
  open_if_full(gate);
  suspend();
}

unsigned thread_index(void) { return state.current->index; }
unsigned block_index(void) { return state.current->home->index; }
unsigned block_threads(void) { return state.launch->threads; }
unsigned grid_blocks(void) { return state.launch->blocks; }
void *shared_memory(void) { return state.current->home->shared; }
bool carry_ripples(void) { return !state.drops_carries; }
void block_barrier(void) {
  if (!state.drops_barrier || ++state.current->barriers != 2) wait_at(&state.current->home->all);
}
void warp_barrier(void) { wait_at(&state.current->home->warps[state.current->index / WARP]); }

const lane_words *warp_gather(lane_words mine) {
  fiber *self = state.current;
  lane_words *values = self->home->exchange[self->shuffles++ % 2];
  values[self->index] = mine;
  warp_barrier();
  return values + (self->index - self->index % WARP);
}

uint32_t warp_shuffle_xor(uint32_t value, unsigned mask) {
  return warp_gather((lane_words){{value}})[(thread_index() ^ mask) % WARP].word[0];
}

void spin_pause(void) {
  state.idle_spins++;
  state.ready[state.ready_count++] = state.current;
  suspend();
}

static unsigned common_divisor(unsigned a, unsigned b) {
  while (b) {
    unsigned remainder = a % b;
    a = b;
    b = remainder;
  }
  return a;
}

static bool reserve_stacks(void) {
  if (stacks) return true;
  void *space = mmap(NULL, MOST_FIBERS * sizeof *stacks, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (space == MAP_FAILED) return false;
  (void)madvise(space, MOST_FIBERS * sizeof *stacks, MADV_NOHUGEPAGE); // only the top of each is touched
  stacks = space;
  return true;
}

// Faults for the tests of the tests. Each variable is a pattern for the symbols of the kernels that get its fault.
static bool is_planted(const char *variable) {
  const char *pattern = getenv(variable);
  return pattern && fnmatch(pattern, state.launch->kernel->symbol, 0) == 0;
}

bool grid_run(const grid *launch) {
  const unsigned resident = launch->blocks < RESIDENT_BLOCKS ? launch->blocks : RESIDENT_BLOCKS;
  if (!reserve_stacks()) return false;
  state.alive = 0;
  state.launch = launch;
  state.drops_barrier = is_planted("ZKPOLY_STAND_IN_DROP_BARRIER");
  state.drops_carries = is_planted("ZKPOLY_STAND_IN_DROP_CARRIES");
  state.random = launch->seed;
  state.idle_spins = 0;
  state.blocks_started = state.ready_count = state.stacks_used = state.vacant_count = 0;
  // Blocks start in the order offset + i * step, which reaches them all when the step is coprime to their number.
  state.block_offset = random_below(launch->blocks);
  state.block_step = random_below(launch->blocks);
  while (common_divisor(state.block_step, launch->blocks) != 1) state.block_step++;

  size_t slot_bytes = ((size_t)launch->shared_bytes + 2 * (size_t)GUARD_BYTES - 1) / GUARD_BYTES * GUARD_BYTES;
  unsigned char *shared = aligned_alloc(GUARD_BYTES, slot_bytes * resident);
  if (!shared) return false;
  for (unsigned i = 0; i < resident; i++) {
    block *slot = &state.blocks[i];
    slot->shared = shared + i * slot_bytes;
    slot->fibers = state.fibers + (size_t)i * launch->threads;
    memset(slot->shared + launch->shared_bytes, POISON, GUARD_BYTES);
    start_block(slot);
  }
  (void)draw();
  switch_stack(&state.host, vacant_stack());

  bool intact = true;
  for (unsigned i = 0; i < resident; i++) {
    for (unsigned k = 0; k < GUARD_BYTES; k++) intact &= state.blocks[i].shared[launch->shared_bytes + k] == POISON;
  }
  free(shared);
  state.launch = NULL;
  return intact && !state.alive;
}
