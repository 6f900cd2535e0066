load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//tools/bazel:fuzz.bzl", "fuzz_test")

SEEDS = glob(["seeds/*"])

fuzz_test(
    name = "command_fuzz",
    srcs = ["command_fuzz.c"],
    args = ["-seed_inputs=" + ",".join(["tools/fuzz/" + seed for seed in SEEDS])],
    data = SEEDS,
    runs = 10000,
    deps = [
        "//plugin:entry",
        "//tools/cli",
    ],
)

sh_test(
    name = "limits_test",
    srcs = ["limits_test.sh"],
    data = ["//:zkpoly"],
    tags = ["nosan"],
)
