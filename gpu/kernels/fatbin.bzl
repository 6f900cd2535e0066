"""Compiles the kernels to one compressed fatbin for each module, and embeds it."""

load("@rules_cc//cc:cc_library.bzl", "cc_library")

def _by_build(default, sm90, release):
    return select({
        Label(":release"): release,
        Label(":sm90"): sm90,
        "//conditions:default": default,
    })

# All machine code from sm_80 up is assembled from one PTX, so that the slow front end runs once.
_TARGETS = _by_build(
    default = ["arch=compute_80,code=[sm_80,sm_90,compute_80]"],
    release = [
        "arch=compute_75,code=sm_75",
        "arch=compute_80,code=[sm_80,sm_86,sm_89,sm_90,sm_100,sm_120,compute_80]",
    ],
    sm90 = ["arch=compute_80,code=sm_90"],
)

# Early launches need instructions that the PTX of compute_80 lacks.
_TARGETS_WITH_HOPPER_PTX = _by_build(
    default = ["arch=compute_80,code=sm_80", "arch=compute_90,code=[sm_90,compute_90]"],
    release = [
        "arch=compute_75,code=sm_75",
        "arch=compute_80,code=[sm_80,sm_86,sm_89]",
        "arch=compute_90,code=[sm_90,sm_100,sm_120,compute_90]",
    ],
    sm90 = ["arch=compute_90,code=sm_90"],
)

ARCHITECTURE_DEFINES = _by_build(
    default = ["OLDEST_ARCHITECTURE=80"],
    release = ["OLDEST_ARCHITECTURE=75"],
    sm90 = ["OLDEST_ARCHITECTURE=90"],
)

def _fatbin_impl(ctx):
    arguments = ctx.actions.args()
    arguments.add_all(["-fatbin", "-std=c++17", "-O3", "-Xfatbin=-compress-all"])
    arguments.add_all(ctx.attr.defines, format_each = "-D%s")
    arguments.add_all(ctx.attr.targets, format_each = "-gencode=%s")
    arguments.add_all(["-I", ctx.label.workspace_root or ".", ctx.file.src, "-o", ctx.outputs.out])
    ctx.actions.run(
        executable = ctx.file._nvcc,
        arguments = [arguments],
        inputs = [ctx.file.src, ctx.file._version] + ctx.files.hdrs,
        outputs = [ctx.outputs.out],
        env = {"PATH": "/usr/bin:/bin"},
        mnemonic = "Nvcc",
        progress_message = "Compiling the CUDA kernels %{output}",
    )

_fatbin = rule(_fatbin_impl, attrs = {
    "defines": attr.string_list(),
    "hdrs": attr.label_list(allow_files = True),
    "out": attr.output(mandatory = True),
    "src": attr.label(allow_single_file = [".cu"]),
    "targets": attr.string_list(),
    "_nvcc": attr.label(default = "@cuda//:nvcc", allow_single_file = True),
    "_version": attr.label(default = "@cuda//:version.txt", allow_single_file = True),
})

def embed(name, file, section):
    """A C library that defines `name` as the bytes of a file."""
    cc_library(
        name = name,
        srcs = [Label(":embed.S")],
        additional_compiler_inputs = [file],
        copts = ["-DIMAGE_SYMBOL=" + name, "-DIMAGE_SECTION=" + section, "-DIMAGE_PATH='\"$(location %s)\"'" % file],
    )

def kernel_image(name, defines, hdrs, needs_hopper_ptx):
    """A C library that defines `name` as the bytes of one module's fatbin.

    Args:
      name: The library and its symbol.
      defines: The macros that choose the module.
      hdrs: What its kernels include.
      needs_hopper_ptx: Whether they use instructions that compute_80 lacks.
    """
    fatbin = name + ".fatbin"
    targets = _TARGETS_WITH_HOPPER_PTX if needs_hopper_ptx else _TARGETS
    _fatbin(name = name + "_nvcc", src = "module.cu", hdrs = hdrs, out = fatbin, targets = targets, defines = defines)
    embed(name, fatbin, ".nv_fatbin")  # where cuobjdump looks
