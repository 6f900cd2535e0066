#!/bin/bash
# With little memory to spend, the command names the limit that an input passes, and leaves OUT as it was.
set -euxo pipefail
zkpoly=$PWD/zkpoly
cd "$TEST_TMPDIR"
export ZKPOLY_BACKEND=cpu
truncate -s 16 four
truncate -s 128M long
echo old >out

# refused STATUS WORDS ARGUMENT...
refused() {
  local status=0
  (ulimit -v 300000 && exec "$zkpoly" "${@:3}" --threads 1) 2>message || status=$?
  cat message
  [ $status -eq "$1" ] && grep -qF -- "$2" message && [ "$(cat out)" = old ]
}

shape() { printf 'op,field,order,layout,log_n,batch,points\n%s\n' "$1" >shapes.csv; }

refused 2 '2^27' lde --field babybear --blowup 67108864 four out
refused 2 '2^24' ntt --field koalabear long out
refused 2 4294967296 lde --field goldilocks --blowup 8589934592 four out
refused 2 4294967295 ntt --field babybear --batch 4294967296 four out
refused 2 768 ntt --modulus "0x1$(printf '%0191d' 0)1" four out
refused 2 /dev/zero bench --shapes /dev/zero
shape ntt,goldilocks,nn,contiguous,33,1,0
refused 2 32 bench --shapes shapes.csv

# These are within the limits, and only too large for the machine.
refused 1 memory lde --field babybear --blowup 33554432 four out
shape ntt,goldilocks,nn,contiguous,32,100,0
refused 1 memory bench --shapes shapes.csv
