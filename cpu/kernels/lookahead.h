// Keeps pace with `steps` butterflies or terms.
INLINE void fetch_ahead(lookahead *now, unsigned steps) {
  uint64_t count = smaller((now->pace * steps + 255) / 256, now->lines);
  uintptr_t next = now->next, run_end = now->run_end;
  for (now->lines -= count; count; count--) {
    __builtin_prefetch((const void *)next, 0, 2);
    next += 64;
    if (next < run_end) continue;
    run_end += now->stride;
    next = run_end - now->run_bytes;
  }
  now->next = next;
  now->run_end = run_end;
}
