"""Large work in a process of its own, which cannot hold the API's GIL and gives all its memory back."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any, TypeVar

from foldwise.errors import FoldwiseError

Answer = TypeVar("Answer")

# The engine needs several copies of an array, so past this many numbers a request would take hundreds of megabytes.
MOST_NUMBERS = 2_000_000
_children = threading.Semaphore(max(2, os.cpu_count() or 1))


def in_child(if_it_dies: FoldwiseError, function: Callable[..., Answer], *arguments: Any) -> Answer:
    """Call a module's function. Its arguments, answer and errors are pickled."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["foldwise.store.jobs"])
    with _children, ProcessPoolExecutor(1, context, initializer=_end_with_parent) as process:
        try:
            return process.submit(function, *arguments).result()
        except (BrokenExecutor, MemoryError) as error:
            raise if_it_dies from error


def _end_with_parent() -> None:
    def watch() -> None:
        if (parent := multiprocessing.parent_process()) is not None:
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
