load("//tools/bazel:c.bzl", "c_binary")

exports_files([".clang-tidy"])

c_binary(
    name = "zkpoly",
    # The library is beside the command, in the prefix's lib/, or where Bazel builds it. Unlike a RUNPATH, an RPATH
    # comes before LD_LIBRARY_PATH, so another installed copy never takes its place.
    linkopts = [
        "-Wl,--disable-new-dtags",
        "-Wl,-rpath,$$ORIGIN:$$ORIGIN/../lib:$$ORIGIN/../lib/zkpoly:$$ORIGIN/plugin",
    ],
    visibility = ["//visibility:public"],
    deps = ["//tools/cli"],
)
