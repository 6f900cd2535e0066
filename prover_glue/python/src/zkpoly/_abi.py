"""The parts of zkpoly.h that this package uses. A test compiles every offset and constant against the header."""

from ctypes import CFUNCTYPE, Structure, c_char, c_char_p, c_int32, c_uint8, c_uint32, c_uint64, c_void_p, sizeof
from typing import Any

API_VERSION = 1
MAX_ELEMENT_BYTES = 96
BACKEND_AUTO, BACKEND_CPU, BACKEND_CUDA = 0, 1, 2
CONTEXT_ENVIRONMENT = 2
FORM_PLAIN, FORM_MONTGOMERY = 0, 1
SPACE_HOST, SPACE_DEVICE = 0, 2
OP_NTT, OP_INTT, OP_EXTEND, OP_EVALUATE = 1, 2, 3, 4
PLAN_FROM_VALUES, PLAN_CIRCLE = 1, 8
LAYOUT_CONTIGUOUS, LAYOUT_INTERLEAVED = 0, 1
ORDER_NATURAL, ORDER_REVERSED = 0, 1


def count(name: str, value: int) -> int:
    """Refuses what ctypes would silently wrap."""
    if not 0 < value < 2**64:
        raise ValueError(f"{name} is {value}, but must be from 1 to 2^64 - 1")
    return value


class Descriptor(Structure):
    """A struct whose first member is its own size."""

    def __init__(self, **members: Any) -> None:
        super().__init__(size=sizeof(self), **members)


class Error(Structure):
    _fields_ = (("message", c_char * 512),)


class Scalar(Structure):
    _fields_ = (("data", c_char_p), ("bytes", c_uint64))


class ContextDesc(Descriptor):
    _fields_ = (
        ("size", c_uint32),
        ("flags", c_uint32),
        ("backend", c_uint32),
        ("threads", c_uint32),
        ("devices", c_void_p),
        ("device_count", c_uint64),
        ("memory_budget", c_uint64),
    )


class ContextInfo(Descriptor):
    _fields_ = (
        ("size", c_uint32),
        ("backend", c_uint32),
        ("threads", c_uint32),
        ("device", c_int32),
        ("table_bytes", c_uint64),
        ("cpu_executions", c_uint64),
        ("cuda_executions", c_uint64),
        ("description", c_char * 128),
        ("reason", c_char * 512),
        ("peak_staging_bytes", c_uint64),
    )


class FieldDesc(Descriptor):
    _fields_ = (
        ("size", c_uint32),
        ("form", c_uint32),
        ("name", c_char_p),
        ("modulus", Scalar),
        ("degree", c_uint64),
        ("polynomial", Scalar),
        ("table", Scalar),
    )


class FieldInfo(Descriptor):
    _fields_ = (
        ("size", c_uint32),
        ("form", c_uint32),
        ("bits", c_uint32),
        ("element_bytes", c_uint32),
        ("two_adicity", c_uint32),
        ("degree", c_uint32),
        ("name", c_char * 32),
        ("modulus", c_uint8 * MAX_ELEMENT_BYTES),
        ("one", c_uint8 * MAX_ELEMENT_BYTES),
        ("generator", c_uint8 * MAX_ELEMENT_BYTES),
    )


class Buffer(Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_uint64), ("space", c_uint32), ("reserved", c_uint32))


class View(Structure):
    _fields_ = (("layout", c_uint32), ("order", c_uint32), ("stride", c_uint64))


class PlanDesc(Descriptor):
    _fields_ = (
        ("size", c_uint32),
        ("operation", c_uint32),
        ("field", c_void_p),
        ("flags", c_uint64),
        ("length", c_uint64),
        ("batch", c_uint64),
        ("input", View),
        ("output", View),
        ("coefficients", View),
        ("root", Scalar),
        ("input_length", c_uint64),
        ("blowup", c_uint64),
        ("point_count", c_uint64),
        ("pairs", c_void_p),
        ("pair_count", c_uint64),
        ("input_start", Scalar),
        ("output_start", Scalar),
    )


class ExecuteArgs(Descriptor):
    _fields_ = (
        ("size", c_uint32),
        ("flags", c_uint32),
        ("stream", c_void_p),
        *((name, Buffer) for name in ("input", "output", "workspace", "second", "third", "coefficients", "points")),
        ("openings", Buffer),
        *((name, Scalar) for name in ("shift", "factor", "point", "challenge")),
    )


def _fallible(*arguments: Any) -> Any:
    return CFUNCTYPE(c_int32, *arguments, c_void_p)


def _unused(*names: str) -> list[tuple[str, Any]]:
    return [(name, c_void_p) for name in names]


_Destroy = CFUNCTYPE(None, c_void_p)


class Api(Structure):
    """The table, up to the last function called here."""

    _fields_ = (
        ("size", c_uint32),
        ("version", c_uint32),
        ("release", c_char_p),
        ("status_name", CFUNCTYPE(c_char_p, c_int32)),
        *_unused("device_count", "device_info"),
        ("context_create", _fallible(c_void_p, c_void_p)),
        ("context_info", _fallible(c_void_p, c_void_p)),
        *_unused("context_trim", "context_destroy", "field_name"),
        ("field_create", _fallible(c_void_p, c_void_p)),
        ("field_info", _fallible(c_void_p, c_void_p)),
        ("field_root", _fallible(c_void_p, c_uint64, c_void_p, c_uint64)),
        ("field_destroy", _Destroy),
        *_unused("stream_create"),
        ("stream_wrap", _fallible(c_void_p, c_void_p, c_void_p)),
        *_unused("stream_synchronize", "stream_wait"),
        ("stream_destroy", _Destroy),
        *_unused("event_create", "event_record", "event_synchronize", "event_elapsed", "event_destroy"),
        *_unused("memory_allocate", "memory_copy", "memory_free"),
        ("plan_create", _fallible(c_void_p, c_void_p, c_void_p)),
        *_unused("plan_info"),
        ("plan_destroy", _Destroy),
        ("execute", _fallible(c_void_p, c_void_p)),
    )
