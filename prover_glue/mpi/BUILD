load("@mpi//:defs.bzl", "MPIEXEC", "MPI_TAGS")
load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools/bazel:c.bzl", "c_binary", "c_library")

c_library(
    name = "mpi",
    srcs = ["zkpoly_mpi.c"],
    hdrs = ["zkpoly_mpi.h"],
    strip_include_prefix = ".",
    tags = MPI_TAGS,
    visibility = ["//visibility:public"],
    deps = [
        "//prover_glue/c:loader",
        "//support",
        "@mpi",
    ],
)

c_binary(
    name = "transform_test",
    testonly = True,
    srcs = ["transform_test.c"],
    tags = MPI_TAGS,
    deps = [
        ":mpi",
        "//prover_glue/c:loader",
        "@cmocka",
    ],
)

[sh_test(
    name = "ranks_%d_test" % ranks,
    srcs = ["launch_test.sh"],
    args = [str(ranks)],
    data = [
        ":transform_test",
        "//plugin:libzkpoly.so",
    ],
    env = {
        "MPIEXEC": MPIEXEC,
        "PROGRAM": "$(rootpath :transform_test)",
        "ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)",
    },
    tags = MPI_TAGS + ["nosan"],
) for ranks in [
    1,
    2,
    3,
    4,
]]
