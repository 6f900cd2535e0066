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
    visibility = ["//plugin:__subpackages__"],
    deps = [
        "//backend",
        "//fields",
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

c_test(
    name = "jobs_test",
    size = "medium",
    srcs = ["jobs_test.c"],
    deps = [
        ":gpu",
        "//gpu/stand_in",
    ],
)

c_test(
    name = "transform_test",
    srcs = ["transform_test.c"],
    deps = [
        ":gpu",
        "//gpu/stand_in",
    ],
)

c_test(
    name = "guest_test",
    size = "medium",
    srcs = ["guest_test.c"],
    deps = [
        ":gpu",
        "//gpu/stand_in",
        "//plugin:entry",
        "//support",
    ],
)
