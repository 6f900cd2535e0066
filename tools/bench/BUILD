load("//tools/bazel:c.bzl", "c_binary", "c_library")
load("//tools/cli:command_test.bzl", "command_test")

c_library(
    name = "bench",
    srcs = glob(
        ["*.c"],
        exclude = [
            "bench_test.c",
            "idle_plugin.c",
        ],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-lm"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//support",
        "//tools/common",
        "@sodium",
    ],
)

c_binary(
    name = "libidle.so",
    testonly = True,
    srcs = ["idle_plugin.c"],
    linkshared = True,
    deps = ["//plugin:abi"],
)

command_test(
    name = "bench_test",
    srcs = ["bench_test.c"],
    data = [":libidle.so"],
    env = {"ZKPOLY_IDLE_LIBRARY": "$(rootpath :libidle.so)"},
    linkopts = ["-lm"],
)
