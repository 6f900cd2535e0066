load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "fields",
    hdrs = ["field.h"],
    visibility = [
        "//backend:__pkg__",
        "//cpu:__subpackages__",
        "//gpu:__subpackages__",
        "//plugin:__subpackages__",
    ],
    deps = [
        "//plugin:abi",
        "//support",
        "@gmp",
    ],
)
