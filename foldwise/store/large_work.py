"""The way out of the API's own process, for a request that turns out to be large.

There such work would keep Python's lock from other callers, and its memory would never come back. Code that is about
to load or make something large calls `leave_api_if`, and the API starts the request again in a child process.
Anywhere else, as in that child or in a worker, the call does nothing.
"""

import math
import resource
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

from foldwise.errors import TooLarge
from foldwise.schemas.datasets import Profile
from foldwise.schemas.forecasts import Forecast
from foldwise.schemas.limits import Limits

Read = TypeVar("Read")

# What a request may handle in the API itself. `python -m benchmarks.service.worst_requests` tries both sides of each.
MOST_NUMBERS = 500_000
MOST_JSON_BYTES = 2**19
MOST_TABLE_BYTES = 2**21
# Each character becomes several n-grams.
MOST_TEXT_TABLE_BYTES = 2**18
MOST_MODEL_BYTES = 2**25
# Writing and checking an export can take a hundred times the memory of its model.
MOST_EXPORTED_BYTES = 2**19
MOST_COLUMNS = 500


class LargeWork(BaseException):
    """The signal to start again. Like a cancellation it is no `Exception`, so that nothing takes it for a failure."""


@dataclass
class _Attempt:
    may_leave: bool = True


# Threads get a copy of the context, so the flag is in an object that they share.
_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


@contextmanager
def attempt_in_api() -> Iterator[None]:
    """A block that may end with `LargeWork`."""
    token = _attempt.set(_Attempt())
    try:
        yield
    finally:
        _attempt.reset(token)


def may_leave_api() -> bool:
    """Whether this is a request in the API's own process that can still be started again."""
    return (attempt := _attempt.get()) is not None and attempt.may_leave


def leave_api_if(is_large: bool) -> None:
    if is_large and may_leave_api():
        raise LargeWork


def stay_in_api() -> None:
    """Rule out a second start, because the request has done what must not be done twice."""
    if attempt := _attempt.get():
        attempt.may_leave = False


@contextmanager
def memory_limit(more: int) -> Iterator[None]:
    """A limit on the growth of this process. Past it an allocation raises MemoryError, even inside C.

    Only Linux enforces it.
    """
    before = soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if psutil.LINUX:
        ceiling = math.inf if soft == resource.RLIM_INFINITY else soft
        resource.setrlimit(resource.RLIMIT_DATA, (int(min(psutil.Process().memory_info().data + more, ceiling)), hard))
    try:
        yield
    finally:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_DATA, before)


def leave_api_if_large_table(size: int, profile: Profile) -> None:
    """Leave for a large table. `size` is its bytes when it is mapped into memory."""
    has_text = any(column.type == "text" for column in profile.columns)
    leave_api_if(
        size > (MOST_TEXT_TABLE_BYTES if has_text else MOST_TABLE_BYTES) or len(profile.columns) > MOST_COLUMNS
    )


def leave_api_if_forecast(forecast: Forecast | None) -> None:
    """Leave for any forecast. It fits each series anew and answers for a whole horizon, however small the file."""
    leave_api_if(forecast is not None)


def read_within_bounds(read: Callable[[Limits], Read], path: Path, limits: Limits) -> Read:
    """`read(limits)`, for the file at `path`. In the API the file must be small, also when it is unpacked."""
    if may_leave_api():
        leave_api_if(path.stat().st_size > MOST_TABLE_BYTES)
        with suppress(TooLarge):
            return read(
                limits.model_copy(update={"max_unpacked_bytes": min(limits.max_unpacked_bytes, MOST_TABLE_BYTES)})
            )
        raise LargeWork
    return read(limits)
