"""Packs files into a reproducible .tar.gz."""

_SCRIPT = """
set -eu
out=$1 stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT
shift
while [ $# -gt 0 ]; do
  case $(head -c 4 "$1" | tr -d '\\0') in ?ELF | '#!'*) mode=755 ;; *) mode=644 ;; esac
  install -D -m $mode "$1" "$stage/$2"
  shift 2
done
tar -C "$stage" --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner -cf "$out.tar" $(ls "$stage")
gzip -n <"$out.tar" >"$out"
rm "$out.tar"
"""

def _archive_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".tar.gz")
    args = ctx.actions.args().add(out)
    for target, folder in ctx.attr.files.items():
        for file in target.files.to_list():
            args.add(file).add("%s/%s/%s" % (ctx.attr.root, folder, file.basename))
    ctx.actions.run_shell(
        command = _SCRIPT,
        arguments = [args],
        inputs = ctx.files.files,
        outputs = [out],
        use_default_shell_env = True,
        mnemonic = "Archive",
    )
    return [DefaultInfo(files = depset([out]))]

archive = rule(_archive_impl, attrs = {
    "files": attr.label_keyed_string_dict(allow_files = True, doc = "The folder under `root` for each target's files."),
    "root": attr.string(mandatory = True, doc = "The one folder at the top of the archive."),
})

INSTALLED_FILES = {
    "//:LICENSE": "share/licenses/zkpoly",
    "//:zkpoly": "bin",
    "//plugin:libzkpoly.so": "lib",
    "//plugin:zkpoly.h": "include",
    "//prover_glue/c:zkpoly_loader.h": "include",
    "//tools/package:cmake_files": "lib/cmake/zkpoly",
    "//tools/package:notices": "share/licenses/zkpoly",
    "//tools/package:zkpoly.pc": "lib/pkgconfig",
    "@gmp//:shared": "lib/zkpoly",
    "@sodium//:shared": "lib/zkpoly",
}
