"""C targets with the project's flags, which belong here because a consumer does not read our .bazelrc."""

load("@rules_cc//cc:cc_binary.bzl", "cc_binary")
load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("@rules_cc//cc:cc_test.bzl", "cc_test")

_COPTS = ["-std=c11", "-D_GNU_SOURCE", "-fvisibility=hidden", "-Wall", "-Wextra", "-Wshadow", "-Wvla"]

def c_library(name, copts = [], **kwargs):
    cc_library(name = name, copts = _COPTS + copts, **kwargs)

def c_binary(name, copts = [], **kwargs):
    cc_binary(name = name, copts = _COPTS + copts, **kwargs)

def c_test(name, copts = [], deps = [], **kwargs):
    cc_test(name = name, copts = _COPTS + copts, deps = deps + ["@cmocka"], **kwargs)
