load("//tools/bazel:c.bzl", "c_binary")

# Every target is manual, so //... neither fetches nor builds sppark.

# Each field's header in sppark, and the macros that give it our root and shift.
FIELDS = {
    "babybear": ("baby_bear", "-DFEATURE_BABY_BEAR -DBABY_BEAR_CANONICAL"),
    "bls12_381": ("bls12-381", "-DFEATURE_BLS12_381"),
    "bn254": ("alt_bn128", "-DFEATURE_BN254"),
    "goldilocks": ("goldilocks", "-DFEATURE_GOLDILOCKS"),
}

GPU_LIST = "@sppark//:vendor/sppark/sppark/util/all_gpus.cpp"

HOST_TYPES = "@sppark//:vendor/blst/blst/src/blst_t.hpp"

[genrule(
    name = field,
    srcs = [
        "peer.cu",
        "peer.h",
        GPU_LIST,
        HOST_TYPES,
        "//plugin:zkpoly.h",
        "@cuda//:version.txt",
        "@sppark//:sources",
    ],
    outs = ["libsppark_%s.so" % field],
    cmd = " ".join([
        "$(location @cuda//:nvcc) -shared -std=c++17 -O3 '-gencode=arch=compute_80,code=[sm_90,compute_80]'",
        "-Xcompiler=-fPIC,-fvisibility=hidden -Xlinker=-soname=libsppark_%s.so" % field,
        "-I. -I$$(dirname $(location %s))/.. -I$$(dirname $(location %s))" % (GPU_LIST, HOST_TYPES),
        "-DPEER=sppark_%s '-DFIELD_HEADER=<ff/%s.hpp>' %s" % (field, header, macros),
        "$(location peer.cu) $(location %s) -o $@" % GPU_LIST,
    ]),
    tags = ["manual"],
    tools = ["@cuda//:nvcc"],
) for field, (header, macros) in FIELDS.items()]

c_binary(
    name = "sppark",
    srcs = [
        "compare.c",
        "peer.h",
    ] + ["libsppark_%s.so" % field for field in FIELDS],
    data = ["//plugin:libzkpoly.so"],
    env = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"},
    tags = ["manual"],
    deps = ["//tools/bench:program"],
)
