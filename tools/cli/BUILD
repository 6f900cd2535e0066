load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "cli",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:__pkg__"],
    deps = [
        "//prover_glue/c:loader",
        "//support",
        "//tools/bench",
        "//tools/common",
    ],
)
