load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools/bazel:c.bzl", "c_binary", "c_library")
load("//tools/cli:command_test.bzl", "command_test")

c_library(
    name = "bench",
    srcs = glob(
        ["*.c"],
        exclude = [
            "bench_test.c",
            "idle_plugin.c",
            "program.c",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["program.h"],
    ),
    linkopts = ["-lm"],
    visibility = ["//tools/cli:__pkg__"],
    deps = [
        "//support",
        "//tools/common",
        "@sodium",
    ],
)

c_library(
    name = "program",
    srcs = ["program.c"],
    hdrs = ["program.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":bench",
        "//prover_glue/c:loader",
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

sh_test(
    name = "scripts_test",
    size = "small",
    srcs = ["scripts_test.py"],
    data = glob(["*.py"]) + [
        "peers_h100.csv",
        "//:zkpoly",
    ],
    env = {
        "PYTHONDONTWRITEBYTECODE": "1",
        "ZKPOLY_COMMAND": "$(rootpath //:zkpoly)",
    },
    env_inherit = ["PATH"],
)
