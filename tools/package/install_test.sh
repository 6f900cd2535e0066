#!/bin/bash
# Installs, moves the prefix, and then uses it as its users would.
set -euxo pipefail
install=$PWD/tools/package/install.sh example=$PWD/prover_glue/c/ntt_example.c

BUILD_WORKING_DIRECTORY=$TEST_TMPDIR "$install" "first prefix"
BUILD_WORKING_DIRECTORY=$TEST_TMPDIR "$install" "first prefix"
cd "$TEST_TMPDIR"
prefix=$PWD/moved
mv "first prefix" "$prefix"

env -i "$prefix/bin/zkpoly" check --modulus 12289
env -i "$prefix/bin/zkpoly" info >info.txt
grep -F "$prefix/lib/libzkpoly.so" info.txt
release=$(sed -n 's/^zkpoly \([^,]*\),.*/\1/p' info.txt)

# Only glibc comes from outside the prefix.
env -i ldd "$prefix/bin/zkpoly" "$prefix/lib/libzkpoly.so" | grep '=>' >libraries.txt
if grep -v -F "=> $prefix/" libraries.txt | grep -v -E '^\s*lib(c|m|dl|pthread|rt)\.so'; then exit 1; fi

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
pkg-config --exact-version="$release" zkpoly
read -r -a flags < <(pkg-config --cflags --libs zkpoly)
gcc -std=c99 -pedantic -Wall -Wextra -Werror "$example" "${flags[@]}" -o with_pkg_config
env -i ./with_pkg_config
g++ -Wall -Wextra -Werror -fsyntax-only -x c++ - <<<'#include <zkpoly_loader.h>' -I"$prefix/include"

cat >direct.c <<'C'
#include <zkpoly.h>
int main(void) { return !zkpoly_get_api(ZKPOLY_API_VERSION); }
C
cat >CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.16)
project(consumer C)
find_package(zkpoly $release EXACT REQUIRED)
add_executable(loaded "$example")
target_link_libraries(loaded zkpoly::loader)
add_executable(linked direct.c)
target_link_libraries(linked zkpoly::zkpoly)
CMAKE
cmake -S . -B build -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_COMPILER=gcc
cmake --build build
env -i ZKPOLY_LIBRARY="$prefix/lib/libzkpoly.so" build/loaded
env -i build/linked
