"""BLAS threads only where they pay."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext

import scipy.linalg  # noqa: F401  (the controller knows only the libraries loaded before it)
from threadpoolctl import ThreadpoolController

LARGE = 2000  # rows; below this, NumPy's and SciPy's pools hinder each other more than they help

_controller, _owner = ThreadpoolController().select(user_api="blas"), threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The thread count belongs to the whole process, so one caller at a time sets and restores it.

    A second would note the first one's limit as the count to restore.
    """
    with ExitStack() as stack:
        if _owner.acquire(blocking=False):
            stack.callback(_owner.release)
            stack.enter_context(_controller.limit(limits=1))
        yield


def blas_threads(n: int) -> AbstractContextManager:
    """One thread, unless matrices of n rows are large."""
    return one_blas_thread() if n < LARGE else nullcontext()
