load("//tools/bazel:c.bzl", "c_library")
load(":families.bzl", "FAMILIES", "MODULES", "SAMPLE_MODULES", "c_list", "family_headers")
load(":fatbin.bzl", "kernel_image")

package(default_visibility = ["//gpu:__subpackages__"])

HEADERS = glob([
    "*.cuh",
    "*.h",
])

[config_setting(
    name = architectures,
    define_values = {"cuda_architectures": architectures},
) for architectures in [
    "release",
    "sm90",
]]

# The .h files are C, and hold the arguments that the host shares with the kernels.
c_library(
    name = "headers",
    textual_hdrs = HEADERS + ["modules.h"],
)

genrule(
    name = "module_list",
    outs = ["modules.h"],
    cmd = "printf '%%s\\n' '%s' '%s' > $@" % (
        c_list("KERNEL_MODULES", MODULES),
        c_list("SAMPLE_MODULES", SAMPLE_MODULES),
    ),
)

filegroup(
    name = "sources",
    srcs = HEADERS + ["module.cu"],
)

exports_files(["embed.S"])

[c_library(
    name = family + "_headers",
    textual_hdrs = family_headers(family),
) for family in FAMILIES]

[kernel_image(
    name = "kernel_image_" + module.name,
    hdrs = family_headers(module.family),
    defines = module.defines,
    needs_hopper_ptx = module.needs_hopper_ptx,
) for module in MODULES]

c_library(
    name = "images",
    deps = ["kernel_image_" + module.name for module in MODULES],
)
