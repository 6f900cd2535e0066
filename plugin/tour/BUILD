load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//gpu/stand_in:stand_in.bzl", "STAND_IN_DATA", "STAND_IN_ENV")
load("//tools/bazel:c.bzl", "c_binary")

package(default_testonly = True)

c_binary(
    name = "tour",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//:__pkg__"],
    deps = [
        "//gpu",
        "//plugin:core",
        "//plugin:entry",
        "//plugin/conformance:suite",
    ],
)

sh_test(
    name = "tour_test",
    srcs = ["tour"],
    data = STAND_IN_DATA,
    env = STAND_IN_ENV | {
        "ZKPOLY_STAND_IN_L2_KB": "51200",
        "ZKPOLY_STAND_IN_MULTIPROCESSORS": "132",
    },
)
