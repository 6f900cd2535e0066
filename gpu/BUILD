load("//gpu/kernels:fatbin.bzl", "ARCHITECTURE_DEFINES")
load("//tools/bazel:c.bzl", "c_library", "c_test")

c_library(
    name = "gpu",
    srcs = glob(
        ["*.c"],
        exclude = ["*_test.c"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-ldl"],
    local_defines = ARCHITECTURE_DEFINES,
    visibility = [
        "//gpu:__subpackages__",
        "//plugin:__subpackages__",
    ],
    deps = [
        "//backend",
        "//fields",
        "//gpu/compiler",
        "//gpu/kernels:headers",
        "//gpu/kernels:images",
        "//support",
        "@cuda//:headers",
    ],
)

c_library(
    name = "driver_header",
    hdrs = ["driver.h"],
    visibility = ["//gpu/stand_in:__pkg__"],
    deps = [
        "//plugin:abi",
        "@cuda//:headers",
    ],
)

[c_test(
    name = source.removesuffix(".c"),
    size = "medium",
    srcs = [source],
    deps = [
        ":gpu",
        "//gpu/stand_in",
        "//gpu/testing",
        "//plugin:entry",
        "//support",
    ],
) for source in glob(["*_test.c"])]
