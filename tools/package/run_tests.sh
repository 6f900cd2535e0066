#!/bin/sh
# Runs the bundle's tests on this machine's GPU. It needs only an NVIDIA driver.
# Name programs of tests/ to run only those. ZKPOLY_LEVEL=sample or quick shortens the conformance suite.
set -u
[ -z "${ZKPOLY_KZG-}" ] || ZKPOLY_KZG=$(readlink -m "$ZKPOLY_KZG")
cd "$(dirname "$0")" || exit 1
export ZKPOLY_BACKEND="${ZKPOLY_BACKEND:-cuda}" ZKPOLY_COMMAND="$PWD/bin/zkpoly" ZKPOLY_LIBRARY="$PWD/lib/libzkpoly.so"
export LD_LIBRARY_PATH="$PWD/lib:$PWD/lib/zkpoly${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0 failed=0

# A cmocka program counts as its test cases, and any other as one.
run() {
  echo "== $*"
  { "$@" 2>&1; echo "exit status $?"; } | tee "$log"
  good=$(grep -c '^\[       OK \]' "$log")
  if [ "$(tail -n 1 "$log")" = "exit status 0" ]; then
    grep -q '^\[ RUN ' "$log" || good=1
  else
    bad=$(grep '^\[  FAILED  \] [^ ]*$' "$log" | sort -u | wc -l)
    failed=$((failed + (bad > 0 ? bad : 1)))
  fi
  passed=$((passed + good))
}

run bin/zkpoly info
if [ "$failed" -eq 0 ]; then
  if [ $# -eq 0 ]; then
    run bin/zkpoly check
    set -- tests/*
  fi
  for program; do
    case ${program#tests/} in
      conformance) run tests/conformance --backend "$ZKPOLY_BACKEND" --level "${ZKPOLY_LEVEL:-full}" ;;
      *) run "tests/${program#tests/}" ;;
    esac
  done
fi

echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
