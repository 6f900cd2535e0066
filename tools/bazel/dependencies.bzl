"""What a WORKSPACE needs in order to build zkpoly. MODULE.bazel says the same."""

load(":repos.bzl", "cuda_toolkit", "host_library")

# buildifier: disable=unnamed-macro
def zkpoly_dependencies():
    cuda_toolkit(name = "cuda")
    for library in ["cmocka", "gmp", "sodium"]:
        host_library(name = library, header = library + ".h")
