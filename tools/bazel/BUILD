exports_files(["run_in_copy"])
