workspace(name = "zkpoly")

load("//tools/bazel:shims.bzl", "native_rule_shims")

native_rule_shims()

load("//tools/bazel:dependencies.bzl", "zkpoly_dependencies")

zkpoly_dependencies()

load("//tools/bench/sppark:crates.bzl", "sppark_crates")

sppark_crates(name = "sppark")
