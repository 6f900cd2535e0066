load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "backend",
    hdrs = glob(["*.h"]),
    visibility = [
        "//cpu:__subpackages__",
        "//gpu:__subpackages__",
        "//plugin:__subpackages__",
    ],
    deps = [
        "//fields",
        "//fields/circle",
    ],
)
