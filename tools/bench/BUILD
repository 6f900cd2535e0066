load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "bench",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-lm"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//support",
        "//tools/common",
        "@sodium",
    ],
)
