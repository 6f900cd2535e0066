load("//tools/bazel:c.bzl", "c_library")

c_library(
    name = "testing",
    testonly = True,
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//plugin:__pkg__"],
    deps = [
        "//plugin:core",
        "//plugin:entry",
        "@cmocka",
    ],
)
