"""Finds the CUDA toolkit and the libraries on the host."""

_CUDA_BUILD = """
load("@rules_cc//cc:cc_library.bzl", "cc_library")
package(default_visibility = ["//visibility:public"])
exports_files(["nvcc", "version.txt"])
cc_library(name = "headers", hdrs = glob(["include/*.h", "include/crt/*"]), includes = ["include"])
"""

def _first(paths):
    found = [p for p in paths if p.exists]
    return found[0] if found else None

def _cuda_toolkit_impl(ctx):
    home = ctx.getenv("CUDA_HOME")
    nvcc = ctx.path(home + "/bin/nvcc") if home else ctx.which("nvcc")
    if not nvcc or not nvcc.exists:
        fail("nvcc not found: activate the environment, or set CUDA_HOME to a CUDA toolkit")
    nvcc = nvcc.realpath
    root = nvcc.dirname.dirname
    bases = [root.get_child("targets", "x86_64-linux"), root]
    header = _first([b.get_child("include", "cuda.h") for b in bases])
    if not header:
        fail("%s has no cuda.h (conda-forge package cuda-cudart-dev)" % root)
    if not header.dirname.get_child("nvrtc.h").exists:
        fail("%s has no nvrtc.h (conda-forge package cuda-nvrtc-dev)" % root)
    ctx.symlink(header.dirname, "include")

    # A wrapper, not a symlink: nvcc looks for nvcc.profile beside the path it was run by.
    gxx = ctx.which(ctx.getenv("CUDAHOSTCXX", "g++"))
    if not gxx:
        fail("nvcc needs g++, even for device-only code")
    ctx.file("nvcc", "#!/bin/sh\nexec '%s' -ccbin '%s' \"$@\"\n" % (nvcc, gxx))
    libraries = [base.get_child(folder, "libnvrtc.so") for base in bases for folder in ["lib", "lib64"]]
    ctx.file("nvrtc.bzl", "NVRTC_PATH = %r\n" % str(_first(libraries)))
    ctx.file("version.txt", ctx.execute([nvcc, "--version"]).stdout)
    ctx.file("BUILD", _CUDA_BUILD)

cuda_toolkit = repository_rule(_cuda_toolkit_impl, environ = ["PATH"], local = True)

_LIB_BUILD = """
load("@rules_cc//cc:cc_library.bzl", "cc_library")
cc_library(
    name = "{name}",
    srcs = ["{lib}"],
    hdrs = glob(["include/**/*.h"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
filegroup(name = "shared", srcs = ["{lib}"], visibility = ["//visibility:public"])
"""

def _soname(ctx, library):
    words = ctx.execute(["objdump", "-p", library]).stdout.partition("SONAME")[2]
    if not words:
        fail("objdump finds no SONAME in %s" % library)
    return words.partition("\n")[0].strip()

def _host_library_impl(ctx):
    name = ctx.attr.header.removesuffix(".h")
    for prefix in [ctx.getenv("CONDA_PREFIX"), "/usr/local", "/usr"]:
        if not prefix:
            continue
        dirs = ["", "/x86_64-linux-gnu"]
        header = _first([ctx.path("%s/include%s/%s" % (prefix, d, ctx.attr.header)) for d in dirs])
        lib = _first([ctx.path("%s/lib%s/lib%s.so" % (prefix, d, name)) for d in dirs])
        if not header or not lib:
            continue
        ctx.symlink(header, "include/" + ctx.attr.header)
        if header.dirname.get_child(name).exists:
            ctx.symlink(header.dirname.get_child(name), "include/" + name)

        # A shared library must appear under its SONAME, or the loader will not find it.
        file = _soname(ctx, lib)
        ctx.symlink(lib.realpath, file)
        ctx.file("BUILD", _LIB_BUILD.format(name = name, lib = file))
        return
    fail("lib%s not found: install lib%s-dev or activate the environment" % (name, name))

host_library = repository_rule(_host_library_impl, attrs = {"header": attr.string()}, local = True)
