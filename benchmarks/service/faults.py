"""Seeded faults in running jobs, on real processes: every accepted job must end with the undisturbed result.

python -m benchmarks.service.faults [sqlite] [postgres] [s3] [restart] [--faults 100] [--seed 0]
python -m benchmarks.service.faults [sqlite] [postgres] [s3] --models [--moves 100]

The seed fixes which faults come, in what order and how long each lasts. Where in a unit one lands is up to the machine.
"""

import argparse
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from random import Random

from sqlalchemy import func, select

from benchmarks.caller import Caller
from benchmarks.service import model_faults
from benchmarks.service.fault_kinds import FAULTS, SETTINGS, TIMES_A_ROUND, Target
from foldwise.process.settings import Settings
from foldwise.store.db.database import Database
from foldwise.store.db.schema import UnitRow
from tests.app.calls import table
from tests.operations.s3 import spread_stack
from tests.services import Stack, eventually, run_foldwise, serve, stack

FRAME = table(300, seed=1)
ROWS = FRAME.head(20).to_dict("records")
FORESTS = {"learner": "random_forest", "n_estimators": 15, "min_samples_leaf": [2, 8]}
SPECS = [
    {"target": "y", "validation": {"folds": 6}, "candidates": [FORESTS, {"learner": "ridge", "alpha": [0.1, 10]}]},
    {
        "target": "kind",
        "metric": "log_loss",
        "validation": {"folds": 4, "repeats": 2},
        "candidates": [FORESTS | {"learner": "extra_trees"}, {"learner": "logistic_regression", "C": [0.1, 10]}],
    },
    {
        "target": "y",
        "validation": {"scheme": "monte_carlo", "repeats": 8},
        "candidates": [{"learner": "gradient_boosting", "max_depth": [2, 4]}, {"learner": "knn", "n_neighbors": 5}],
    },
    {"target": "y", "auto": True, "effort": "quick"},
]


@dataclass(frozen=True)
class Report:
    faults: Counter
    jobs: int
    differing: dict[str, list[str]]
    """For each job with another result, the parts of its findings that differ."""
    units_run_again: int
    statuses: Counter


class Traffic:
    """Keeps jobs under way, and remembers each that was accepted."""

    def __init__(self, caller, specs):
        dataset_id = caller.upload(FRAME)
        self.specs = [spec | {"dataset_id": dataset_id} for spec in specs]
        self.accepted = []
        self._caller, self._unended = caller, []

    def submit(self):
        self.accepted.append(self._caller.submit(self.specs[len(self.accepted) % len(self.specs)]))
        self._unended.append(self.accepted[-1])
        return self.accepted[-1]

    def wait_until_moving(self):
        """Return when a unit has just finished, and a job is still running."""
        before = {job["id"]: job["progress"]["done"] for job in self._jobs()}

        def moved():
            jobs = self._jobs()
            running = any(job["status"] == "running" for job in jobs)
            return running and any(job["progress"]["done"] > before.get(job["id"], 0) for job in jobs)

        eventually(moved, "a job to move", seconds=180)

    def _jobs(self):
        while len(self._unended) < 2:
            self.submit()
        jobs = [self._caller.job(job_id) for job_id in self._unended]
        self._unended = [job["id"] for job in jobs if job["ended_at"] is None]
        return jobs


def schedule(kind, count, seed):
    """Shuffled rounds of all the faults, so that none is left out by chance."""
    random, faults = Random(seed), []
    one_round = [fault for fault in FAULTS[kind] for _ in range(TIMES_A_ROUND.get(fault, 1))]
    while len(faults) < count:
        faults += random.sample(one_round, len(one_round))
    return faults[:count]


def disturb(running: Stack, faults, seed, specs=SPECS, log=lambda line: None) -> Report:
    """Run the specs in peace, then again and again under the faults."""
    random = Random(seed)
    with Caller(running.url) as caller:
        traffic = Traffic(caller, specs)
        undisturbed = [caller.findings(job_id, ROWS) for job_id in [traffic.submit() for _ in specs]]
        for number, fault in enumerate(faults, 1):
            # Quick faults come up to three at a time.
            if number % 3 == 1 or TIMES_A_ROUND.get(fault, 1) < 10:
                traffic.wait_until_moving()
            time.sleep(random.uniform(0, 0.1))
            log(f"{number}/{len(faults)} {fault.__name__}")
            fault(Target(running, random, traffic.submit))
        differing = {}
        for job_id, expected in zip(traffic.accepted, cycle(undisturbed)):
            if parts := [name for name, found in caller.findings(job_id, ROWS).items() if found != expected[name]]:
                differing[job_id] = parts
        # Reading has mended the files that it needed, and this mends the rest.
        run_foldwise("verify", "--repair", env=running.env, check=False)
        eventually(lambda: not run_foldwise("verify", env=running.env, check=False).returncode, "the repairs")
        assert [job["id"] for job in caller.items("/v1/jobs")] == traffic.accepted[::-1], "a job was lost or doubled"
    names = Counter(fault.__name__ for fault in faults)
    return Report(names, len(traffic.accepted) - len(specs), differing, units_run_again(running), caller.statuses)


def units_run_again(running: Stack) -> int:
    """Claims beyond each unit's first."""
    settings = Settings(
        data_dir=running.env["FOLDWISE_DATA_DIR"], database_url=running.env.get("FOLDWISE_DATABASE_URL")
    )
    with closing(Database(settings)) as database, database.read() as session:
        return int(session.scalar(select(func.sum(UnitRow.attempt - 1)).where(UnitRow.attempt > 0)))


def start_stack(kind, folder, workers=2, **settings):
    if kind == "s3":
        return spread_stack(folder, workers, processes=1, **settings)
    return stack(kind, folder, workers, processes=1, **settings)


def restart(folder):
    """Kill every process of `foldwise serve` in mid-job, with the default settings, and start it again."""
    spec = SPECS[0] | {"validation": {"folds": 10, "repeats": 4}}
    with serve(folder) as server, Caller(server.url) as caller:
        traffic = Traffic(caller, [spec])
        undisturbed = caller.findings(traffic.submit(), ROWS)
        job_id = traffic.submit()
        eventually(lambda: caller.job(job_id)["progress"]["done"] >= 2)
        server.kill()
        with closing(sqlite3.connect(folder / "data" / "foldwise.db")) as database:

            def units(status):
                return set(database.execute("SELECT id FROM units WHERE status = ?", [status]))

            done, interrupted, started = units("done"), units("running"), time.monotonic()
            server.start(wait=False)
            eventually(lambda: units("done") > done)
            moving = time.monotonic() - started
            eventually(lambda: units("done") >= interrupted)
            redone = time.monotonic() - started
        same = caller.findings(job_id, ROWS) == undisturbed
    print(
        f"restart: a unit finished {moving:.1f} s after the start, and the {len(interrupted)} interrupted ones by "
        f"{redone:.1f} s; the result is {'the same' if same else 'DIFFERENT'}"
    )
    return same


def run(kind, count, seed, folder):
    started = time.monotonic()
    with start_stack(kind, folder, **SETTINGS) as running:
        report = disturb(
            running,
            schedule(kind, count, seed),
            seed,
            log=lambda line: print(f"{kind} {time.monotonic() - started:.0f} s: {line}", flush=True),
        )
    print(
        f"{kind}: {report.faults.total()} faults of {len(report.faults)} kinds, {report.jobs} jobs, "
        f"{len(report.differing)} with another result, {report.units_run_again} units run again, "
        f"answers {dict(sorted(report.statuses.items()))}, {time.monotonic() - started:.0f} s",
        dict(report.faults.most_common()),
        *(f"\n{job_id} differs in {', '.join(parts)}" for job_id, parts in report.differing.items()),
        flush=True,
    )
    return not report.differing


def run_models(kind, moves, seed, folder):
    """Each of the models' faults comes twice."""
    faults = model_faults.FAULTS[kind] * 2
    with start_stack(kind, folder, workers=1, **SETTINGS) as running:
        report = model_faults.disturb_model(running, moves, Random(seed).sample(faults, len(faults)), seed, log=print)
    print(f"{kind}: {moves} moves, {len(faults)} faults, {report}", flush=True)
    return not report.wrong and not report.stale


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", nargs="*", default=["sqlite", "postgres", "restart"])
    parser.add_argument("--faults", type=int, default=100, help="on each stack")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--models", action="store_true", help="serve, move and retrain a named model under faults")
    parser.add_argument("--moves", type=int, default=100, help="of its alias")
    options = parser.parse_args()
    if unknown := set(options.runs) - {*FAULTS, "restart"}:
        parser.error(f"no run is named {unknown.pop()}")
    for name in options.runs:
        folder = Path(tempfile.mkdtemp(prefix=f"foldwise-faults-{name}-"))
        print(f"{name}: the logs are in {folder}, which is kept if the run fails", flush=True)
        harness, count = (run_models, options.moves) if options.models else (run, options.faults)
        if not (restart(folder) if name == "restart" else harness(name, count, options.seed, folder)):
            raise SystemExit(1)
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
