"""Slow work has threads of its own, so that no amount of it keeps a quick request waiting for one."""

from collections.abc import Awaitable, Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

_limiter: RunVar[CapacityLimiter] = RunVar("slow_threads")


def slow(function: Callable[Arguments, Answer]) -> Callable[Arguments, Awaitable[Answer]]:
    """For a route or function whose time grows with a table."""

    @wraps(function)
    async def in_thread(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        if _limiter.get(None) is None:
            _limiter.set(CapacityLimiter(32))
        return await to_thread.run_sync(partial(function, *args, **kwargs), limiter=_limiter.get())

    return in_thread
