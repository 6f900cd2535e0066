load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "verify",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["verify.h"],
    ),
    hdrs = ["verify.h"],
    copts = ["-O3"],
    visibility = ["//plugin:__pkg__"],
    deps = [
        "//fields",
        "//fields/circle",
        "//plugin:core",
        "//support",
        "@gmp",
        "@sodium",
    ],
)
