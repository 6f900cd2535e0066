// Products of extension elements, and dot products.

INLINE vector *part_of(const strip *x, unsigned part, size_t index) {
  return (vector *)(x->data + part * x->pitch) + index;
}

#ifndef WORDS
INLINE void multiply_binomial(const modulus *shared, vector constant, strip out, strip a, strip b, size_t vectors,
                              bool repeat, unsigned count) {
  const modulus m = *shared;
  // `right` has b's parts from the highest, and then the same times the constant.
  vector left[4], right[8] = {{0}};
  for (size_t i = 0; i < vectors; i++) {
    if (!i || !repeat) {
      EACH (k) right[count - 1 - k] = *part_of(&b, k, i);
      UNROLLED for (unsigned k = 0; k + 1 < count; k++) right[count + k] = multiply(&m, right[k], constant);
    }
    EACH (k) left[k] = reduce(&m, *part_of(&a, k, i));
    EACH (k) *part_of(&out, k, i) = sum_of_products(&m, left, right + count - 1 - k, count);
  }
}
#endif

static void multiply_extended(const void *m, const product_rule *rule, const strip *out, const strip *a, const strip *b,
                              size_t count, bool repeat) {
#ifndef WORDS
  if (rule->binomial && (out->degree == 2 || out->degree == 4)) {
    vector constant = *(const vector *)rule->scales;
    if (out->degree == 2) multiply_binomial(m, constant, *out, *a, *b, count, repeat, 2);
    if (out->degree == 4) multiply_binomial(m, constant, *out, *a, *b, count, repeat, 4);
    return;
  }
#endif
  for (size_t i = 0; i < count; i++) {
    vector result[ZKPOLY_MAX_DEGREE];
    const vector *scale = rule->scales;
    unsigned written = 0;
    for (unsigned group = 0, pair = 0, share = 0; group < rule->groups; group++) {
      vector total = {0};
      for (unsigned first = pair; pair < rule->group[group].pairs_end; pair++) {
        vector product =
            multiply(m, *part_of(a, rule->pair[pair].left, i), *part_of(b, rule->pair[pair].right, repeat ? 0 : i));
        total = pair == first ? product : add(m, total, product);
      }
      for (; share < rule->group[group].shares_end; share++) {
        unsigned part = rule->share[share].part;
        vector term = rule->share[share].scaled ? multiply(m, total, *scale++) : total;
        result[part] = written >> part & 1 ? add(m, result[part], term) : term;
        written |= 1U << part;
      }
    }
    for (unsigned part = 0; written >> part & 1; part++) *part_of(out, part, i) = result[part];
  }
}

INLINE vector weight(const vector *b, size_t index, bool by_lane) {
#ifdef WORDS
  return by_lane ? spread_lane(b + index / LANES, index % LANES) : b[index];
#else
  return by_lane ? spread_lane(b, index) : b[index];
#endif
}

INLINE vector term(const char *at) {
#ifdef WORDS
  return *(const vector *)at;
#else
  return read_vector(at);
#endif
}

// For `count` of b's parts at once, from `first`.
INLINE void dot_parts(const modulus *m, const dot_task *task, unsigned first, unsigned count, bool by_lane) {
  const vector *b[DOT_PARTS];
  const char *at = task->a;
  const size_t terms = task->terms, stride = task->stride;
  sum total[DOT_PARTS];
  EACH (k) b[k] = part_of(&task->b, first + k, 0);
  EACH (k) total[k] = (sum){0};
  for (size_t start = 0; start + 1 < terms; start += 16) {
    if (task->ahead->lines) fetch_ahead(task->ahead, 16 * count);
    for (size_t i = start; i < start + 16 && i + 1 < terms; i += 2, at += 2 * stride) {
#ifdef WORDS
      const vector *a = (const vector *)at;
#else
      const vector a[] = {term(at), term(at + stride)};
#endif
      EACH (k) accumulate(m, &total[k], a, (vector[]){weight(b[k], i, by_lane), weight(b[k], i + 1, by_lane)}, by_lane);
    }
  }
  EACH (k) *part_of(&task->out, first + k, 0) = finish_sum(m, &total[k]);
}

// Returns the first part that is left.
INLINE unsigned dot_groups(const modulus *m, const dot_task *task, unsigned first, unsigned count) {
  for (; count <= DOT_PARTS && first + count <= task->b.degree; first += count) {
    if (task->by_lane) {
      dot_parts(m, task, first, count, true);
    } else {
      dot_parts(m, task, first, count, false);
    }
  }
  return first;
}

static void dot(const void *m, const dot_task *task) {
  dot_groups(m, task, dot_groups(m, task, dot_groups(m, task, 0, 4), 2), 1);
  for (unsigned k = 0; k < task->b.degree && task->terms % 2; k++) {
    size_t last = task->terms - 1;
    vector *out = part_of(&task->out, k, 0), b = weight(part_of(&task->b, k, 0), last, task->by_lane);
    *out = add(m, *out, multiply(m, term((const char *)task->a + last * task->stride), b));
  }
}
