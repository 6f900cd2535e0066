load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//gpu/stand_in:stand_in.bzl", "STAND_IN_DATA", "STAND_IN_ENV")

DATA = glob(
    ["**"],
    exclude = [
        "bench/src/**",
        "target/**",
    ],
) + ["//plugin:libzkpoly.so"]

LIBRARY = {"ZKPOLY_LIBRARY": "$(rootpath //plugin:libzkpoly.so)"}

INHERITED = [
    "CARGO_HOME",
    "CARGO_TARGET_DIR",
    "HOME",
    "PATH",
    "XDG_CACHE_HOME",
]

# Cargo fetches the frameworks and keeps its own cache.
TAGS = [
    "local",
    "nosan",
    "requires-network",
]

# Every test selects the same crates, so that Cargo builds each dependency once.
CARGO_TEST = [
    "test",
    "--locked",
    "--workspace",
    "--exclude=zkpoly-bench",
]

[
    sh_test(
        name = name + "_test",
        timeout = "long",
        srcs = ["cargo"],
        args = CARGO_TEST + targets,
        data = DATA,
        env = LIBRARY,
        env_inherit = INHERITED + ["ZKPOLY_BACKEND"],
        tags = TAGS,
    )
    for name, targets in {
        "arkworks": ["--test=arkworks"],
        "plonky3": ["--test=plonky3"],
        "zkpoly": [
            "--lib",
            "--test=operations",
        ],
    }.items()
]

[
    sh_test(
        name = name + "_test",
        timeout = "long",
        srcs = ["cargo"],
        args = CARGO_TEST + selection,
        data = DATA + STAND_IN_DATA,
        env = LIBRARY | STAND_IN_ENV | {"ZKPOLY_BACKEND": "cuda"} | settings,
        env_inherit = INHERITED,
        tags = TAGS,
    )
    for name, selection, settings in [
        (
            "stand_in",
            ["--tests"],
            {"ZKPOLY_VERIFY": "1"},
        ),
        (
            "full_device",
            [
                "--test=plonky3",
                "--",
                "--ignored",
            ],
            {"ZKPOLY_STAND_IN_MEMORY_MB": "1"},
        ),
    ]
]

sh_test(
    name = "install_test",
    timeout = "long",
    srcs = ["install_test.sh"],
    data = DATA,
    env = LIBRARY,
    env_inherit = INHERITED,
    tags = TAGS,
)
