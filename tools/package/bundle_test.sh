#!/bin/bash
# The bundle works away from the build, and its script counts failures. The CPU stands in for the GPU.
set -euxo pipefail
[ "$(stat -L -c %s gpu_bundle.tar.gz)" -lt 30000000 ]
tar -C "$TEST_TMPDIR" -xzf gpu_bundle.tar.gz
cd "$TEST_TMPDIR"

run_tests() { env -i PATH=/usr/bin:/bin TMPDIR="$PWD" CUDA_VISIBLE_DEVICES= "$@" | tee log; }

run_tests ZKPOLY_BACKEND=cpu zkpoly/run_tests.sh ntt_example stark_example groth16_example compute_test
[[ $(tail -n 1 log) =~ ^[1-9][0-9]\ passed,\ 0\ failed$ ]]

run_tests ZKPOLY_BACKEND=cpu ZKPOLY_LEVEL=sample zkpoly/run_tests.sh conformance
grep -q "^\[       OK \]" log

ln -s /bin/false zkpoly/tests/broken
if run_tests ZKPOLY_BACKEND=cpu zkpoly/run_tests.sh broken ntt_example; then exit 1; fi
[ "$(tail -n 1 log)" = "2 passed, 1 failed" ]

if run_tests zkpoly/run_tests.sh; then exit 1; fi
[ "$(tail -n 1 log)" = "0 passed, 1 failed" ]
