load("@cuda//:nvrtc.bzl", "NVRTC_PATH")
load("//gpu/kernels:fatbin.bzl", "embed")
load("//gpu/stand_in:stand_in.bzl", "SAMPLE_WIDTHS_DATA", "SAMPLE_WIDTHS_ENV")
load("//tools/bazel:c.bzl", "c_library", "c_test")

# Each file's name for #include, then its text, each ended by a zero byte. An empty name ends them all.
genrule(
    name = "pack_sources",
    srcs = glob(["include/*"]) + ["//gpu/kernels:sources"],
    outs = ["sources.bin"],
    cmd = """
for file in $(SRCS); do
  case $$file in
    */gpu/compiler/include/* | gpu/compiler/include/*) printf '%s\\0' "$${file##*/}" ;;
    *) printf 'gpu/kernels/%s\\0' "$${file##*/}" ;;
  esac
  cat "$$file"
  printf '\\0'
done > $@
printf '\\0' >> $@
""",
)

embed(
    name = "kernel_sources",
    file = "sources.bin",
    section = ".rodata",
)

c_library(
    name = "compiler",
    srcs = [
        "cache.c",
        "compiler.c",
        "nvrtc.c",
    ],
    hdrs = [
        "cache.h",
        "compiler.h",
        "nvrtc.h",
    ],
    linkopts = ["-ldl"],
    visibility = ["//gpu:__pkg__"],
    deps = [
        ":kernel_sources",
        "//gpu/kernels:headers",
        "//support",
        "@cuda//:headers",
        "@sodium",
    ],
)

c_test(
    name = "cache_test",
    size = "small",
    srcs = ["cache_test.c"],
    deps = [":compiler"],
)

c_test(
    name = "compiler_test",
    size = "medium",
    srcs = ["compiler_test.c"],
    env = {"ZKPOLY_NVRTC": NVRTC_PATH},
    # NVRTC keeps its memory until the process ends.
    tags = ["nosan"],
    deps = [":compiler"],
)

c_test(
    name = "widths_test",
    srcs = ["widths_test.c"],
    data = SAMPLE_WIDTHS_DATA,
    env = SAMPLE_WIDTHS_ENV,
    deps = ["//gpu/testing"],
)
