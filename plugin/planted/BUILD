load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//gpu/stand_in:stand_in.bzl", "STAND_IN_DATA", "STAND_IN_ENV")
load("//tools/bazel:c.bzl", "c_binary")

package(default_testonly = True)

c_binary(
    name = "libfaulty.so",
    srcs = ["faulty_jobs.c"],
    linkopts = ["-Wl,--wrap=cpu_open,--wrap=gpu_open"],
    linkshared = True,
    deps = [
        "//plugin:core",
        "//plugin:entry",
    ],
)

sh_test(
    name = "planted_test",
    srcs = ["planted_test.sh"],
    data = STAND_IN_DATA + [
        "libfaulty.so",
        "//plugin/conformance",
    ],
    env = STAND_IN_ENV,
    tags = ["nosan"],
)
