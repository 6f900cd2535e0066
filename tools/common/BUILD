load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "common",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//support",
        "@gmp",
    ],
)
