#!/bin/bash
# The library exports one symbol, and neither needs CUDA to load nor calls anything that prints or aborts.
set -euxo pipefail
library=plugin/libzkpoly.so

[ "$(nm -D --defined-only --format=just-symbols $library)" = zkpoly_get_api ]

dynamic=$(readelf -d $library)
grep -F 'soname: [libzkpoly.so]' <<<"$dynamic"
if grep NEEDED <<<"$dynamic" | grep -E 'cuda|stdc\+\+'; then exit 1; fi

imports=$(nm -D --undefined-only --format=just-symbols $library)
if grep -E '^(abort|exit|__assert_fail|puts|perror|(__)?f?printf(_chk)?|__gmpz_.*)(@|$)' <<<"$imports"; then exit 1; fi
