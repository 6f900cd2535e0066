load("//tools/bazel:c.bzl", "c_library", "c_test")

c_library(
    name = "circle",
    srcs = ["circle.c"],
    hdrs = ["circle.h"],
    visibility = [
        "//backend:__pkg__",
        "//cpu:__subpackages__",
        "//gpu:__subpackages__",
        "//plugin:__subpackages__",
    ],
    deps = ["//support"],
)

c_test(
    name = "circle_test",
    size = "small",
    srcs = ["circle_test.c"],
    deps = [":circle"],
)

c_library(
    name = "reference",
    testonly = True,
    srcs = ["reference.c"],
    hdrs = ["reference.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//fields/reference",
        "//support",
    ],
)
