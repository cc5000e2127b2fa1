"""What a unit costs Postgres and the queue, apart from its fits: the figures behind the estimate for many workers.

python -m benchmarks.service.unit_cost
"""

import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import insert, text

from benchmarks.service.load import cpu_seconds, megabytes
from foldwise.execution.units import Outcome
from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.db.migrate import migrate
from foldwise.store.db.schema import DatasetRow, JobRow, OwnerTurnRow, UnitRow
from foldwise.store.owners import lock_owner
from foldwise.store.queue import leases, outcomes
from tests.services import postgres_server, stack

# Jobs, and the units that wait in each.
QUEUES = [(1, 1_000), (100, 100), (1_000, 100)]
UNITS, IDLE_SECONDS = 300, 20


def fill(store, jobs, units):
    with store.database.write() as session:
        owner = lock_owner(session, "default").name
        session.add(DatasetRow(id="d", owner=owner, name="", content_hash="", profile="", table_key="", bytes=0))
        session.add(OwnerTurnRow(owner=owner, turn=0))
        blank = {"owner": owner, "dataset_id": "d", "spec": "", "plan": "", "notices": "", "prior_candidates": 0}
        session.execute(insert(JobRow), [{"id": f"j{n}", "in_queue": True, **blank} for n in range(jobs)])
        for n in range(jobs):
            session.execute(insert(UnitRow).values(job_id=f"j{n}", kind="work"), [{"payload": "." * 1000}] * units)
        session.execute(text("ANALYZE"))


@contextmanager
def spent_by(*servers):
    """Gives a list, which after the block holds its seconds and each server's CPU seconds."""

    def read():
        return [time.monotonic(), *map(cpu_seconds, servers)]

    spent, before = [], read()
    yield spent
    spent += [after - start for after, start in zip(read(), before, strict=True)]


def claim_and_finish(folder, jobs, units):
    with (
        postgres_server() as postgres,
        closing(open_store(Settings(data_dir=folder, database_url=postgres.url))) as store,
    ):
        migrate(store.database)
        fill(store, jobs, units)
        own = time.process_time()
        with spent_by(postgres) as spent:
            for _ in range(UNITS):
                outcomes.finish_unit(store, leases.claim(store).lease, Outcome(), 0, 1.0)
        wall, server, own = (1000 * seconds / UNITS for seconds in (*spent, time.process_time() - own))
    print(
        f"{jobs * units:,} units waiting in {jobs:,} jobs: a claim and a finish take {wall:.1f} ms, "
        f"with {server:.1f} ms of CPU in Postgres and {own:.1f} ms in the worker",
        flush=True,
    )


def idle(folder):
    with stack("postgres", folder, processes=4) as running:
        (worker,) = running.workers
        time.sleep(5)
        with spent_by(running.postgres, running.redis, worker) as spent:
            time.sleep(IDLE_SECONDS)
        postgres, redis, own = (100 * seconds / spent[0] for seconds in spent[1:])
        port = int(running.postgres.url.rpartition(":")[2].partition("/")[0])
        connections = sum(
            bool(each.raddr) and each.raddr.port == port
            for member in worker.family()
            for each in member.net_connections()
        )
        print(
            f"An idle worker of 4 processes: {megabytes(worker):.0f} MB, {connections} connections to Postgres; "
            f"of a core, {own:.1f}% itself, {postgres:.1f}% in Postgres and {redis:.1f}% in Redis"
        )


def main():
    with tempfile.TemporaryDirectory(prefix="foldwise-cost-") as name:
        for jobs, units in QUEUES:
            claim_and_finish(Path(name), jobs, units)
        idle(Path(name))


if __name__ == "__main__":
    main()
