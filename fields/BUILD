load("//tools/bazel:c.bzl", "c_library", "c_test")

c_library(
    name = "fields",
    srcs = [
        "builtin.c",
        "builtin.h",
        "element.c",
        "element.h",
        "extension.c",
        "extension.h",
        "field.c",
    ],
    hdrs = ["field.h"],
    visibility = [
        "//backend:__pkg__",
        "//cpu:__subpackages__",
        "//gpu:__subpackages__",
        "//plugin:__subpackages__",
    ],
    deps = [
        "//plugin:abi",
        "//support",
        "@gmp",
    ],
)

c_test(
    name = "field_test",
    size = "small",
    srcs = ["field_test.c"],
    deps = [
        ":fields",
        "@gmp",
    ],
)
