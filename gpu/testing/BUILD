load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "testing",
    testonly = True,
    srcs = glob(
        ["*.c"],
        allow_empty = True,
    ),
    hdrs = glob(
        ["*.h"],
        allow_empty = True,
    ),
    visibility = ["//gpu:__subpackages__"],
    deps = [
        "//gpu",
        "//gpu/stand_in",
        "//support",
        "@cmocka",
    ],
)
