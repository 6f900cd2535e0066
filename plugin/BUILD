load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "abi",
    hdrs = ["zkpoly.h"],
    visibility = ["//visibility:public"],
)
