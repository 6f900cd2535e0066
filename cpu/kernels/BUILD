load("//tools/bazel:c.bzl", "c_library")

_ARITHMETIC = {
    "field31": ("field31.h", None),
    "goldilocks": ("goldilocks.h", None),
    "limbs256": ("limbs.h", 4),
    "limbs384": ("limbs.h", 6),
    "scalar64": ("scalar.h", 1),
    "scalar256": ("scalar.h", 4),
    "scalar384": ("scalar.h", 6),
}

# Each level's compiler flags and arithmetic. levels.c must list the same.
_LEVELS = {
    "portable": ("", "field31 scalar64 scalar256 scalar384"),
    "avx2": ("-mavx2 -mtune=haswell", "field31 goldilocks limbs256 limbs384"),
    "avx512": ("-mavx512f", "field31 goldilocks limbs256 limbs384"),
    "ifma": ("-mavx512f -mavx512ifma", "goldilocks limbs256 limbs384"),
}

_VARIANTS = [(level, name) for level in _LEVELS for name in _LEVELS[level][1].split(" ")]

c_library(
    name = "interface",
    hdrs = ["kernels.h"],
    deps = ["//fields"],
)

[c_library(
    name = "%s_%s" % (name, level),
    srcs = ["kernels.c"],
    copts = [flag for flag in _LEVELS[level][0].split(" ") if flag],
    local_defines = [
        "LEVEL_" + level.upper(),
        "KERNELS=%s_%s" % (name, level),
        "ARITHMETIC=\\\"cpu/kernels/%s\\\"" % _ARITHMETIC[name][0],
    ] + (["WORDS=%d" % _ARITHMETIC[name][1]] if _ARITHMETIC[name][1] else []),
    target_compatible_with = [] if level == "portable" else ["@platforms//cpu:x86_64"],
    textual_hdrs = glob(["*.h"]),
    deps = [
        ":interface",
        "//support",
    ],
) for level, name in _VARIANTS]

c_library(
    name = "kernels",
    srcs = ["levels.c"],
    hdrs = [
        "kernels.h",
        "levels.h",
    ],
    visibility = ["//cpu:__pkg__"],
    deps = ["//fields"] + select({
        "@platforms//cpu:x86_64": ["%s_%s" % (name, level) for level, name in _VARIANTS],
        "//conditions:default": ["%s_%s" % (name, level) for level, name in _VARIANTS if level == "portable"],
    }),
)
