"""Many callers at once: no 5xx, no job lost or doubled, level memory, and no job starved by a large one.

python -m benchmarks.service.load [postgres] [sqlite] [--scale 0.1]

Each client uploads a table of its own, then submits a job, waits for it and reads its leaderboard, ten times over.
One submission in five is sent twice with the same Idempotency-Key, as after a lost answer.
"""

import argparse
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.caller import Caller
from benchmarks.service.faults import units_run_again
from tests.app.calls import table
from tests.services import eventually, stack

CLIENTS = {"postgres": 50, "sqlite": 10}
JOBS_EACH, PROCESSES = 10, 2
SMALL = {
    "target": "y",
    "validation": {"folds": 5},
    "candidates": [{"learner": "ridge", "alpha": [0.1, 1, 10, 100]}, {"learner": "knn", "n_neighbors": [5, 15]}],
}
LARGE = {
    "target": "y",
    "validation": {"folds": 10, "repeats": 20},
    "candidates": [{"learner": "random_forest", "n_estimators": 300, "min_samples_leaf": [1, 4]}],
}


def parts(running):
    named = {"api": running.api, "worker": running.workers[0], "postgres": running.postgres, "redis": running.redis}
    return {name: server for name, server in named.items() if server}


def megabytes(server):
    """Proportional set size, which counts a shared page once over all the processes that share it."""
    total = 0
    for member in server.family():
        with suppress(psutil.NoSuchProcess):
            total += member.memory_full_info().pss
    return total / 1e6


def cpu_seconds(server):
    """Of its processes, and of those that they have seen end."""
    total = 0
    for member in server.family():
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def crowd(running, clients):
    """Print what the crowd met, and raise if a promise was broken."""
    total, ended, memory, lock = clients * JOBS_EACH, [], {}, threading.Lock()

    def client(number):
        spec, results = SMALL | {"dataset_id": caller.upload(table(200, seed=number))}, []
        for turn in range(JOBS_EACH):
            started, key = time.monotonic(), f"{number}-{turn}"
            job_id = caller.submit(spec, key)
            assert turn % 5 or caller.submit(spec, key) == job_id, "a retry made a second job"
            job = caller.ended(job_id)
            caller.seconds["submit to result"].append(time.monotonic() - started)
            results.append(caller.call("GET", f"/v1/jobs/{job_id}/candidates", timed_as="leaderboard").json())
            with lock:
                ended.append(job)
                if len(ended) % (total // 5) == 0:
                    memory[len(ended)] = {name: megabytes(server) for name, server in parts(running).items()}
        assert results == results[:1] * JOBS_EACH, "one spec gave two results"

    with Caller(running.url) as caller, ThreadPoolExecutor(clients) as threads:
        before, started = {name: cpu_seconds(server) for name, server in parts(running).items()}, time.monotonic()
        list(threads.map(client, range(clients)))
        seconds = time.monotonic() - started
        spent = {name: cpu_seconds(server) - before[name] for name, server in parts(running).items()}
        listed = [job["id"] for job in caller.items("/v1/jobs")]

    units = sum(job["progress"]["total"] for job in ended)
    print(f"  {clients} clients, {total} jobs, {units} units in {seconds:.1f} s: {total / seconds:.1f} jobs a second")
    print(f"  answers {dict(caller.statuses)}; units run again: {units_run_again(running)}")
    for name in "upload", "submit", "leaderboard", "submit to result":
        median, high, most = np.percentile(caller.seconds[name], [50, 95, 100])
        print(f"  {name}: median {median:.3f} s, 95% {high:.3f} s, most {most:.3f} s")
    print("  CPU a job:", ", ".join(f"{name} {1000 * each / total:.0f} ms" for name, each in spent.items()))
    for name in spent:
        print(f"  {name} MB after {list(memory)} jobs:", *(f"{sizes[name]:.0f}" for sizes in memory.values()))
    assert all(200 <= status < 300 for status in caller.statuses), "a request failed"
    assert sorted(listed) == sorted(job["id"] for job in ended), "a job was lost or doubled"


def small_behind_large(running):
    with Caller(running.url) as caller:
        dataset = {"dataset_id": caller.upload(table(500, seed=0))}

        def small_job():
            started = time.monotonic()
            caller.ended(caller.submit(SMALL | dataset))
            return time.monotonic() - started

        alone, large = small_job(), caller.submit(LARGE | dataset)
        eventually(lambda: caller.job(large)["progress"]["done"] >= PROCESSES)
        started, first = time.monotonic(), caller.job(large)["progress"]["done"]
        waits = [small_job() for _ in range(10)]
        progress = caller.job(large)["progress"]
        unit_seconds = PROCESSES * (time.monotonic() - started) / max(progress["done"] - first, 1)
        assert caller.call("POST", f"/v1/jobs/{large}/cancel").json()["status"] == "cancelled"
    print(
        f"  a small job takes {alone:.2f} s alone. Behind {progress['total'] - progress['done']} units of about "
        f"{unit_seconds:.1f} s each: median {np.median(waits):.2f} s, most {max(waits):.2f} s of {len(waits)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stacks", nargs="*", default=list(CLIENTS))
    parser.add_argument("--scale", type=float, default=1, help="the share of the clients to run")
    options = parser.parse_args()
    if unknown := set(options.stacks) - CLIENTS.keys():
        parser.error(f"no stack is named {unknown.pop()}")
    for kind in options.stacks:
        print(f"{kind}: one API process, one worker of {PROCESSES} processes", flush=True)
        with (
            tempfile.TemporaryDirectory(prefix="foldwise-load-") as name,
            stack(kind, Path(name), processes=PROCESSES) as running,
        ):
            crowd(running, max(1, round(CLIENTS[kind] * options.scale)))
            small_behind_large(running)


if __name__ == "__main__":
    main()
