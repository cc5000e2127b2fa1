"""Store what this release writes, for every later release to open: `python -m tests.operations.make_release`.

Run it once for each release, and never again for one that is out. It makes releases/<version>/ with

    sqlite.zip      data/, a data folder; backup/, what `foldwise backup` made of it; answers.json
    postgres.zip    dump.sql, from pg_dump; data/, its files; answers.json
"""

import io
import json
import shutil
import subprocess
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from sqlalchemy import delete

from benchmarks.caller import Caller
from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.db.schema import WorkerRow
from tests.app.calls import table
from tests.services import STACKS, eventually, program, run_foldwise, stack

RELEASES = Path(__file__).with_name("releases")
FINISHED = [
    {
        "target": "y",
        "validation": {"folds": 4},
        "refine": True,
        "e_in": True,
        "diagnostics": ["learning_curve"],
        "candidates": [{"learner": ["ridge", "lasso"], "alpha": [0.01, 0.1, 10]}],
    },
    {
        "target": "kind",
        "metric": "log_loss",
        "validation": {"folds": 3},
        "nested": True,
        "candidates": [{"learner": "logistic_regression", "C": [0.1, 10]}, {"learner": "knn", "n_neighbors": 15}],
    },
    {
        "target": "y",
        "validation": {"scheme": "loo"},
        "candidates": [{"learner": "linear_regression", "transform": "legendre", "degree": [1, 2, 3]}],
    },
]
# Enough units to be stopped half way, from learners whose answers no library's version changes.
UNDER_WAY = {
    "target": "y",
    "solver": "refit",
    "validation": {"folds": 10, "repeats": 5},
    "candidates": [{"learner": "ridge", "alpha": [0.1, 1, 10, 100]}],
}


def generated():
    frame = table(80, seed=1)
    frame.loc[::17, "a"] = None
    return frame


def held_out(caller, job_id):
    text = caller.call("GET", f"/v1/jobs/{job_id}/candidates/0/held-out").text
    return pd.read_csv(io.StringIO(text)).to_dict("list")


def record(caller, job_id, rows):
    """What each route says of a finished job."""
    path = f"/v1/jobs/{job_id}"
    caller.ended(job_id)
    indexes = [candidate["index"] for candidate in caller.items(f"{path}/candidates")]
    paths = [path, f"{path}/candidates", f"{path}/tests", f"{path}/splits?limit=2"]
    paths += [f"{path}/candidates/{index}" for index in indexes]
    return {
        "routes": {each: caller.call("GET", each).json() for each in paths},
        "held_out": held_out(caller, job_id),
        "predicted": caller.call("POST", f"{path}/predictions", json={"rows": rows}).json(),
    }


def fill(running):
    """Finished, cancelled, half-done and queued jobs, a sealed test set and a key. Return what the service said."""
    key = run_foldwise("keys", "create", "ann", env=running.env).stdout.strip()
    rows = json.loads(generated().head(5).to_json(orient="records"))
    with Caller(running.url) as caller:
        caller.http.headers["Authorization"] = f"Bearer {key}"
        parts = caller.call("POST", f"/v1/datasets/{caller.upload(generated())}/split", json={}).json()
        train = {"dataset_id": parts["train"]["id"]}
        finished = [caller.ended(caller.submit(spec | train))["id"] for spec in (*FINISHED, UNDER_WAY)]
        caller.call("POST", f"/v1/jobs/{finished[0]}/tests", json={"dataset_id": parts["test"]["id"]})
        answers = {job_id: record(caller, job_id, rows) for job_id in finished}

        half_done = caller.submit(UNDER_WAY | train)
        eventually(lambda: caller.job(half_done)["progress"]["done"] >= 1)
        running.workers[0].stop()
        assert caller.job(half_done)["status"] == "running"
        queued, cancelled = caller.submit(FINISHED[0] | train, "a retried request"), caller.submit(FINISHED[1] | train)
        caller.call("POST", f"/v1/jobs/{cancelled}/cancel")
        return {
            "key": key,
            "rows": rows,
            "finished": answers,
            # Each with the finished job that has the same spec.
            "unended": {half_done: finished[-1], queued: finished[0]},
            "cancelled": cancelled,
            "retry": {"key": "a retried request", "spec": FINISHED[0] | train, "job": queued},
            "sealed": parts["test"]["id"],
            "datasets": caller.items("/v1/datasets"),
        }


def make(kind, folder, target):
    kept = folder / "kept"
    with stack(kind, folder, processes=1, auth="keys", data_dir=kept / "data") as running:
        (kept / "answers.json").write_text(json.dumps(fill(running)))
        running.api.stop()
        # Pulses name the host that this ran on.
        settings = Settings(data_dir=kept / "data", database_url=running.postgres and running.postgres.url)
        with closing(open_store(settings)) as store:
            with store.database.write() as session:
                session.execute(delete(WorkerRow))
            if kind == "sqlite":
                with closing(store.database.engine.raw_connection()) as connection:
                    connection.cursor().execute("VACUUM")
        if kind == "postgres":
            dump = [program("pg_dump"), "--no-owner", "--file", kept / "dump.sql", running.postgres.url]
            subprocess.run(dump, check=True)
        else:
            run_foldwise("backup", kept / "backup", env=running.env)
    shutil.rmtree(kept / "data" / "run")
    (kept / "data" / "reserve").unlink(missing_ok=True)  # Large, and written anew at each start.
    return shutil.make_archive(target, "zip", kept)


def main():
    release = RELEASES / version("foldwise")
    release.mkdir()
    for kind in STACKS:
        with tempfile.TemporaryDirectory(prefix="foldwise-release-") as name:
            made = Path(make(kind, Path(name), release / kind))
        print(f"{made.name}: {made.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
