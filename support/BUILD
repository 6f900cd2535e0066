load("//tools/bazel:c.bzl", "c_library")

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
