load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//gpu/stand_in:stand_in.bzl", "STAND_IN_DATA", "STAND_IN_ENV")
load("//tools/bazel:c.bzl", "c_binary", "c_library")

exports_files(glob(["*_example.c"]) + ["zkpoly_loader.h"])

c_library(
    name = "installed_abi_name",
    hdrs = ["//plugin:zkpoly.h"],
    strip_include_prefix = "/plugin",
)

# Gives <zkpoly_loader.h> and <zkpoly.h>, as they are named once installed.
c_library(
    name = "loader",
    hdrs = ["zkpoly_loader.h"],
    linkopts = ["-ldl"],
    strip_include_prefix = ".",
    visibility = ["//visibility:public"],
    deps = [":installed_abi_name"],
)

c_library(
    name = "example",
    srcs = ["example.c"],
    hdrs = ["example.h"],
    deps = [":loader"],
)

EXAMPLES = {
    "groth16_example": [
        ":example",
        "@gmp",
    ],
    "negacyclic_example": [":example"],
    "ntt_example": [":loader"],
    "stark_example": [":example"],
}

[c_binary(
    name = name,
    srcs = [name + ".c"],
    data = ["//plugin:libzkpoly.so"],
    env = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"},
    deps = deps,
) for name, deps in EXAMPLES.items()]

filegroup(
    name = "examples",
    srcs = EXAMPLES.keys(),
    visibility = ["//:__pkg__"],
)

[sh_test(
    name = "%s_%s_test" % (name, backend),
    srcs = [name],
    data = ["//plugin:libzkpoly.so"] + STAND_IN_DATA,
    env = STAND_IN_ENV | {
        "ZKPOLY_BACKEND": backend,
        "ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)",
    },
) for name in EXAMPLES for backend in [
    "cpu",
    "cuda",
]]

sh_test(
    name = "listing_test",
    srcs = ["listing_test.sh"],
    data = glob(["*_example.c"]) + [
        "//docs:examples.md",
        "//docs:fields.md",
    ],
)
