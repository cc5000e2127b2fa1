"""Waiting for jobs to move. However many requests wait, one query at a time asks for all of them."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from dataclasses import dataclass, field

from foldwise.schemas.api import Job, JobState
from foldwise.store import Store
from foldwise.store.errors import Unavailable
from foldwise.store.jobs import get_job, job_states

# The pause is a share of the youngest job's age: a quick job is seen at once, and a long one costs little.
_PAUSE_SHARE, _LEAST_PAUSE, _MOST_PAUSE = 0.03, 0.01, 0.2


@dataclass(eq=False)
class _Watch:
    job_id: str
    state: JobState | None
    created: float
    """When the job was made, in seconds since 1970. A caller may wait anew each second."""
    since: float = field(default_factory=time.monotonic)
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class Watcher:
    """The waiting requests of one API process. It is used only from the event loop."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._watches: set[_Watch] = set()
        self._joined = asyncio.Event()
        self._poller: asyncio.Task[None] | None = None
        self._closing = False

    async def changes(self, job: Job, seconds: float = math.inf) -> AsyncGenerator[JobState, None]:
        """Each new state, until the job ends or is deleted, the time is over or the service stops."""
        watch = _Watch(job.id, JobState(status=job.status, progress=job.progress), job.created_at.timestamp())
        self._watches.add(watch)
        self._joined.set()
        if self._poller is None or self._poller.done():
            self._poller = asyncio.create_task(self._poll())
        try:
            while watch.state and not watch.state.ended and (left := watch.since + seconds - time.monotonic()) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(watch.changed.wait(), min(left, 60))
                if self._closing:
                    return
                if watch.changed.is_set() and watch.state:
                    watch.changed.clear()
                    yield watch.state
        finally:
            self._watches.discard(watch)

    async def outcome(self, owner: str, job: Job, seconds: float) -> Job:
        """The job when it ends, or when the time is over."""
        if job.ended or not seconds:
            return job
        async with aclosing(self.changes(job, seconds)) as changes:
            async for _ in changes:
                pass
        # An accepted job must not be answered with an error, or its caller would submit it again.
        with suppress(Unavailable):
            return await asyncio.to_thread(get_job, self._store, owner, job.id)
        return job

    def close(self) -> None:
        """Release every waiting request, so that the server can stop."""
        self._closing = True

    async def _poll(self) -> None:
        while self._watches:
            watches = list(self._watches)
            with suppress(Unavailable):
                states = await asyncio.to_thread(job_states, self._store, {watch.job_id for watch in watches})
                for watch in watches:
                    if (state := states.get(watch.job_id)) != watch.state:
                        watch.state = state
                        watch.changed.set()
            if self._closing:
                for watch in self._watches:
                    watch.changed.set()
            await asyncio.sleep(_LEAST_PAUSE)
            self._joined.clear()
            youngest = time.time() - max((watch.created for watch in self._watches), default=0)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._joined.wait(), min(youngest * _PAUSE_SHARE, _MOST_PAUSE))
