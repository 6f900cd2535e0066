"""Turns the geometry of a call's arrays into a cached plan."""

import math
from ctypes import byref
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _abi
from ._arrays import Geometry, byte_strides
from ._library import HOST, Handle, api, context

if TYPE_CHECKING:
    from ._field import Field, Root

_ORDERS = {"n": _abi.ORDER_NATURAL, "r": _abi.ORDER_REVERSED}


@dataclass(frozen=True, slots=True)
class Plan:
    handle: Handle
    execute: Any
    device: int
    output_shape: tuple[int, ...]
    arguments: _abi.ExecuteArgs  # all but the addresses, the stream and the shift


class _Elements(NamedTuple):
    """An array's axes without those inside an element, and their strides in elements."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    element_bytes: int

    def buffer(self, device: int) -> _abi.Buffer:
        last = sum((count - 1) * stride for count, stride in zip(self.shape, self.strides, strict=True))
        span = (last + 1) * self.element_bytes if all(self.shape) else 0
        return _abi.Buffer(bytes=span, space=_abi.SPACE_HOST if device == HOST else _abi.SPACE_DEVICE)


def _dense_strides(shape: tuple[int, ...], unit: int = 1) -> tuple[int, ...]:
    return tuple(unit * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _has_strides(shape: tuple[int, ...], strides: tuple[int, ...], wanted: tuple[int, ...]) -> bool:
    return all(count == 1 or stride == want for count, stride, want in zip(shape, strides, wanted, strict=True))


def _elements(name: str, field: "Field", geometry: Geometry, element_shape: tuple[int, ...], device: int) -> _Elements:
    shape, dtype, strides = tuple(geometry[0]), geometry[2], byte_strides(geometry)
    if str(dtype).removeprefix("torch.") != field.dtype.name:
        raise TypeError(f"{name} has dtype {dtype}, but this field's is {field.dtype.name}")
    if geometry[3] != device:
        raise ValueError(f"{name} is on device {geometry[3]}, but data is on device {device} (the host is {HOST})")
    rank = len(shape) - len(element_shape)
    if rank < 0 or shape[rank:] != element_shape:
        raise ValueError(f"{name} has shape {shape}, which must end with an element's, {element_shape}")
    size = field.dtype.itemsize * math.prod(element_shape)
    dense = _dense_strides(shape, field.dtype.itemsize)
    # The frameworks leave the stride of an axis that is never stepped along unspecified.
    strides = tuple(strides[axis] if count > 1 and all(shape) else dense[axis] for axis, count in enumerate(shape))
    if strides[rank:] != dense[rank:] or (all(shape) and any(step <= 0 or step % size for step in strides[:rank])):
        raise ValueError(f"{name} has byte strides {strides}, which must step forward by whole {size}-byte elements")
    return _Elements(shape[:rank], tuple(stride // size for stride in strides[:rank]), size)


def _dense(name: str, elements: _Elements) -> _Elements:
    if not _has_strides(elements.shape, elements.strides, _dense_strides(elements.shape)):
        raise ValueError(f"{name} must be C-contiguous, but its strides are {elements.strides} elements")
    return elements


def _view(name: str, elements: _Elements, axis: int, order: str) -> _abi.View:
    length, step = elements.shape[axis], elements.strides[axis]
    batch, gap = (elements.shape[1 - axis], elements.strides[1 - axis]) if len(elements.shape) == 2 else (1, 0)
    if step == 1 or length == 1 or not length * batch:
        return _abi.View(_abi.LAYOUT_CONTIGUOUS, _ORDERS[order], gap if batch > 1 and length else 0)
    if gap == 1 or batch == 1:
        return _abi.View(_abi.LAYOUT_INTERLEAVED, _ORDERS[order], step)
    raise ValueError(f"{name} has strides of {elements.strides} elements, but one of them must be 1")


@lru_cache(maxsize=256)
def plan_for(
    field: "Field",
    operation: int,
    data: Geometry,
    out: Geometry | None,
    points: Geometry | None,
    axis: int,
    order: str,
    root: "Root | None",
    blowup: int,
    from_values: bool,
) -> Plan:
    device = data[3]
    source = _elements("data", field, data, field.element_shape, device)
    rank = len(source.shape)
    if rank not in (1, 2):
        raise ValueError(f"data has {rank} axes of elements, but must have 1 or 2")
    if not -rank <= axis < rank:
        raise ValueError(f"axis is {axis}, but data has {rank} axes of elements")
    axis %= rank
    orders = ("n", "r") if operation == _abi.OP_EVALUATE else ("nn", "nr", "rn", "rr")
    if order not in orders:
        raise ValueError(f"order is {order!r}, but must be one of {', '.join(orders)}")

    before, length, after = source.shape[:axis], source.shape[axis], source.shape[axis + 1 :]
    desc = _abi.PlanDesc(
        operation=operation,
        field=field._handle.pointer,
        flags=(_abi.PLAN_FROM_VALUES if from_values else 0) | (_abi.PLAN_CIRCLE if field.circle else 0),
        length=length,
        batch=math.prod(before + after),
        input=_view("data", source, axis, order[0]),
    )
    arguments = _abi.ExecuteArgs(input=source.buffer(device))
    if root is not None:
        desc.root = field._scalar(root)
    shape, element_shape = source.shape, field.element_shape
    if operation == _abi.OP_EXTEND:
        desc.blowup = _abi.count("blowup", blowup)
        shape = (*before, length * blowup, *after)
    if points is not None:
        element_shape = field.point_shape
        point_shape = (2, *element_shape) if field.circle else element_shape
        where = _dense("points", _elements("points", field, points, point_shape, device))
        desc.point_count, arguments.points = math.prod(where.shape), where.buffer(device)
        shape = before + after + where.shape

    if out is None:
        result = _Elements(shape, _dense_strides(shape), field.dtype.itemsize * math.prod(element_shape))
    else:
        result = _elements("out", field, out, element_shape, device)
        if result.shape != shape:
            raise ValueError(f"out has shape {tuple(out[0])}, but the result's is {shape + element_shape}")
    if points is None:
        desc.output = _view("out", result, axis, order[1])
    else:
        _dense("out", result)
    arguments.output = result.buffer(device)
    handle = Handle(api().plan_create, api().plan_destroy, context(device), byref(desc))
    return Plan(handle, api().execute, device, shape + element_shape, arguments)
