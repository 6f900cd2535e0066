#!/bin/bash
# Each C listing of docs/examples.md stands word for word in an example.
set -euo pipefail
page=$(<docs/examples.md) sources=$(cat prover_glue/c/*_example.c) fence='```' listings=0
while [[ $page == *"${fence}c"* ]]; do
  page=${page#*"${fence}c"}
  listing=${page%%"$fence"*}
  [[ $sources == *"$listing"* ]] || { echo "no example has this listing: $listing" && exit 1; }
  listings=$((listings + 1))
done
[ $listings -eq 2 ]
