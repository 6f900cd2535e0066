"""Tests a Go, Node or Python package with its own language's tools, which ./dev puts on PATH."""

load("@rules_shell//shell:sh_test.bzl", "sh_test")

# What the package managers need to reach their registries and caches.
_INHERITED = [
    "GOCACHE",
    "GOMODCACHE",
    "GOPROXY",
    "HOME",
    "HTTPS_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "NPM_CONFIG_REGISTRY",
    "PATH",
    "PIP_CERT",
    "PIP_INDEX_URL",
    "SSL_CERT_FILE",
]

def package_test(name, script, data):
    """Runs `script` from the root of a writable copy of `data`, with ZKPOLY_LIBRARY set.

    Args:
      name: the test's name.
      script: an executable file of this package.
      data: the package's files and its test data.
    """
    sh_test(
        name = name,
        timeout = "long",  # a first run downloads and compiles the framework
        srcs = ["//tools/bazel:run_in_copy"],
        args = ["$(rootpath //plugin:libzkpoly.so)", "$(rootpath %s)" % script],
        data = depset(data + [script, "//plugin:libzkpoly.so", "//plugin:zkpoly.h"]).to_list(),
        env_inherit = _INHERITED + ["ZKPOLY_BACKEND", "ZKPOLY_VERIFY"],
        # A sanitized library cannot be loaded into these languages' stock runtimes.
        tags = ["no-sandbox", "nosan", "requires-network"],
    )
