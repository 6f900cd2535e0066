exports_files(["run_in_copy"])

config_setting(
    name = "fuzzing",
    define_values = {"fuzzing": "true"},
    visibility = ["//:__subpackages__"],
)
