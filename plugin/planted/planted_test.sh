#!/bin/bash
# The conformance suite can fail: it reports each of these planted faults.
set -euo pipefail
export ZKPOLY_LIBRARY=plugin/planted/libfaulty.so

# The suite's own tests show that these runs pass without a fault. A faulty run is cut short at its first wrong result.
catches() {
  echo "== $*"
  grep -m 1 -E '^FAILED \(--filter|failed with exception' <(exec env "$1" plugin/conformance/conformance "${@:2}" 2>&1)
  kill $! 2>/dev/null || true
}

plugin/conformance/conformance --level sample --filter transform_random

for backend in cpu stand-in; do
  catches ZKPOLY_PLANTED=root --backend $backend --filter transform_random
  catches ZKPOLY_PLANTED=input-offset --backend $backend --filter far_strides --field babybear
  catches ZKPOLY_PLANTED=output-offset --backend $backend --filter far_strides --field babybear
done

barrier() { catches "ZKPOLY_STAND_IN_DROP_BARRIER=zkpoly_$1" --backend stand-in --filter "$2" --field "$3"; }
carries() { catches "ZKPOLY_STAND_IN_DROP_CARRIES=zkpoly_$1" --backend stand-in --filter "$2" --field "$3"; }

barrier 'transform*' transform_random babybear
barrier 'tensor*' transform_random bls12_381
barrier 'matrix*' evaluate_long babybear
barrier 'invert*' pointwise_long babybear
carries 'pointwise*' carries_in_pairs bls12_381
carries 'transform*' carries_in_stages goldilocks
carries 'transform*' carries_in_stages bw6_761
carries 'tensor*' carries_in_stages bls12_381

# Only a large card has a use for the kernels of small jobs.
export ZKPOLY_STAND_IN_MULTIPROCESSORS=132 ZKPOLY_STAND_IN_L2_KB=51200
barrier 'small*' transform_random babybear
carries 'small*' carries_in_stages bls12_381
