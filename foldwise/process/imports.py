"""Loading large libraries into a process that will run for long."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# Read as each library loads. A process is the unit of parallelism, and one thread gives the same bits on every host.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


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
