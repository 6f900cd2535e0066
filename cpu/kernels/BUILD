load("//tools/bazel:c.bzl", "c_library")

_WIDE_BITS = [
    128,
    256,
    384,
    768,
]

_LIMBS = {"limbs%d" % bits: (
    "limbs.h",
    bits // 64,
) for bits in _WIDE_BITS}

_SCALARS = {"scalar%d" % bits: (
    "scalar.h",
    bits // 64,
) for bits in [64] + _WIDE_BITS}

_ARITHMETIC = _LIMBS | _SCALARS | {
    "field31": ("field31.h", None),
    "goldilocks": ("goldilocks.h", None),
}

_ONE_LANE = [
    "field31",
    "goldilocks",
]

# Each level's compiler flags and arithmetic. levels.c must list the same.
_LEVELS = {
    "portable": (
        "",
        ["field31"] + _SCALARS.keys(),
    ),
    "avx2": (
        "-mavx2 -mtune=haswell",
        _ONE_LANE + _LIMBS.keys(),
    ),
    "avx512": (
        "-mavx512f",
        _ONE_LANE + _LIMBS.keys(),
    ),
    "ifma": (
        "-mavx512f -mavx512ifma",
        ["goldilocks"] + _LIMBS.keys(),
    ),
}

_VARIANTS = [(level, name) for level in _LEVELS for name in _LEVELS[level][1]]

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
