#!/bin/sh
# Runs each crate's README example in a project outside the checkout, from its package and from a git URL.
set -eu
here=$(dirname "$(realpath "$0")")
ZKPOLY_LIBRARY=$(realpath -s "$ZKPOLY_LIBRARY")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$here/cargo" package --locked --no-verify --allow-dirty --target-dir "$work" -p zkpoly -p zkpoly-plonky3 -p zkpoly-arkworks
for package in "$work"/package/*.crate; do
  name=$(basename "${package%-*}")
  mkdir "$work/$name"
  tar -xzf "$package" -C "$work/$name" --strip-components 1
done

git init --quiet "$work/repository"
git -C "$work/repository" --work-tree "$here/../.." add -- "$here"
git -C "$work/repository" -c user.name=test -c user.email= -c commit.gpgsign=false commit --quiet --message test

block() {
  awk -v opening="\`\`\`$1" '/^```/ { inside = ($0 == opening); next } inside' "$2"
}

# Arguments: the crate, where it comes from, and more of the manifest.
run_example() {
  project=$work/project
  rm -rf "$project"
  mkdir -p "$project/src"
  block rust "$work/$1/README.md" >"$project/src/main.rs"
  {
    printf '[package]\nname = "example"\nedition = "2024"\n[profile.dev]\ndebug = false\n'
    block toml "$work/$1/README.md" | grep -v '^zkpoly'
    printf '%s = { %s }\n%b\n' "$1" "$2" "$3"
  } >"$project/Cargo.toml"
  # The frameworks keep the versions that the other tests use.
  cp "$here/Cargo.lock" "$project"
  CARGO_WORKSPACE=$project "$here/cargo" run
}

for crate in zkpoly zkpoly-plonky3 zkpoly-arkworks; do
  run_example "$crate" "path = '../$crate'" "[patch.crates-io]\nzkpoly.path = '../zkpoly'"
  run_example "$crate" "git = 'file://$work/repository'" ""
done
