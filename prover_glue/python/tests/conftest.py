import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
import pytest

import zkpoly


class Place(NamedTuple):
    """Where arrays live: `put` copies a NumPy array there, and `get` brings a dense one back."""

    put: Callable[[Any], Any]
    get: Callable[[Any], Any]
    device: int | None = None

    def executions(self) -> int:
        info = zkpoly.info(self.device)
        on_gpu_alone = self.device is not None or os.environ.get("ZKPOLY_BACKEND") == "cuda"
        return info.cuda_executions + (0 if on_gpu_alone else info.cpu_executions)


@pytest.fixture
def cupy() -> Any:
    module = pytest.importorskip("cupy")
    if not module.is_available():
        pytest.skip("CuPy has no GPU")
    return module


@pytest.fixture
def torch() -> Any:
    return pytest.importorskip("torch")


@pytest.fixture
def torch_cuda(torch: Any) -> Any:
    if not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return torch


@pytest.fixture(params=["numpy", "torch", "torch_cuda", "cupy"])
def place(request: pytest.FixtureRequest) -> Place:
    if request.param == "numpy":
        return Place(numpy.copy, numpy.asarray)
    module = request.getfixturevalue(request.param)
    if request.param == "cupy":
        return Place(module.asarray, module.asnumpy, 0)
    device = 0 if request.param == "torch_cuda" else None
    target = "cpu" if device is None else "cuda:0"
    return Place(lambda array: module.from_numpy(array.copy()).to(target), lambda tensor: tensor.cpu().numpy(), device)
