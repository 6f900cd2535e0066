load("//tools/bazel:c.bzl", "c_library")

exports_files(["zkpoly.h"])

c_library(
    name = "abi",
    hdrs = ["zkpoly.h"],
    visibility = ["//visibility:public"],
)

c_library(
    name = "core",
    hdrs = [
        "call.h",
        "inspect.h",
        "shape.h",
    ],
    visibility = ["//plugin:__subpackages__"],
    deps = [
        "//fields",
        "//support",
    ],
)
