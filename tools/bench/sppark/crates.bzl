"""Fetches sppark's sources with Cargo, which checks them against Cargo.lock."""

_BUILD = """
package(default_visibility = ["//visibility:public"])
exports_files(["vendor/sppark/sppark/util/all_gpus.cpp", "vendor/blst/blst/src/blst_t.hpp"])
filegroup(name = "sources", srcs = glob(["vendor/sppark/sppark/**", "vendor/blst/blst/src/*.h*"]))
"""

def _sppark_crates_impl(ctx):
    for name in ["Cargo.toml", "Cargo.lock"]:
        ctx.file(name, ctx.read(Label(":" + name)))
    result = ctx.execute(["cargo", "vendor", "--locked", "vendor"])
    if result.return_code:
        fail("cargo could not fetch sppark: " + result.stderr)
    ctx.file("BUILD", _BUILD)

sppark_crates = repository_rule(_sppark_crates_impl)
