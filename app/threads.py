"""Turns for owners, and the threads of slow routes, so that no amount of slow work keeps a quick request waiting."""

import asyncio
import math
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

current_owner: ContextVar[str] = ContextVar("current_owner", default="")
# Threads share one interpreter, so each more that computes slows every other request.
_THREADS_AN_OWNER, _THREADS = 2, 16


class Turns:
    """A number of places, of which one owner gets only some. Only that many of an owner's requests stand in line."""

    def __init__(self, each: int, in_all: int) -> None:
        self._of_owner: dict[str, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(each))
        self._of_all = asyncio.Semaphore(in_all)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """A place for the owner of the present request."""
        async with self._of_owner[current_owner.get()], self._of_all:
            yield


_thread_turns: RunVar[Turns] = RunVar("thread_turns")


async def in_own_thread(function: Callable[[], Answer]) -> Answer:
    """A call that takes none of the threads of quick requests. Its caller limits how many run at once."""
    return await to_thread.run_sync(function, limiter=CapacityLimiter(math.inf))


def slow(function: Callable[Arguments, Answer]) -> Callable[Arguments, Awaitable[Answer]]:
    """The mark of a route or function whose time grows with the data."""

    @wraps(function)
    async def in_turn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        if _thread_turns.get(None) is None:
            _thread_turns.set(Turns(_THREADS_AN_OWNER, _THREADS))
        async with _thread_turns.get().turn():
            return await in_own_thread(partial(function, *args, **kwargs))

    return in_turn
