"""Many small jobs in a row: memory, open files and temporary files must stay level.

python -m benchmarks.service.drain [sqlite] [postgres] [--jobs 2000]

Each job comes with a table of its own, and is then asked for a prediction and a download. Nothing is deleted.
"""

import argparse
import json
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.caller import Caller
from benchmarks.service.load import megabytes
from tests.app.calls import as_file, table
from tests.services import STACKS, stack

SPEC = {"target": "y", "validation": {"folds": 3}, "candidates": [{"learner": "ridge", "alpha": [0.1, 10]}]}
STAGES, CALLERS = 10, 3
# The usual cache holds 500 of these models, and would look like a leak while it fills.
MODEL_CACHE_BYTES = 2**24
# What may be added between the end of the second stage, when all has loaded, and the end of the last.
ALLOWED = {"API MB": 20, "worker MB": 20, "open files": 20, "temporary files": 0}


def one_job(caller, number):
    frame = table(40, seed=number)
    job = caller.call("POST", "/v1/jobs/upload", files=as_file(frame), data={"spec": json.dumps(SPEC)}).json()
    path = f"/v1/jobs/{caller.ended(job['id'])['id']}"
    caller.call("POST", f"{path}/predictions", json={"rows": frame.head(1).to_dict("records")})
    caller.call("GET", f"{path}/candidates/0/held-out")


def measure(running, folder):
    # A worker takes its last wake-ups a moment after its last job.
    time.sleep(0.5)
    descriptors = 0
    for member in (*running.api.family(), *running.workers[0].family()):
        with suppress(psutil.NoSuchProcess):
            descriptors += member.num_fds()
    places = ("tmp", "data/cache/scratch", "data/run", "data/broker")
    return {
        "API MB": round(megabytes(running.api)),
        "worker MB": round(megabytes(running.workers[0])),
        "open files": descriptors,
        "temporary files": sum(1 for place in places for _ in (folder / place).rglob("*")),
    }


def drain(kind, jobs, folder):
    """Return whether all stayed level."""
    (folder / "tmp").mkdir()
    os.environ["TMPDIR"] = str(folder / "tmp")
    stages, started = [], time.monotonic()
    with (
        stack(kind, folder, model_cache_bytes=MODEL_CACHE_BYTES) as running,
        Caller(running.url) as caller,
        ThreadPoolExecutor(CALLERS) as threads,
    ):
        for stage in range(STAGES):
            numbers = range(jobs * stage // STAGES, jobs * (stage + 1) // STAGES)
            list(threads.map(lambda number: one_job(caller, number), numbers))
            stages.append(measure(running, folder))
            print(f"{kind}: {numbers.stop} jobs, {time.monotonic() - started:.0f} s: {stages[-1]}", flush=True)
    grown = [name for name, allowed in ALLOWED.items() if stages[-1][name] - stages[1][name] > allowed]
    print(f"{kind}: answers {dict(caller.statuses)};", f"GREW: {', '.join(grown)}" if grown else "all stayed level")
    return not grown


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stacks", nargs="*", default=["sqlite"])
    parser.add_argument("--jobs", type=int, default=2_000)
    options = parser.parse_args()
    if unknown := set(options.stacks) - set(STACKS):
        parser.error(f"no stack is named {unknown.pop()}")
    for kind in options.stacks:
        with tempfile.TemporaryDirectory(prefix="foldwise-drain-") as name:
            if not drain(kind, options.jobs, Path(name)):
                raise SystemExit(1)


if __name__ == "__main__":
    main()
