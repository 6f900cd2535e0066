load("@rules_cc//cc:cc_library.bzl", "cc_library")
load("//gpu/kernels:families.bzl", "MODULES", "SAMPLE_MODULES")
load("//tools/bazel:c.bzl", "c_binary", "c_library")

package(default_testonly = True)

# Sanitizers cannot follow a change of stack, so the scheduler goes without them. Kernels keep all but the thread
# sanitizer, to which the fibers are one thread anyway.
c_library(
    name = "grid",
    srcs = ["grid.c"],
    hdrs = [
        "grid.h",
        "thread.h",
    ],
    copts = ["-fno-sanitize=all"],
)

[cc_library(
    name = "kernels_" + module.name,
    srcs = ["kernels.cc"],
    copts = [
        "-std=c++17",
        "-O1",
        "-fno-exceptions",
        "-fno-sanitize=thread",
        "-fno-strict-aliasing",
        "-fvisibility=hidden",
        "-Wno-unknown-pragmas",
    ],
    local_defines = module.defines,
    deps = [
        ":grid",
        "//gpu/kernels:%s_headers" % module.family,
        "//support",
    ],
    alwayslink = True,
) for module in MODULES + SAMPLE_MODULES]

[c_binary(
    name = name,
    srcs = [
        "contexts.c",
        "execution.c",
        "memory.c",
        "stand_in.h",
        "state.h",
    ],
    linkopts = ["-Wl,-soname,libcuda.so.1"],
    linkshared = True,
    visibility = ["//:__subpackages__"],
    deps = [
        ":grid",
        "//gpu:driver_header",
        "//gpu/kernels:headers",
        "//support",
    ] + ["kernels_" + module.name for module in modules],
) for name, modules in [
    ("libcuda.so.1", MODULES),
    (
        "sample_widths/libcuda.so.1",
        MODULES + SAMPLE_MODULES,
    ),
]]

c_binary(
    name = "libnvrtc.so",
    srcs = ["nvrtc.c"],
    linkshared = True,
    visibility = ["//:__subpackages__"],
    deps = ["@cuda//:headers"],
)

c_library(
    name = "stand_in",
    srcs = ["libcuda.so.1"],
    hdrs = ["stand_in.h"],
    visibility = ["//:__subpackages__"],
)
