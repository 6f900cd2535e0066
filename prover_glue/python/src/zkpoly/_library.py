"""Opens the library and owns its objects: one context for host arrays, and one for each CUDA device."""

import ctypes
import os
import threading
import weakref
from ctypes import byref, c_void_p
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from . import _abi

HOST = -1
_INSTALL = (
    "Install it with `./dev bazel run //:install -- PREFIX` in a zkpoly checkout, then set "
    "ZKPOLY_LIBRARY=PREFIX/lib/libzkpoly.so or add PREFIX/lib to LD_LIBRARY_PATH"
)


class Error(Exception):
    """A call that the library refused or failed. `status` is the name of its zkpoly_status."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return ": ".join(self.args)


@cache
def api() -> _abi.Api:
    path = os.environ.get("ZKPOLY_LIBRARY") or "libzkpoly.so"
    try:
        get_api = ctypes.CDLL(path).zkpoly_get_api
    except (OSError, AttributeError) as cause:
        raise OSError(f"cannot load the zkpoly library: {cause}. {_INSTALL}") from None
    get_api.restype = c_void_p
    address = get_api(_abi.API_VERSION)
    if not address:
        raise OSError(f"{path} is older than API version {_abi.API_VERSION}. {_INSTALL}")
    return _abi.Api.from_address(address)


def failure(status: int, error: _abi.Error) -> Error:
    return Error(api().status_name(status).decode(), error.message.decode(errors="replace"))


def call(function: Any, *arguments: Any) -> None:
    error = _abi.Error()
    if status := function(*arguments, byref(error)):
        raise failure(status, error)


class Handle:
    """An object of the library's, destroyed with its last reference."""

    def __init__(self, create: Any, destroy: Any, *arguments: Any) -> None:
        self.pointer = c_void_p()
        call(create, *arguments, byref(self.pointer))
        # At exit a daemon thread may still be using the object, and CUDA may be gone.
        weakref.finalize(self, destroy, self.pointer).atexit = False


_contexts: dict[int, c_void_p] = {}
_contexts_lock = threading.Lock()


def context(device: int) -> c_void_p:
    with _contexts_lock:
        if device not in _contexts:
            desc = _abi.ContextDesc(flags=_abi.CONTEXT_ENVIRONMENT)
            number = ctypes.c_int32(device)
            if device != HOST:
                # Not AUTO: under ZKPOLY_BACKEND=cpu the CPU would be handed device pointers.
                desc.backend, desc.devices, desc.device_count = _abi.BACKEND_CUDA, ctypes.addressof(number), 1
            created = c_void_p()
            call(api().context_create, byref(desc), byref(created))
            _contexts[device] = created
        return _contexts[device]


@lru_cache(maxsize=256)
def wrapped_stream(device: int, cuda_stream: int) -> Handle:
    return Handle(api().stream_wrap, api().stream_destroy, context(device), cuda_stream)


@dataclass(frozen=True)
class Info:
    """Where work runs, and how many operations have run there."""

    backend: str
    description: str
    reason: str
    cpu_executions: int
    cuda_executions: int


def info(device: int | None = None) -> Info:
    """Describes the context that serves host arrays, or the one for the arrays on a CUDA device."""
    found = _abi.ContextInfo()
    call(api().context_info, context(HOST if device is None else device), byref(found))
    return Info(
        "cuda" if found.backend == _abi.BACKEND_CUDA else "cpu",
        found.description.decode(),
        found.reason.decode(),
        found.cpu_executions,
        found.cuda_executions,
    )
