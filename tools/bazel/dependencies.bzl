"""What a WORKSPACE needs in order to build zkpoly. MODULE.bazel says the same."""

load(":mpi.bzl", "mpi_library")
load(":repos.bzl", "cuda_toolkit", "host_library")

# buildifier: disable=unnamed-macro
def zkpoly_dependencies():
    cuda_toolkit(name = "cuda")
    mpi_library(name = "mpi")
    for library in ["cmocka", "gmp", "sodium"]:
        host_library(name = library, header = library + ".h")
