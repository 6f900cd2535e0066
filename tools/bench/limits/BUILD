load("//tools/bazel:c.bzl", "c_binary")

c_binary(
    name = "limits",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    data = ["//plugin:libzkpoly.so"],
    env = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"},
    deps = [
        "//tools/bench:program",
        "@cuda//:headers",
    ],
)
