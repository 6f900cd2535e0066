load("//tools/bazel:c.bzl", "c_library")

exports_files(["zkpoly_loader.h"])

c_library(
    name = "installed_abi_name",
    hdrs = ["//plugin:zkpoly.h"],
    strip_include_prefix = "/plugin",
)

# Gives <zkpoly_loader.h> and <zkpoly.h>, as they are named once installed.
c_library(
    name = "loader",
    hdrs = ["zkpoly_loader.h"],
    linkopts = ["-ldl"],
    strip_include_prefix = ".",
    visibility = ["//visibility:public"],
    deps = [":installed_abi_name"],
)
