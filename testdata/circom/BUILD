filegroup(
    name = "circom",
    testonly = True,
    srcs = glob([
        "*.wtns",
        "*.zkey",
    ]),
    visibility = ["//prover_glue/node:__pkg__"],
)
