load("//tools/bazel:package_test.bzl", "package_test")

package_test(
    name = "python_test",
    data = glob(
        ["**"],
        exclude = ["**/__pycache__/**"],
    ),
    script = "run-tests",
)
