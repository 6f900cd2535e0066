load("//tools/bazel:c.bzl", "c_library", "c_test")

c_library(
    name = "reference",
    testonly = True,
    srcs = [
        "arithmetic.c",
        "polynomials.c",
    ],
    hdrs = [
        "arithmetic.h",
        "polynomials.h",
    ],
    visibility = ["//:__subpackages__"],
    deps = [
        "//support",
        "@gmp",
    ],
)

c_test(
    name = "reference_test",
    size = "small",
    srcs = ["reference_test.c"],
    deps = [":reference"],
)
