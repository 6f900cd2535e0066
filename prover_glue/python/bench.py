"""Prints the time of a whole call on two elements, which bounds what the package adds, for each installed framework."""

import timeit
from importlib.util import find_spec

import zkpoly

field = zkpoly.Field("babybear")
arrays = {"numpy": field.array([1, 2])}
if find_spec("torch"):
    import torch

    arrays["torch cpu"] = torch.from_numpy(arrays["numpy"])
    if torch.cuda.is_available():
        arrays["torch cuda"] = arrays["torch cpu"].cuda()
if find_spec("cupy"):
    import cupy

    arrays["cupy"] = cupy.asarray(arrays["numpy"])

print("array,call,microseconds")
for name, data in arrays.items():
    for call in ("ntt(data, out=data)", "ntt(data)", "ntt(data, shift=31)"):
        seconds = min(timeit.repeat(f"field.{call}", number=200, repeat=25, globals={"field": field, "data": data}))
        print(f'{name},"{call}",{seconds / 200 * 1e6:.2f}')
