#!/bin/sh
# Unpacks the archive that ZKPOLY_ARCHIVE names into a prefix.
set -eu

usage="usage: ./dev bazel run //:install -- PREFIX"
case $#:${1-} in
  1:--help) echo "$usage" && exit 0 ;;
  1:[!-]*) ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac

archive=$(readlink -f "$ZKPOLY_ARCHIVE")
cd "${BUILD_WORKING_DIRECTORY:-.}"
mkdir -p "$1"
prefix=$(readlink -f "$1")
cd "$prefix"
# tar replaces a file rather than writing into it, so a prover that has the old library loaded keeps running.
tar -xzf "$archive" --strip-components=1 --touch --no-same-owner --no-overwrite-dir --keep-directory-symlink

echo "Installed zkpoly in $prefix. A prover finds it through"
echo "  ZKPOLY_LIBRARY=$prefix/lib/libzkpoly.so"
