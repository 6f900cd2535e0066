"""Reads the address, geometry and current stream of each framework's arrays."""

import sys
from collections.abc import Callable
from ctypes import addressof, c_char
from functools import cache
from typing import Any, NamedTuple

import numpy

from ._library import HOST

# Shape, strides in the framework's own unit, dtype and device: all that a plan depends on, cheap to get and to hash.
Geometry = tuple[tuple[int, ...], tuple[int, ...], Any, int]


class Framework(NamedTuple):
    geometry: Callable[[Any], Geometry]
    address: Callable[[Any], int]
    output_address: Callable[[Any], int]
    empty_like: Callable[[Any, tuple[int, ...]], Any]
    current_stream: Callable[[int], int]


def _numpy_address(array: Any) -> int:
    # Several times quicker than array.ctypes, but only for writable, dense, non-empty arrays.
    try:
        return addressof(c_char.from_buffer(array))
    except (TypeError, ValueError):
        return int(array.ctypes.data)


def _numpy_output_address(array: Any) -> int:
    if not array.flags.writeable:
        raise ValueError("out is read-only")
    return _numpy_address(array)


_NUMPY = Framework(
    geometry=lambda array: (array.shape, array.strides, array.dtype, HOST),
    address=_numpy_address,
    output_address=_numpy_output_address,
    empty_like=lambda array, shape: numpy.empty(shape, array.dtype),
    current_stream=lambda device: 0,
)


def _cupy() -> Framework:
    import cupy

    def address(array: Any) -> int:
        return int(array.data.ptr)

    def empty_like(array: Any, shape: tuple[int, ...]) -> Any:
        with array.device:
            return cupy.ndarray(shape, array.dtype)

    return Framework(
        geometry=lambda array: (array.shape, array.strides, array.dtype, array.data.device_id),
        address=address,
        output_address=address,
        empty_like=empty_like,
        current_stream=lambda device: cupy.cuda.get_current_stream(device).ptr,
    )


def _torch() -> Framework:
    import torch

    def geometry(tensor: Any) -> Geometry:
        if not (tensor.is_cuda or tensor.is_cpu):
            raise ValueError(f"a tensor is on {tensor.device}, not on the CPU or a CUDA device")
        return tensor.shape, tensor.stride(), tensor.dtype, tensor.get_device()

    return Framework(
        geometry=geometry,
        address=torch.Tensor.data_ptr,
        output_address=torch.Tensor.data_ptr,
        empty_like=torch.Tensor.new_empty,
        # What PyTorch's own generated kernels call; torch.cuda.current_stream builds a Python object each time.
        current_stream=lambda device: torch._C._cuda_getCurrentRawStream(device),
    )


@cache
def framework_of(kind: type) -> Framework:
    if issubclass(kind, numpy.ndarray):
        return _NUMPY
    if "cupy" in sys.modules and issubclass(kind, sys.modules["cupy"].ndarray):
        return _cupy()
    if "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor):
        return _torch()
    raise TypeError(f"expected a NumPy, CuPy or PyTorch array, not {kind.__name__}")


def byte_strides(geometry: Geometry) -> tuple[int, ...]:
    _, strides, dtype, _ = geometry
    return strides if isinstance(dtype, numpy.dtype) else tuple(stride * dtype.itemsize for stride in strides)
