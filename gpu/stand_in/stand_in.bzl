"""Give a test `data = STAND_IN_DATA, env = STAND_IN_ENV`, and the plugin finds the stand-in as its CUDA driver."""

STAND_IN_DATA = ["//gpu/stand_in:libcuda.so.1"]

# Relative to the runfiles, where a test starts.
STAND_IN_ENV = {"LD_LIBRARY_PATH": "gpu/stand_in"}

# A driver that also has the kernels of families.bzl's SAMPLE_MODULES, and a compiler that only pretends to make them.
SAMPLE_WIDTHS_DATA = ["//gpu/stand_in:sample_widths/libcuda.so.1", "//gpu/stand_in:libnvrtc.so"]
SAMPLE_WIDTHS_ENV = {"LD_LIBRARY_PATH": "gpu/stand_in/sample_widths", "ZKPOLY_NVRTC": "gpu/stand_in/libnvrtc.so"}
