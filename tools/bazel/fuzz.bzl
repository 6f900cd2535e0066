"""Tests that libFuzzer drives."""

load(":c.bzl", "c_library", "c_test")

def fuzz_test(name, runs, args = [], data = [], env = {}, **kwargs):
    """Tries `runs` inputs under --config=asan. Other configurations only compile it."""
    c_library(name = name + "_body", testonly = True, alwayslink = True, **kwargs)
    c_test(
        name = name,
        args = ["-seed=1", "-runs=%d" % runs, "-len_control=0", "-max_len=400", "-timeout=60", "-verbosity=0"] + args,
        data = data,
        # A large allocation fails as it would under a memory cap.
        env = env | {"ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=64"},
        linkopts = ["-fsanitize=fuzzer"],
        target_compatible_with = select({
            Label(":fuzzing"): [],
            "//conditions:default": ["@platforms//os:none"],
        }),
        deps = [name + "_body"],
    )
