"""The duties that keep jobs moving while the pool computes. Each runs in a thread, so none can hold up another."""

import logging
import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from foldwise.process.settings import Settings
from foldwise.store import Store, open_store
from foldwise.store.errors import Unavailable
from foldwise.store.files import cleanup, discards
from foldwise.store.queue import heartbeats, leases
from foldwise.store.queue.leases import Lease

from .processes import AbandonedLease, Pool
from .spare import SHORT_UNIT_SECONDS
from .webhooks import WebhookSender

# A short unit ends sooner than its process could be replaced.
_LAPSED_GRACE_SECONDS = 1
# For this long an idle child may get none of the wake-ups that were sent for it.
_UNWOKEN_SECONDS = 60
# Units aim at 4 s or less. Once every child has been in one for longer, the spare process starts.
_BLOCKED_SECONDS = 5
# It keeps a unit for this long, which allows for compiling, and ends this long after it was last needed.
_SPARE_SECONDS = 60

log = logging.getLogger(__name__)


@contextmanager
def running_worker(settings: Settings, processes: int) -> Iterator[None]:
    """A worker for the length of the block, which then hands its running units back."""
    store, pool, stop = open_store(settings), Pool(settings, processes), threading.Event()
    supervisor, sender = Supervisor(store, pool), WebhookSender(store)
    duties: list[tuple[Callable[[], None], float]] = [
        (supervisor.inspect_pools, 0.1),
        (supervisor.renew_leases, 0.2),
        (supervisor.return_abandoned, 0.1),
        (supervisor.sweep, 0.5),
        (supervisor.keep_short_work_moving, 0.5),
        (sender.send_due, 0.25),
        (store.database.hold_reserve, 10),
        (supervisor.clean_up, cleanup.EVERY_SECONDS),
    ]
    for duty, seconds in duties:
        threading.Thread(target=_repeat, args=(duty, seconds, stop), name=duty.__name__, daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        supervisor.close_pools()
        # Without a database, the leases expire by themselves.
        with suppress(Unavailable):
            supervisor.return_abandoned()
            heartbeats.record_heartbeat(store, 0)
        store.close()


class Supervisor:
    """Joins what the pool is doing to what the database says."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self._store, self._pool = store, pool
        self._lapsed_since: dict[Lease, float] = {}
        self._renewed, self._announced = 0.0, 0
        self._waking_since: float | None = None
        self._sweeping_since = time.monotonic()
        self._spare: Pool | None = None
        self._spare_needed, self._spare_lock, self._closed = 0.0, threading.Lock(), False
        self._held_since: dict[Lease, float] = {}

    def inspect_pools(self) -> None:
        for pool in self._pools():
            pool.inspect()

    def close_pools(self) -> None:
        with self._spare_lock:
            self._closed = True
            for pool in self._pools():
                pool.close()

    def _pools(self) -> list[Pool]:
        return [self._pool, spare] if (spare := self._spare) else [self._pool]

    def renew_leases(self) -> None:
        """Keep live children's leases, and stop work that is no longer wanted. It waits for no job's lock."""
        held = {
            each.lease: (pool, pid) for pool in self._pools() for pid, each in pool.activities().items() if each.lease
        }
        valid = leases.still_valid(self._store, held) if held else set()
        now = time.monotonic()
        self._held_since = {lease: self._held_since.get(lease, now) for lease in valid}
        self._lapsed_since = {lease: self._lapsed_since.get(lease, now) for lease in held.keys() - valid}
        for lease, since in self._lapsed_since.items():
            if now - since > _LAPSED_GRACE_SECONDS:
                pool, pid = held[lease]
                pool.interrupt(pid, lease)
        ready = len(self._pool.activities()) if self._pool.is_responsive() else 0
        if now - self._renewed > self._store.settings.lease_seconds / 4 or ready != self._announced:
            for lease in valid:
                leases.renew(self._store, lease)
            heartbeats.record_heartbeat(self._store, ready)
            self._renewed, self._announced = now, ready

    def keep_short_work_moving(self) -> None:
        """Run one more process, for short units alone, while all the others are in long ones."""
        now, since, children = time.monotonic(), self._held_since, self._pool.activities().values()
        waits = [now - since.get(child.lease, now) if child.lease else 0 for child in children]
        blocked = min(waits, default=0) > _BLOCKED_SECONDS
        if blocked and (self._spare or leases.claimable(self._store, 1, SHORT_UNIT_SECONDS)):
            self._spare_needed = now
            with self._spare_lock:
                if self._spare is None and not self._closed:
                    self._spare = Pool(self._store.settings, 1, "spare")
        if (spare := self._spare) is None:
            return
        for pid, child in spare.activities().items():
            if child.lease and now - since.get(child.lease, now) > _SPARE_SECONDS:
                leases.correct_estimate(self._store, child.lease, _SPARE_SECONDS)
                spare.interrupt(pid, child.lease)
        if now - self._spare_needed > _SPARE_SECONDS:
            spare.close()
            self._spare = None
            self._pool.abandoned.extend(spare.abandoned)

    def return_abandoned(self) -> None:
        """Free dead children's leases. Each stays listed until the database has taken it."""
        for pool in self._pools():
            for left in pool.abandoned.copy():
                self._return(left)
                with suppress(ValueError):
                    pool.abandoned.remove(left)

    def _return(self, left: AbandonedLease) -> None:
        if left.cause == "overran":
            limit = self._store.settings.max_fit_seconds
            log.info("Unit %d passed the time limit", left.lease.unit_id)
            leases.give_up(self._store, left.lease, f"it passed the time limit of {limit:g} seconds a fit")
        elif left.cause == "died":
            log.warning("A process died while running unit %d", left.lease.unit_id)
            leases.report_crash(self._store, left.lease)
        else:
            leases.hand_back(self._store, left.lease)

    def sweep(self) -> None:
        """Free silent workers' units, end overdue searches, and make up for lost wake-ups."""
        try:
            # After an outage every lease looks expired, so their holders first get a chance to renew.
            if time.monotonic() - self._sweeping_since > self._store.settings.lease_seconds / 3:
                leases.expire_leases(self._store)
            leases.enforce_time_budgets(self._store)
            self._wake_idle_children()
        except Unavailable:
            self._sweeping_since = time.monotonic()
            raise

    def _wake_idle_children(self) -> None:
        activities = self._pool.activities()
        idle = sum(activity.lease is None for activity in activities.values())
        waiting = leases.claimable(self._store, most=idle) if idle else 0
        if not (waiting and self._store.broker.wake(waiting) and idle == len(activities)):
            self._waking_since = None
        elif self._waking_since is None or self._pool.has_worked_since(self._waking_since):
            self._waking_since = time.time()
        elif time.time() - self._waking_since > _UNWOKEN_SECONDS:
            log.error("Celery takes no messages although the broker is up; starting it again")
            self._waking_since = None
            self._pool.restart("interrupted")

    def clean_up(self) -> None:
        """Any worker may do this at any time."""
        for pool in self._pools():
            os.utime(pool.slots)
        cleanup.trim_cache(self._store)
        cleanup.apply_retention(self._store)
        heartbeats.forget_dead_workers(self._store)
        discards.delete_due_files(self._store)


def _repeat(duty: Callable[[], None], seconds: float, stop: threading.Event) -> None:
    failing = False
    while not stop.is_set():
        try:
            duty()
            failing = False
        except Unavailable as error:
            if not failing:
                log.warning("%s must wait. %s", duty.__name__, error)
            failing = True
        except Exception:
            if not stop.is_set():
                log.exception("%s failed", duty.__name__)
            stop.wait(1)
        # Uneven, so that workers that started together do not stay in step.
        stop.wait(seconds * random.uniform(0.8, 1.2))
