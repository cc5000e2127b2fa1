"""Loading large libraries into a process that will run for long."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keep the garbage collector off what the block loads.

    Walking it slows the start, later pauses requests, and makes a forked child copy its parent's memory.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
