"""Signs of life: which workers are there, which part is down, and how much is waiting."""

import os
import socket
from dataclasses import dataclass

from sqlalchemy import delete, func, select

from foldwise.store import Store
from foldwise.store.db.database import Database
from foldwise.store.db.rows import now
from foldwise.store.db.schema import DeliveryRow, JobRow, Now, UnitRow, WorkerRow
from foldwise.store.errors import DiskFull, Unavailable
from foldwise.store.queue.leases import OPEN


@dataclass(frozen=True)
class QueueStats:
    """Counts by status, over all owners."""

    jobs: dict[str, int]
    open_units: dict[str, int]
    webhooks: dict[str, int]
    longest_wait: float
    processes: int
    fallbacks: int


def record_heartbeat(store: Store, processes: int) -> None:
    """Say, for the length of a lease, how many processes this worker has ready."""
    with store.database.write() as session:
        until = now(session) + store.settings.lease_seconds
        session.merge(WorkerRow(host=socket.gethostname(), pid=os.getpid(), processes=processes, alive_until=until))


def forget_dead_workers(store: Store) -> None:
    """Remove heartbeats that ended an hour ago."""
    with store.database.write() as session:
        session.execute(delete(WorkerRow).where(WorkerRow.alive_until < Now() - 3600))


def live_processes(database: Database, *, here: bool = False) -> int:
    """How many processes can run units, everywhere or on this host."""
    query = select(func.sum(WorkerRow.processes)).where(WorkerRow.alive_until > Now())
    with database.read() as session:
        return int(session.scalar(query.where(WorkerRow.host == socket.gethostname()) if here else query) or 0)


def parts_down(store: Store) -> list[str]:
    """Those of database, worker, broker and storage without which a job would not run now, or `DiskFull`."""

    def check_workers() -> None:
        if not live_processes(store.database):
            raise Unavailable("worker")

    down: list[str] = []
    for check in (check_workers, store.broker.check, store.blobs.check):
        try:
            check()
        except DiskFull:
            raise
        except Unavailable as error:
            down += error.parts
    return down


def queue_stats(store: Store) -> QueueStats:
    """The state of the queue."""
    jobs = select(JobRow.status, func.count()).group_by(JobRow.status)
    units = select(UnitRow.status, func.count()).where(UnitRow.status.in_(OPEN)).group_by(UnitRow.status)
    webhooks = select(DeliveryRow.status, func.count()).group_by(DeliveryRow.status)
    wait = select(Now() - func.min(JobRow.created_at)).where(JobRow.status == "queued")
    with store.database.read() as session:
        counts = [dict(session.execute(query).all()) for query in (jobs, units, webhooks)]
        longest_wait = session.scalar(wait) or 0.0
        fallbacks = int(session.scalar(select(func.sum(JobRow.fallbacks))) or 0)
    return QueueStats(counts[0], counts[1], counts[2], longest_wait, live_processes(store.database), fallbacks)
