load("//tools/bazel:package_test.bzl", "package_test")

package_test(
    name = "node_test",
    data = glob(
        ["**"],
        exclude = ["node_modules/**"],
    ) + ["//testdata/circom"],
    script = "run-tests",
)
