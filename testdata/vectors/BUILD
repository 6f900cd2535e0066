load("//tools/bazel:c.bzl", "c_test")

VECTORS = glob(["*.txt"])

c_test(
    name = "vectors_test",
    size = "small",
    srcs = ["vectors_test.c"],
    args = ["$(rootpath %s)" % file for file in VECTORS],
    data = VECTORS,
    deps = [
        "//plugin:abi",
        "//plugin:entry",
        "@sodium",
    ],
)
