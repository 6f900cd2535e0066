load("//tools/bazel:c.bzl", "c_library", "c_test")

c_library(
    name = "cpu",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "*_test.c",
            "cpu.h",
            "trial.*",
        ],
    ),
    hdrs = ["cpu.h"],
    visibility = ["//plugin:__subpackages__"],
    deps = [
        "//backend",
        "//cpu/kernels",
        "//support",
    ],
)

c_library(
    name = "trial",
    testonly = True,
    srcs = ["trial.c"],
    hdrs = ["trial.h"],
    deps = [
        ":cpu",
        "//cpu/kernels",
        "@cmocka",
    ],
)

[c_test(
    name = source.removesuffix(".c"),
    srcs = [source],
    deps = [":trial"],
) for source in glob(["*_test.c"])]
