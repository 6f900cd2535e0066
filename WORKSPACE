workspace(name = "zkpoly")

load("//tools/bazel:shims.bzl", "native_rule_shims")

native_rule_shims()

load("//tools/bazel:repos.bzl", "cuda_toolkit", "host_library")

cuda_toolkit(name = "cuda")

host_library(
    name = "gmp",
    header = "gmp.h",
)

host_library(
    name = "sodium",
    header = "sodium.h",
)

host_library(
    name = "cmocka",
    header = "cmocka.h",
)
