load("//tools/bazel:c.bzl", "c_library")
load(":command_test.bzl", "command_test")

c_library(
    name = "cli",
    srcs = glob(
        ["*.c"],
        exclude = [
            "*_test.c",
            "command_runner.c",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["command_runner.h"],
    ),
    visibility = [
        "//:__pkg__",
        "//tools/fuzz:__pkg__",
    ],
    deps = [
        "//prover_glue/c:loader",
        "//support",
        "//tools/bench",
        "//tools/common",
    ],
)

c_library(
    name = "command_runner",
    testonly = True,
    srcs = ["command_runner.c"],
    hdrs = ["command_runner.h"],
    visibility = ["//tools:__subpackages__"],
    deps = ["@cmocka"],
)

command_test(
    name = "compute_test",
    srcs = ["compute_test.c"],
    visibility = [
        "//:__pkg__",
        "//tools/fuzz:__pkg__",
    ],
    deps = [
        "//support",
        "@gmp",
    ],
)

command_test(
    name = "usage_test",
    srcs = ["usage_test.c"],
    backends = ["cpu"],
)
