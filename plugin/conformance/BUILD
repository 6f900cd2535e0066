load("//gpu/stand_in:stand_in.bzl", "SAMPLE_WIDTHS_DATA", "SAMPLE_WIDTHS_ENV", "STAND_IN_DATA", "STAND_IN_ENV")
load("//tools/bazel:c.bzl", "c_binary", "c_library", "c_test")

package(default_testonly = True)

c_library(
    name = "suite",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    visibility = ["//plugin:__subpackages__"],
    deps = [
        "//fields/circle:reference",
        "//fields/reference",
        "//prover_glue/c:loader",
        "//support",
        "@cmocka",
        "@cuda//:headers",
    ],
)

c_binary(
    name = "conformance",
    visibility = [
        "//:__pkg__",
        "//plugin:__subpackages__",
    ],
    deps = [":suite"],
)

[c_test(
    name = name + "_test",
    size = "large",
    args = args,
    data = ["//plugin:libzkpoly.so"] + data,
    env = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"} | env,
    deps = [":suite"],
) for name, args, data, env in [
    (
        "cpu",
        ["--backend=cpu"],
        [],
        {},
    ),
    (
        "stand_in",
        ["--backend=stand-in"],
        STAND_IN_DATA,
        STAND_IN_ENV,
    ),
    (
        "sample_widths",
        [
            "--backend=stand-in",
            "--filter=random_primes",
        ],
        SAMPLE_WIDTHS_DATA,
        SAMPLE_WIDTHS_ENV,
    ),
    (
        "gpu",
        [
            "--backend=cuda",
            "--optional",
        ],
        [],
        {},
    ),
]]
