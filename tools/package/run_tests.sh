#!/bin/bash
# Runs the bundle's tests on this machine's GPU.
#
#   run_tests.sh            the command's check and every program of tests/
#   run_tests.sh NAME...    programs of tests/, or these modes:
#     memcheck, initcheck, racecheck, synccheck   that tool of compute-sanitizer, on a tour of every kernel
#     ptx     the kernels compiled from PTX alone, as on a card newer than the build
#     no_jit  machine code alone, loaded eagerly, with no cache and no home folder
#     shared  the default run, less what `alone` runs
#     alone   a full card and the soak, which need the GPU to themselves
#     all     every mode, side by side, and then `alone`
#
# ZKPOLY_LEVEL=sample or quick shortens the conformance suite. Its random primes need NVRTC.
set -u
[ -z "${ZKPOLY_KZG-}" ] || ZKPOLY_KZG=$(readlink -m "$ZKPOLY_KZG")
cd "$(dirname "$0")" || exit 1
export ZKPOLY_BACKEND="${ZKPOLY_BACKEND:-cuda}" ZKPOLY_COMMAND="$PWD/bin/zkpoly" ZKPOLY_LIBRARY="$PWD/lib/libzkpoly.so"
export LD_LIBRARY_PATH="$PWD/lib:$PWD/lib/zkpoly${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
conformance=(tests/conformance --backend "$ZKPOLY_BACKEND")
hosting=(tests/hosting --backend "$ZKPOLY_BACKEND")

# A cmocka program counts as its test cases, and any other as one. Output comes in one piece, since runs overlap.
run() {
  local log start=$SECONDS status good bad=0
  log=$(mktemp -p "$scratch")
  "$@" >"$log" 2>&1
  status=$?
  good=$(grep -c '^\[       OK \]' "$log")
  if [ $status -eq 0 ]; then
    grep -q '^\[ RUN ' "$log" || good=1
  else
    bad=$(grep '^\[  FAILED  \] [^ ]*$' "$log" | sort -u | wc -l)
  fi
  {
    flock 9
    printf '== %.150s\n%s\nexit status %d after %d s\n' "$*" "$(<"$log")" $status $((SECONDS - start))
    echo "$good $((status && !bad ? 1 : bad))" >&9
  } 9>>"$scratch/counts"
  return $status
}

# sanitize PROCESSES OPTION...: shares the tour's stops among that many processes. One more has compiled kernels.
sanitize() {
  local share stops
  for ((share = 0; share < $1; share++)); do
    mapfile -t stops < <(awk -v share=$share -v shares="$1" '/^stop / && n++ % shares == share {print $2}' "$scratch/stops")
    run "${sanitizer[@]}" "${@:2}" tests/tour "${stops[@]}" &
  done
  run "${sanitizer[@]}" "${@:2}" "${conformance[@]}" --level sample --filter random_primes --field random128 --threads 1
  wait
}
sanitizer=(compute-sanitizer --error-exitcode 1)

list_stops() { tests/tour --list | tee "$scratch/stops" | grep -v '^stop ' && grep -q '^\[       OK' "$scratch/stops"; }

# Processes share the driver's cache, so each width's kernels are first compiled side by side.
from_ptx() (
  export CUDA_FORCE_PTX_JIT=1 CUDA_CACHE_PATH="$scratch/cache"
  for field in babybear goldilocks prime60 bls12_381 bw6_761; do
    for test in transform_sizes pointwise_long evaluate_long; do
      run "${conformance[@]}" --level sample --field $field --filter $test &
    done
  done
  wait
  run tests/tour --all
)

run_named() {
  case $1 in
    conformance) run "${conformance[@]}" --level "${ZKPOLY_LEVEL:-full}" ;;
    hosting) run "${hosting[@]}" ;;
    tour) run tests/tour --all ;;
    memcheck) sanitize 2 --tool memcheck --leak-check full --track-stream-ordered-races all ;;
    initcheck | synccheck) sanitize 2 --tool "$1" ;;
    racecheck) sanitize 10 --tool racecheck ;;
    ptx) from_ptx ;;
    no_jit) run env CUDA_DISABLE_JIT=1 CUDA_CACHE_DISABLE=1 CUDA_MODULE_LOADING=EAGER HOME=/nonexistent tests/tour ;;
    alone) run "${hosting[@]}" --filter 'alone_*' ;;
    shared)
      run bin/zkpoly check
      for program in tests/*; do
        if [ "$program" = tests/hosting ]; then run "${hosting[@]}" --skip 'alone_*'; else run_named "${program#tests/}"; fi
      done
      ;;
    all)
      for mode in shared memcheck initcheck racecheck synccheck ptx no_jit; do run_named $mode & done
      wait
      run_named alone
      ;;
    *) run "tests/$1" ;;
  esac
}

[ $# -gt 0 ] || set -- shared alone
if run bin/zkpoly info && { [[ ! " $* " =~ check\ |\ all\  ]] || run list_stops; }; then
  for name; do run_named "${name#tests/}"; done
fi
awk '{passed += $1; failed += $2} END {print passed " passed, " failed " failed"; exit failed > 0}' "$scratch/counts"
