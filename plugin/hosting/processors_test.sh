#!/bin/bash
# Usage: processors_test.sh levels|baseline
set -euxo pipefail
conformance=plugin/conformance/conformance

if [ "$1" = levels ]; then
  # The suite's own run takes the highest level that this processor has.
  for level in portable avx2 avx512; do
    for tests in 'carries_*' tiny_inputs; do ZKPOLY_CPU_LEVEL=$level $conformance --filter "$tests"; done
  done
elif command -v qemu-x86_64; then
  # It has SSE3 and nothing later, so a stray AVX, ADX or BMI instruction faults.
  qemu-x86_64 -cpu qemu64 $conformance --level sample --threads 1 --filter '*_random' | tee "$TEST_TMPDIR/log"
  grep -q 'on portable C' "$TEST_TMPDIR/log"
else
  echo "skipping every test: qemu-x86_64 is not installed"
fi
