load("//tools/bazel:package_test.bzl", "package_test")

package_test(
    name = "go_test",
    data = glob(["**"]),
    script = "run-tests",
)
