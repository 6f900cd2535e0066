load("//tools/bazel:c.bzl", "c_library", "c_test")

package(default_visibility = ["//:__subpackages__"])

c_library(
    name = "support",
    srcs = glob(
        ["*.c"],
        exclude = ["*_test.c"],
    ),
    hdrs = glob(["*.h"]),
    linkopts = ["-pthread"],
    deps = ["//plugin:abi"],
)

[c_test(
    name = source.removesuffix(".c"),
    size = "small",
    srcs = [source],
    deps = [":support"],
) for source in glob(["*_test.c"])]
