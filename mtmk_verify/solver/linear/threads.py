"""BLAS threads only where they pay."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def blas_threads(n: int) -> AbstractContextManager:
    """One thread, unless matrices of n rows are large: NumPy's and SciPy's pools hinder each other."""
    return _controller().limit(limits=1, user_api="blas") if n < 2000 else nullcontext()
