"""The number of threads that a booster's fit uses. It is one, unless the unit that is running was given more."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

FIT_THREADS = ContextVar("fit_threads", default=1)


@contextmanager
def fit_threads(count: int) -> Iterator[None]:
    token = FIT_THREADS.set(count)
    try:
        yield
    finally:
        FIT_THREADS.reset(token)
