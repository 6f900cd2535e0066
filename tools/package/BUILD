load("@rules_shell//shell:sh_test.bzl", "sh_test")

package(default_visibility = ["//:__pkg__"])

exports_files([
    "install.sh",
    "licenses/cmocka.txt",
    "run_tests.sh",
    "zkpoly.pc",
])

filegroup(
    name = "cmake_files",
    srcs = glob(["*.cmake"]),
)

filegroup(
    name = "notices",
    srcs = glob(
        ["licenses/*"],
        exclude = ["licenses/cmocka.txt"],
    ),
)

sh_test(
    name = "install_test",
    srcs = ["install_test.sh"],
    data = [
        "install.sh",
        "//:dist",
        "//prover_glue/c:ntt_example.c",
    ],
    env = {"ZKPOLY_ARCHIVE": "$(rootpath //:dist)"},
    env_inherit = ["PATH"],
    tags = ["nosan"],
)

sh_test(
    name = "bundle_test",
    srcs = ["bundle_test.sh"],
    data = ["//:gpu_bundle"],
    tags = ["nosan"],
)

sh_test(
    name = "images_test",
    srcs = ["images_test.sh"],
    args = select({
        "//gpu/kernels:release": ["ptx sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120"],
        "//gpu/kernels:sm90": ["no-ptx sm_90"],
        "//conditions:default": ["ptx sm_80 sm_90"],
    }),
    data = ["//plugin:libzkpoly.so"],
    env_inherit = ["PATH"],
    tags = ["nosan"],
)
