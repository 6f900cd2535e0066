"""Polynomial transforms and evaluation over prover fields, on NumPy, CuPy and PyTorch arrays."""

from ._field import Field
from ._library import Error, Info, info

__all__ = ["Error", "Field", "Info", "info"]
