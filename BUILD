load("@rules_shell//shell:sh_binary.bzl", "sh_binary")
load("//tools/bazel:c.bzl", "c_binary")
load("//tools/package:archive.bzl", "INSTALLED_FILES", "archive")

package(default_visibility = ["//visibility:public"])

exports_files([
    ".clang-tidy",
    "LICENSE",
])

c_binary(
    name = "zkpoly",
    data = ["//plugin:libzkpoly.so"],
    # The library is beside the command, in the prefix's lib/, or where Bazel builds it. Unlike a RUNPATH, an RPATH
    # comes before LD_LIBRARY_PATH, so another installed copy never takes its place.
    linkopts = [
        "-Wl,--disable-new-dtags",
        "-Wl,-rpath,$$ORIGIN:$$ORIGIN/../lib:$$ORIGIN/../lib/zkpoly:$$ORIGIN/plugin",
    ],
    deps = ["//tools/cli"],
)

archive(
    name = "dist",
    files = INSTALLED_FILES,
    root = "zkpoly",
)

sh_binary(
    name = "install",
    srcs = ["//tools/package:install.sh"],
    data = [":dist"],
    env = {"ZKPOLY_ARCHIVE": "$(rootpath :dist)"},
)

archive(
    name = "gpu_bundle",
    testonly = True,
    files = INSTALLED_FILES | {
        "//plugin/conformance": "tests",
        "//plugin/hosting": "tests",
        "//plugin/tour": "tests",
        "//prover_glue/c:examples": "tests",
        "//tools/cli:compute_test": "tests",
        "//tools/package:licenses/cmocka.txt": "share/licenses/zkpoly",
        "//tools/package:run_tests.sh": ".",
        "@cmocka//:shared": "lib/zkpoly",
    },
    root = "zkpoly",
)
