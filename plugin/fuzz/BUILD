load("//tools/bazel:fuzz.bzl", "fuzz_test")

fuzz_test(
    name = "descriptors_fuzz",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    env = {
        "ZKPOLY_NVRTC": "/nonexistent",
        "ZKPOLY_STAND_IN_MEMORY_MB": "64",
    },
    runs = 3000,
    deps = [
        "//gpu",
        "//gpu/stand_in",
        "//plugin:core",
        "//plugin:entry",
    ],
)
