load("//tools/bazel:c.bzl", "c_library")
load(":fatbin.bzl", "WIDTHS", "kernel_image")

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
    textual_hdrs = HEADERS,
)

[kernel_image(
    name = "kernel_image_" + width,
    hdrs = HEADERS,
    width = width,
) for width in WIDTHS]

c_library(
    name = "images",
    deps = ["kernel_image_" + width for width in WIDTHS],
)
