"""The input arrives on a non-blocking stream behind long copies, so work on any other stream would read zeros."""

from typing import Any

import numpy

import zkpoly

INPUT = numpy.arange(1, 2**14 + 1, dtype=numpy.uint32)
DELAY_BYTES, DELAY_COPIES = 2**28, 200


def test_cupy_current_stream(cupy: Any) -> None:
    field = zkpoly.Field("babybear")
    source, data = cupy.asarray(INPUT), cupy.asarray(numpy.zeros_like(INPUT))
    delay = cupy.empty((2, DELAY_BYTES), numpy.uint8)
    field.ntt(data, out=data)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(DELAY_COPIES):
            delay[0].data.copy_from_device_async(delay[1].data, DELAY_BYTES, stream)
        data.data.copy_from_device_async(source.data, source.nbytes, stream)
        field.ntt(data, out=data)
        result = data.get()
    assert numpy.array_equal(result, field.ntt(INPUT))


def test_torch_current_stream(torch_cuda: Any) -> None:
    torch, field = torch_cuda, zkpoly.Field("babybear")
    source, data = torch.from_numpy(INPUT).cuda(), torch.from_numpy(numpy.zeros_like(INPUT)).cuda()
    delay = torch.empty((2, DELAY_BYTES), dtype=torch.uint8, device="cuda")
    field.ntt(data, out=data)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(DELAY_COPIES):
            delay[0].copy_(delay[1])
        data.copy_(source)
        field.ntt(data, out=data)
        result = data.cpu()
    assert numpy.array_equal(result.numpy(), field.ntt(INPUT))
