#!/bin/bash
# Each C listing of these pages stands word for word in an example.
set -euo pipefail
page=$(cat docs/examples.md docs/fields.md) sources=$(cat prover_glue/c/*_example.c) fence='```' listings=0
while [[ $page == *"${fence}c"* ]]; do
  page=${page#*"${fence}c"}
  listing=${page%%"$fence"*}
  [[ $sources == *"$listing"* ]] || { echo "no example has this listing: $listing" && exit 1; }
  listings=$((listings + 1))
done
[ $listings -eq 3 ]
