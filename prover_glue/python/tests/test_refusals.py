from typing import Any

import numpy
import pytest

import zkpoly

MATRIX = numpy.arange(64, dtype=numpy.uint32).reshape(8, 8)
MATRIX.flags.writeable = False


@pytest.mark.parametrize(
    ("data", "options", "kind", "message"),
    [
        ([1, 2], {}, TypeError, "not list"),
        (MATRIX.astype("int32"), {}, TypeError, "data has dtype int32, but this field's is uint32"),
        (MATRIX.astype(">u4"), {}, TypeError, "data has dtype >u4"),
        (MATRIX.reshape(2, 4, 8), {}, ValueError, "3 axes"),
        (MATRIX[::2, ::2], {}, ValueError, "one of them must be 1"),
        (MATRIX[:, ::-1], {}, ValueError, "must step forward"),
        (numpy.broadcast_to(MATRIX[0], (8, 8)), {}, ValueError, "must step forward"),
        (MATRIX, {"axis": 2}, ValueError, "axis is 2"),
        (MATRIX, {"order": "n"}, ValueError, "order is 'n'"),
        (MATRIX, {"out": MATRIX}, ValueError, "out is read-only"),
        (MATRIX, {"out": MATRIX[:4].copy()}, ValueError, r"out has shape \(4, 8\)"),
        (MATRIX, {"shift": 1.5}, TypeError, "float"),
        (MATRIX, {"shift": 0}, zkpoly.Error, "BAD_SCALAR.*shift"),
        (MATRIX, {"root": 2}, zkpoly.Error, "BAD_SCALAR.*root"),
        (MATRIX[:, :6], {}, zkpoly.Error, "BAD_SIZE.*6"),
    ],
)
def test_bad_transform(data: Any, options: dict[str, Any], kind: type[Exception], message: str) -> None:
    with pytest.raises(kind, match=message):
        zkpoly.Field("babybear").ntt(data, **options)


def test_overlap_is_refused_and_nothing_is_written() -> None:
    data = MATRIX.flatten()
    with pytest.raises(zkpoly.Error, match="BAD_BUFFER"):
        zkpoly.Field("babybear").ntt(data[:8], out=data[4:12])
    assert numpy.array_equal(data, MATRIX.flat)


def test_other_bad_calls() -> None:
    field = zkpoly.Field("babybear")
    with pytest.raises(ValueError, match="blowup is -2"):
        field.extend(MATRIX, -2)
    with pytest.raises(ValueError, match="points must be C-contiguous"):
        field.evaluate(MATRIX, MATRIX[:, 0])
    with pytest.raises(ValueError, match=r"must end with an element's, \(4,\)"):
        zkpoly.Field("bn254").ntt(numpy.zeros(8, numpy.uint64))
    for unknown in ("babyboar", 15):
        with pytest.raises(zkpoly.Error, match="BAD_FIELD"):
            zkpoly.Field(unknown)


def test_frameworks_do_not_mix(torch: Any) -> None:
    with pytest.raises(TypeError, match="Tensor"):
        zkpoly.Field("babybear").ntt(MATRIX, out=torch.from_numpy(MATRIX.copy()))


def test_devices_do_not_mix(torch_cuda: Any) -> None:
    host = torch_cuda.from_numpy(MATRIX.copy())
    with pytest.raises(ValueError, match="out is on device -1"):
        zkpoly.Field("babybear").ntt(host.cuda(), out=host)
