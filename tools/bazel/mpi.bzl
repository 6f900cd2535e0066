"""Finds MPICH, if it is installed. Without it, wildcards such as //... leave out the targets that need it."""

_BUILD = """
load("@rules_cc//cc:cc_library.bzl", "cc_library")
cc_library(
    name = "mpi",
    hdrs = glob(["include/*.h"], allow_empty = True),
    includes = ["include"],
    linkopts = {linkopts},
    visibility = ["//visibility:public"],
)
"""

def _mpi_library_impl(ctx):
    prefix = ctx.getenv("MPI_HOME") or ctx.getenv("CONDA_PREFIX", "/usr/local")
    found = ctx.path(prefix + "/include/mpi.h").exists
    if found:
        for header in ctx.path(prefix + "/include").readdir():
            if header.basename.startswith("mpi") and header.basename.endswith(".h"):
                ctx.symlink(header, "include/" + header.basename)
    else:
        ctx.file("include/mpi.h", '#error "MPICH not found: activate the environment, or set MPI_HOME"\n')

    # Linked where it lies, because it finds its own dependencies beside itself.
    ctx.file("BUILD", _BUILD.format(linkopts = ["-L%s/lib" % prefix, "-Wl,-rpath,%s/lib" % prefix, "-lmpi"]))
    ctx.file("defs.bzl", "MPIEXEC = %r\nMPI_TAGS = %r\n" % (prefix + "/bin/mpiexec", [] if found else ["manual"]))

mpi_library = repository_rule(_mpi_library_impl, local = True)
