"""A prime field, and the operations on arrays of its elements."""

import operator
from collections.abc import Sequence
from ctypes import byref, create_string_buffer
from functools import lru_cache
from typing import Any, Literal, TypeVar

import numpy
from numpy.typing import NDArray

from . import _abi
from ._arrays import framework_of
from ._library import HOST, Handle, api, call, failure, wrapped_stream
from ._plans import plan_for

Array = TypeVar("Array")
Orders = Literal["nn", "nr", "rn", "rr"]
Root = int | tuple[int, int]


class Field:
    """A built-in field by name, or any odd prime by value. Keep it: plans are cached for each Field object.

    `montgomery` is the form of the elements in arrays; Python integers are always plain values. With a `degree`,
    `evaluate` takes and gives elements of the extension by x^degree + ... + polynomial[1] x + polynomial[0], which
    is Plonky3's by default.

    The name "mersenne31" selects the circle FFT: `root` is then the circle's generator (x, y), each point is an x and a
    y along one more axis, and there is no shift.
    """

    def __init__(
        self, field: str | int, *, montgomery: bool = False, degree: int = 1, polynomial: Sequence[int] = ()
    ) -> None:
        desc = _abi.FieldDesc(form=_abi.FORM_MONTGOMERY if montgomery else _abi.FORM_PLAIN)
        if isinstance(field, str):
            desc.name = field.encode()
        else:
            modulus = operator.index(field)
            if modulus < 3:
                raise ValueError(f"field is {modulus}, but must be a name or an odd prime")
            size = (modulus.bit_length() + 7) // 8
            desc.modulus = _abi.Scalar(modulus.to_bytes(size, "little"), size)
        self._handle = Handle(api().field_create, api().field_destroy, byref(desc))
        found = _abi.FieldInfo()
        call(api().field_info, self._handle.pointer, byref(found))

        self.circle: bool = isinstance(field, str) and found.name == b"mersenne31"
        self._bytes: int = found.element_bytes
        self._one = int.from_bytes(bytes(found.one)[: self._bytes], "little")
        self.modulus = int.from_bytes(bytes(found.modulus)[: self._bytes], "little")
        self._inverse_one = pow(self._one, -1, self.modulus)
        self.generator = self._decode(bytes(found.generator)[: self._bytes])
        self.two_adicity: int = found.two_adicity
        self.dtype: numpy.dtype[Any] = numpy.dtype(numpy.uint32 if self._bytes == 4 else numpy.uint64)
        self.element_shape: tuple[int, ...] = (self._bytes // 8,) if self._bytes > 8 else ()
        self.point_shape: tuple[int, ...] = (degree, *self.element_shape) if degree != 1 else self.element_shape

        self._shift = lru_cache(maxsize=64, typed=True)(self._scalar)

        if degree != 1 or len(polynomial):
            desc.degree = _abi.count("degree", degree)
            if packed := b"".join(map(self._encode, polynomial)):
                desc.polynomial = _abi.Scalar(packed, len(packed))
            self._handle = Handle(api().field_create, api().field_destroy, byref(desc))

    def root(self, order: int) -> int:
        """The default root of unity of that order, which is Plonky3's and arkworks'."""
        root = create_string_buffer(self._bytes)
        call(api().field_root, self._handle.pointer, _abi.count("order", order), root, self._bytes)
        return self._decode(root.raw)

    def array(self, integers: Any) -> NDArray[Any]:
        """A NumPy array of elements from nested lists of integers, which are taken modulo p."""
        values = numpy.array(integers, dtype=object)
        packed = bytearray().join(map(self._encode, values.flat))
        return numpy.frombuffer(packed, self.dtype).reshape(values.shape + self.element_shape)

    def integers(self, array: NDArray[Any]) -> Any:
        """Undoes `array`."""
        rank = array.ndim - len(self.element_shape)
        if array.dtype != self.dtype or array.shape[rank:] != self.element_shape:
            raise ValueError(f"array is {array.dtype}{array.shape}, but elements are {self.dtype}{self.element_shape}")
        packed = array.tobytes()
        values = [self._decode(packed[at : at + self._bytes]) for at in range(0, len(packed), self._bytes)]
        return numpy.array(values, dtype=object).reshape(array.shape[:rank]).tolist()

    def ntt(
        self,
        data: Array,
        *,
        out: Array | None = None,
        axis: int = -1,
        order: Orders = "nn",
        root: Root | None = None,
        shift: int | None = None,
    ) -> Array:
        """Takes coefficients along `axis` to the values f(shift * root^i). With `out=data` it works in place."""
        return self._run(_abi.OP_NTT, data, out, None, axis, order, root, shift, 1, False)

    def intt(
        self,
        data: Array,
        *,
        out: Array | None = None,
        axis: int = -1,
        order: Orders = "nn",
        root: Root | None = None,
        shift: int | None = None,
    ) -> Array:
        """Undoes `ntt`, given the same root and shift."""
        return self._run(_abi.OP_INTT, data, out, None, axis, order, root, shift, 1, False)

    def extend(
        self,
        data: Array,
        blowup: int,
        *,
        from_values: bool = True,
        out: Array | None = None,
        axis: int = -1,
        order: Orders = "nn",
        root: Root | None = None,
        shift: int | None = None,
    ) -> Array:
        """Takes n values on the subgroup, or n coefficients, to f(shift * root^i) for a root of order n * blowup."""
        return self._run(_abi.OP_EXTEND, data, out, None, axis, order, root, shift, blowup, from_values)

    def evaluate(
        self,
        data: Array,
        points: Array,
        *,
        from_values: bool = False,
        out: Array | None = None,
        axis: int = -1,
        order: Literal["n", "r"] = "n",
        root: Root | None = None,
        shift: int | None = None,
    ) -> Array:
        """Gives result[polynomial, point] from coefficients, or from what `ntt` gives for the same root and shift."""
        if points is None:
            raise TypeError("points is None, but must be an array")
        return self._run(_abi.OP_EVALUATE, data, out, points, axis, order, root, shift, 1, from_values)

    def _encode(self, value: int) -> bytes:
        return (operator.index(value) * self._one % self.modulus).to_bytes(self._bytes, "little")

    def _decode(self, element: bytes) -> int:
        return int.from_bytes(element, "little") * self._inverse_one % self.modulus

    def _scalar(self, value: Root) -> _abi.Scalar:
        packed = b"".join(map(self._encode, value)) if isinstance(value, tuple) else self._encode(value)
        return _abi.Scalar(packed, len(packed))

    def _run(
        self,
        operation: int,
        data: Array,
        out: Array | None,
        points: Array | None,
        axis: int,
        order: str,
        root: Root | None,
        shift: int | None,
        blowup: int,
        from_values: bool,
    ) -> Array:
        kind: type = type(data)
        geometry, address, output_address, empty_like, current_stream = framework = framework_of(kind)
        for other in (out, points):
            other_kind: type = type(other)
            # Two frameworks have two current streams, with nothing to order one after the other.
            if other is not None and other_kind is not kind and framework_of(other_kind) is not framework:
                raise TypeError(f"data is a {kind}, but out or points is a {other_kind}")
        plan = plan_for(
            self,
            operation,
            geometry(data),
            None if out is None else geometry(out),
            None if points is None else geometry(points),
            axis,
            order,
            root,
            blowup,
            from_values,
        )
        result: Array = empty_like(data, plan.output_shape) if out is None else out
        arguments = _abi.ExecuteArgs.from_buffer_copy(plan.arguments)
        arguments.input.data = address(data)
        arguments.output.data = output_address(result)
        if points is not None:
            arguments.points.data = address(points)
        if shift is not None:
            arguments.shift = self._shift(shift)
        if plan.device != HOST and (cuda_stream := current_stream(plan.device)):
            stream = wrapped_stream(plan.device, cuda_stream)
            arguments.stream = stream.pointer
        error = _abi.Error()
        if status := plan.execute(plan.handle.pointer, byref(arguments), byref(error)):
            raise failure(status, error)
        return result
