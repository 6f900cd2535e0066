load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools/bazel:c.bzl", "c_binary", "c_library", "c_test")

exports_files(["zkpoly.h"])

c_library(
    name = "abi",
    hdrs = ["zkpoly.h"],
    visibility = ["//visibility:public"],
)

_ENTRY_SOURCES = [
    "api.c",
    "execute.c",
]

# Everything that does not need verification, which itself needs this.
c_library(
    name = "core",
    srcs = glob(
        ["*.c"],
        exclude = _ENTRY_SOURCES + ["*_test.c"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["zkpoly.h"],
    ),
    visibility = ["//plugin:__subpackages__"],
    deps = [
        ":abi",
        "//backend",
        "//cpu",
        "//fields",
        "//fields/circle",
        "//gpu",
        "//support",
    ],
)

# The plugin as a static library, for tests.
c_library(
    name = "entry",
    srcs = _ENTRY_SOURCES,
    visibility = ["//:__subpackages__"],
    deps = [
        ":abi",
        ":core",
        "//plugin/verify",
    ],
    alwayslink = True,
)

c_binary(
    name = "libzkpoly.so",
    additional_linker_inputs = ["exports.map"],
    linkopts = [
        "-Wl,--version-script=$(location exports.map)",
        "-Wl,-z,defs",
        # A host may unload the library while a context still has threads.
        "-Wl,-z,nodelete",
        "-Wl,-soname,libzkpoly.so",
        "-Wl,-rpath,$$ORIGIN:$$ORIGIN/zkpoly",
    ],
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [":entry"],
)

[c_test(
    name = name + "_test",
    srcs = [name + "_test.c"],
    deps = [
        ":core",
        "//gpu/stand_in",
        "//plugin/testing",
    ],
) for name in [
    "arguments",
    "circle",
    "host_data",
    "objects",
    "sharing",
    "strategies",
]]

c_test(
    name = "docs_test",
    srcs = ["docs_test.c"],
    data = ["//docs:operations.md"],
    deps = ["//plugin/testing"],
)

sh_test(
    name = "exports_test",
    srcs = ["exports_test.sh"],
    data = [":libzkpoly.so"],
    tags = ["nosan"],
)
