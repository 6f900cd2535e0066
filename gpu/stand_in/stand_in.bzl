"""Give a test `data = STAND_IN_DATA, env = STAND_IN_ENV`, and the plugin finds the stand-in as its CUDA driver."""

STAND_IN_DATA = ["//gpu/stand_in:libcuda.so.1"]

# Relative to the runfiles, where a test starts.
STAND_IN_ENV = {"LD_LIBRARY_PATH": "gpu/stand_in"}
