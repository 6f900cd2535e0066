load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//gpu/stand_in:stand_in.bzl", "SAMPLE_WIDTHS_DATA", "SAMPLE_WIDTHS_ENV", "STAND_IN_DATA", "STAND_IN_ENV")
load("//tools/bazel:c.bzl", "c_binary", "c_library", "c_test")

package(default_testonly = True)

c_library(
    name = "job",
    srcs = ["job.c"],
    hdrs = ["job.h"],
    deps = [
        "//plugin:abi",
        "//support",
    ],
)

c_library(
    name = "host",
    srcs = [
        "endurance.c",
        "host.c",
        "host.h",
        "main.c",
        "manners.c",
        "process.c",
        "threads.c",
    ],
    deps = [
        ":job",
        "//prover_glue/c:loader",
        "@cmocka",
        "@cuda//:headers",
    ],
)

c_binary(
    name = "hosting",
    visibility = ["//:__pkg__"],
    deps = [":host"],
)

[c_test(
    name = backend.replace("-", "_") + "_test",
    args = ["--backend=" + backend],
    data = ["//plugin:libzkpoly.so"] + STAND_IN_DATA,
    env = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"} | STAND_IN_ENV,
    deps = [":host"],
) for backend in [
    "cpu",
    "stand-in",
]]

c_test(
    name = "failures_test",
    srcs = ["failures_test.c"],
    data = SAMPLE_WIDTHS_DATA,
    env = SAMPLE_WIDTHS_ENV,
    linkopts = ["-Wl,--wrap=" + function for function in [
        "aligned_alloc",
        "calloc",
        "free",
        "malloc",
        "posix_memalign",
        "pthread_create",
    ]],
    deps = [
        ":job",
        "//gpu/stand_in",
        "//plugin:core",
        "//plugin:entry",
    ],
)

c_test(
    name = "limits_test",
    srcs = ["limits_test.c"],
    tags = ["nosan"],
    deps = [
        ":job",
        "//gpu/stand_in",
        "//plugin:entry",
    ],
)

[sh_test(
    name = kind + "_test",
    srcs = ["processors_test.sh"],
    args = [kind],
    data = [
        "//plugin:libzkpoly.so",
        "//plugin/conformance",
    ],
    env = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"},
    tags = ["nosan"],
) for kind in [
    "baseline",
    "levels",
]]
