// The sums over q of mix[q] z[q]^k are the coefficients of the series N / D = sum of mix[q] / (1 - z[q] X). Each task
// adds the fractions of one block of points in a tree, then expands one segment of the series. D is held as E,
// with D = 1 + X E.
#include "plugin/verify/power_sums.h"

#include <pthread.h>
#include <stdatomic.h>

#include "support/bits.h"

enum { LEAST_LENGTH = 512, LEAST_BLOCK_BITS = 7, SCHOOLBOOK_SIZE = 16, UNROLLED_SIZE = 1024, BLOCKS_OF_MEMORY = 11 };

typedef struct series_job {
  const algebra *algebra;
  const weighting *weighting;
  uint64_t length, block, segment;
  unsigned rounds;
  uint64_t order;            // of the root whose powers follow
  span roots, inverse_roots; // half of them
  value inverse_order;
  span table;
  pthread_mutex_t lock;
  atomic_bool out_of_memory;
} series_job;

// The first three hold a block each, and the rest two.
typedef struct series_memory {
  span numerator, denominator, reciprocal, product, other, left, right;
} series_memory;

static const value zero = {.degree = 1};

static void butterflies(const algebra *a, span low, span high, span twiddles, span scratch, size_t count,
                        bool forward) {
  if (forward) {
    span_subtract(a, scratch, low, high, count);
    span_add(a, low, low, high, count);
    span_multiply(a, high, scratch, twiddles, count);
  } else {
    span_multiply(a, scratch, high, twiddles, count);
    span_subtract(a, high, low, scratch, count);
    span_add(a, low, low, scratch, count);
  }
}

// Forward takes natural order to reversed order, and backward undoes that but for a factor of `size`.
static void transform(const series_job *job, span x, size_t size, span scratch, bool forward) {
  const algebra *a = job->algebra;
  size_t half = size / 2;
  if (!half) return;
  span roots = forward ? job->roots : job->inverse_roots;
  if (size <= UNROLLED_SIZE) {
    for (size_t stage = 1; stage < size; stage *= 2) {
      size_t gap = forward ? half / stage : stage, blocks = half / gap;
      span twiddles = span_every(roots, job->order / (2 * gap));
      // Whichever way gives the longer vectors.
      for (size_t i = 0; gap < blocks && i < gap; i++) {
        butterflies(a, span_every(span_from(x, i), 2 * gap), span_every(span_from(x, i + gap), 2 * gap),
                    span_every(span_from(twiddles, i), 0), scratch, blocks, forward);
      }
      for (size_t i = 0; gap >= blocks && i < size; i += 2 * gap) {
        butterflies(a, span_from(x, i), span_from(x, i + gap), twiddles, scratch, gap, forward);
      }
    }
    return;
  }
  span twiddles = span_every(roots, job->order / size);
  if (forward) butterflies(a, x, span_from(x, half), twiddles, scratch, half, true);
  transform(job, x, half, scratch, forward);
  transform(job, span_from(x, half), half, scratch, forward);
  if (!forward) butterflies(a, x, span_from(x, half), twiddles, scratch, half, false);
}

// x and y have `size` coefficients, and `out`, which is neither, has twice as many.
static void multiply(const series_job *job, const series_memory *memory, span out, span x, span y, size_t size) {
  const algebra *a = job->algebra;
  span left = memory->left, right = memory->right;
  span_copy(a, out, span_repeating(&zero), 2 * size);
  if (size <= SCHOOLBOOK_SIZE) {
    for (size_t i = 0; i < size; i++) {
      span_multiply(a, left, x, span_every(span_from(y, i), 0), size);
      span_add(a, span_from(out, i), span_from(out, i), left, size);
    }
    return;
  }
  value scale = value_multiply(a, job->inverse_order, value_from_integer(a, job->order / (2 * size)));
  span_multiply(a, out, x, span_repeating(&scale), size);
  span_copy(a, right, y, size);
  span_copy(a, span_from(right, size), span_repeating(&zero), size);
  transform(job, out, 2 * size, left, true);
  transform(job, right, 2 * size, left, true);
  span_multiply(a, out, out, right, 2 * size);
  transform(job, out, 2 * size, left, false);
}

// Replaces the two halves of x by their sum plus X times the product.
static void merge(const algebra *a, span x, span product, size_t size) {
  span_add(a, x, x, span_from(x, size), size);
  span_copy(a, span_from(x, size), span_repeating(&zero), size);
  span_add(a, span_from(x, 1), span_from(x, 1), product, 2 * size - 1);
}

static void add_fractions(const series_job *job, const series_memory *memory) {
  const algebra *a = job->algebra;
  for (size_t size = 1; size < job->block; size *= 2) {
    for (size_t first = 0; first < job->block; first += 2 * size) {
      span n = span_from(memory->numerator, first), e = span_from(memory->denominator, first);
      multiply(job, memory, memory->product, n, span_from(e, size), size);
      multiply(job, memory, memory->other, span_from(n, size), e, size);
      span_add(a, memory->product, memory->product, memory->other, 2 * size);
      merge(a, n, memory->product, size);
      multiply(job, memory, memory->product, e, span_from(e, size), size);
      merge(a, e, memory->product, size);
    }
  }
}

// Newton's iteration: if D I = 1 + X^size H, the next `size` terms of 1 / D are those of -I H.
static void invert_denominator(const series_job *job, const series_memory *memory) {
  const algebra *a = job->algebra;
  span_copy(a, memory->reciprocal, span_repeating(&a->one), 1);
  for (size_t size = 1; size < job->block; size *= 2) {
    multiply(job, memory, memory->other, memory->denominator, memory->reciprocal, 2 * size);
    multiply(job, memory, memory->product, span_from(memory->other, size - 1), memory->reciprocal, size);
    span next = span_from(memory->reciprocal, size);
    span_subtract(a, next, next, memory->product, size);
  }
}

// A block of the series is N / D mod X^block, and the rest has the numerator (N - that D) / X^block.
static void expand_series(series_job *job, const series_memory *memory, span sums, uint64_t length) {
  const algebra *a = job->algebra;
  size_t block = job->block;
  for (uint64_t done = 0; done < length; done += block) {
    multiply(job, memory, memory->product, memory->numerator, memory->reciprocal, block);
    pthread_mutex_lock(&job->lock);
    span_add(a, span_from(sums, done), span_from(sums, done), memory->product, smaller(block, length - done));
    pthread_mutex_unlock(&job->lock);
    if (done + block >= length) return;
    multiply(job, memory, memory->other, memory->product, memory->denominator, block);
    span_subtract(a, memory->numerator, span_repeating(&zero), span_from(memory->other, block - 1), block);
  }
}

static void add_block(void *argument, uint64_t task, unsigned worker) {
  (void)worker;
  series_job *job = argument;
  const algebra *a = job->algebra;
  const weighting *w = job->weighting;
  uint64_t block = job->block, segments = divide_up(job->length, job->segment), round = task % job->rounds;
  uint64_t start = task / job->rounds % segments * job->segment, first = task / job->rounds / segments * block;
  span all = span_allocate(a, BLOCKS_OF_MEMORY * block, w->points.degree);
  if (!all.at) {
    job->out_of_memory = true;
    return;
  }
  series_memory memory = {all,
                          span_from(all, block),
                          span_from(all, 2 * block),
                          span_from(all, 3 * block),
                          span_from(all, 5 * block),
                          span_from(all, 7 * block),
                          span_from(all, 9 * block)};
  size_t count = smaller(block, w->point_count - first);
  span_copy(a, memory.numerator, span_from(w->mix, round * w->point_count + first), count);
  // The series from term `start` on has mix[q] z[q]^start in place of mix[q].
  span_copy(a, memory.product, span_from(w->points, first), count);
  for (uint64_t exponent = start; exponent; exponent /= 2) {
    if (exponent & 1) span_multiply(a, memory.numerator, memory.numerator, memory.product, count);
    span_multiply(a, memory.product, memory.product, memory.product, count);
  }
  span_subtract(a, memory.denominator, memory.denominator, span_from(w->points, first), count);
  add_fractions(job, &memory);
  invert_denominator(job, &memory);
  expand_series(job, &memory, span_from(job->table, round * job->length + start),
                smaller(job->segment, job->length - start));
  span_release(all, BLOCKS_OF_MEMORY * block);
}

// Coefficient k is the sum over i of value i / (shift root^i)^k, over the length.
static void move_to_values(void *argument, uint64_t round, unsigned worker) {
  (void)worker;
  series_job *job = argument;
  const algebra *a = job->algebra;
  span sums = span_from(job->table, round * job->length), scratch = span_allocate(a, job->length, sums.degree);
  if (!scratch.at) {
    job->out_of_memory = true;
    return;
  }
  value first = value_invert(a, value_from_integer(a, job->length));
  span powers = span_dense(a, scratch.at, 1);
  span_powers(a, powers, &first, value_invert(a, job->weighting->shift), floor_log2(job->length));
  span_multiply(a, sums, sums, powers, job->length);
  transform(job, sums, job->length, scratch, true);
  span_release(scratch, job->length);
}

static void run_with_root(series_job *job, thread_pool *pool, value root, uint64_t order, uint64_t tasks,
                          pool_task task) {
  const algebra *a = job->algebra;
  job->order = order;
  job->roots = span_allocate(a, order, 1);
  if (!job->roots.at) {
    job->out_of_memory = true;
    return;
  }
  job->inverse_roots = span_from(job->roots, order / 2);
  span_powers(a, job->roots, &a->one, root, floor_log2(order / 2));
  span_powers(a, job->inverse_roots, &a->one, value_invert(a, root), floor_log2(order / 2));
  job->inverse_order = value_invert(a, value_from_integer(a, order));
  pool_run(pool, tasks, task, job);
  span_release(job->roots, order);
}

bool power_sums_pay(const inspection *in, uint64_t length, uint64_t point_count) {
  return length >= LEAST_LENGTH && point_count >> LEAST_BLOCK_BITS &&
         inspect_shape(in->plan)->field->two_adicity > LEAST_BLOCK_BITS;
}

zkpoly_status tabulate_power_sums(const inspection *in, weighting *w, uint64_t length, span table,
                                  zkpoly_error *error) {
  const algebra *a = in->algebra;
  const field *f = inspect_shape(in->plan)->field;
  thread_pool *pool = inspect_pool(in->plan);
  uint64_t threads = divide_up(pool_threads(pool), in->rounds); // for each round
  uint64_t share = smaller(w->point_count, divide_up(larger(w->point_count, length), threads));
  unsigned bits = (unsigned)smaller(larger(ceil_log2(smaller(share, length)), LEAST_BLOCK_BITS),
                                    smaller(f->two_adicity, ZKPOLY_MAX_LOG_LENGTH) - 1);
  series_job job = {.algebra = a,
                    .weighting = w,
                    .length = length,
                    .block = (uint64_t)1 << bits,
                    .rounds = in->rounds,
                    .table = table,
                    .lock = PTHREAD_MUTEX_INITIALIZER};
  uint64_t blocks = divide_up(w->point_count, job.block);
  job.segment = round_up(divide_up(length, divide_up(threads, blocks)), job.block);
  value root = value_from_plain(a, &(extended){{f->root}});
  for (unsigned order = f->two_adicity; order > bits + 1; order--) root = value_multiply(a, root, root);
  run_with_root(&job, pool, root, 2 * job.block, in->rounds * blocks * divide_up(length, job.segment), add_block);
  if (w->on_values && !job.out_of_memory)
    run_with_root(&job, pool, value_invert(a, w->root), length, in->rounds, move_to_values);
  if (job.out_of_memory) return refuse_memory(error);
  *w = (weighting){.table = table, .table_reversed = w->on_values};
  return ZKPOLY_OK;
}
