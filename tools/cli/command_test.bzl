"""Tests that run the zkpoly command."""

load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//gpu/stand_in:stand_in.bzl", "STAND_IN_DATA", "STAND_IN_ENV")
load("//tools/bazel:c.bzl", "c_binary")

def command_test(name, backends = ["cpu", "cuda"], data = [], deps = [], env = {}, **kwargs):
    """Builds the program `name`, and a test `name_BACKEND` of it for each backend. "cuda" is the stand-in driver."""
    c_binary(name = name, testonly = True, deps = deps + ["//tools/cli:command_runner", "@cmocka"], **kwargs)
    for backend in backends:
        sh_test(
            name = "%s_%s" % (name, backend),
            srcs = [name],
            data = data + ["//:zkpoly"] + (STAND_IN_DATA if backend == "cuda" else []),
            env = env | STAND_IN_ENV | {"ZKPOLY_BACKEND": backend, "ZKPOLY_COMMAND": "$(rootpath //:zkpoly)"},
        )
