"""BLAS threads only where they pay."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

import scipy.linalg  # noqa: F401  (the controller knows only the libraries loaded before it)
from threadpoolctl import ThreadpoolController

LARGE = 2000  # rows; below this, NumPy's and SciPy's pools hinder each other more than they help

_controller, _lock, _limit, _users = ThreadpoolController(), threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The thread count belongs to the whole process, so the first caller sets it and the last restores it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller.select(user_api="blas").limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def blas_threads(n: int) -> AbstractContextManager:
    """One thread, unless matrices of n rows are large."""
    return one_blas_thread() if n < LARGE else nullcontext()
