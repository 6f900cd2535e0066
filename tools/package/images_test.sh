#!/bin/bash
# Every module has machine code for each architecture that the build promises, and the library keeps to its budgets.
# Usage: images_test.sh ptx|no-ptx ARCHITECTURE...
set -euxo pipefail
library=plugin/libzkpoly.so
listing=$(cuobjdump --list-elf --list-ptx $library)
count() { grep -c "$1" <<<"$listing" || true; }

modules=$(count "\.$2\.cubin")
[ "$modules" -gt 0 ]
for architecture in "${@:2}"; do [ "$(count "\.$architecture\.cubin")" -eq "$modules" ]; done
[ "$1" = no-ptx ] || [ "$(count '\.ptx')" -eq "$modules" ]

[ "$(stat -L -c %s $library)" -lt $(((4 + 3 * $#) << 20)) ]

# These kernels index no array at run time, so all of their stack is spilled registers.
cuobjdump --dump-resource-usage $library | awk -F '[ :]+' '
  $1 == "arch" { architecture = $3 }
  $2 == "Function" { name = $3 }
  $4 == "STACK" && name ~ /transform|matrix/ { seen++; if ($5 > 256) { print name, architecture, $5 " bytes"; failed++ } }
  END { exit failed || !seen }'
