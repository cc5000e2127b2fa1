"""Faults while a named model is served, moved between versions and retrained: no answer may be wrong.

An answer is wrong if its numbers are not those of the version that it names, and stale if `live` had left that version
more than a second before it was asked for. Two API processes answer, and the alias is moved through one of them.
"""

import math
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from random import Random

import numpy as np

from benchmarks.caller import Caller
from benchmarks.service import fault_kinds
from tests.app.calls import RIDGE, as_file, table
from tests.services import Stack, eventually, foldwise_server, run_foldwise

MODEL = "/v1/models/price"
ROWS = table(3, seed=0).to_dict("records")
VERSIONS, GRACE_SECONDS = 3, 1
_EVERYWHERE = [fault_kinds.kill_api, fault_kinds.kill_worker, fault_kinds.kill_child, fault_kinds.damage_cache]
FAULTS = {
    "sqlite": [*_EVERYWHERE, fault_kinds.lock_sqlite, fault_kinds.fail_storage],
    "postgres": [*_EVERYWHERE, fault_kinds.restart_postgres, fault_kinds.crash_postgres, fault_kinds.restart_redis],
    "s3": [*_EVERYWHERE, fault_kinds.restart_postgres, fault_kinds.restart_s3],
}


@dataclass(frozen=True)
class Event:
    """A request about a version: when it was sent, and when its answer came."""

    version: int
    sent: float
    answered: float
    predictions: list[float] | None = None


@dataclass(frozen=True)
class Report:
    answers: int
    wrong: int
    stale: int
    longest_lag: float
    """The longest time from a move's answer to the sending of a request that still got the earlier version."""
    retrainings: Counter
    statuses: Counter


def disturb_model(running: Stack, moves: int, faults, seed, log=lambda line: None) -> Report:
    """The faults are spread evenly over the moves, and a retraining is under way at each."""
    random, stop = Random(seed), threading.Event()
    with ExitStack() as opened:
        options = running.api.options
        second = foldwise_server("api", running.api.log.parent, options["env"], name="second-api")
        opened.enter_context(second).start(wait=False)
        caller = opened.enter_context(Caller(running.url))
        expected = {version: _add_version(caller, version) for version in range(1, VERSIONS + 1)}
        caller.call("PUT", f"{MODEL}/aliases/next", json={"version": 1})
        readers = [opened.enter_context(Caller(url)) for url in (running.url, second.wait().url)]
        threads = opened.enter_context(ThreadPoolExecutor(len(readers) + 1))
        opened.callback(stop.set)
        asking = [threads.submit(_ask_until, stop, reader) for reader in readers]
        moved, started, striking = [Event(1, 0, 0)], [], None
        due = {(at * moves) // len(faults): fault for at, fault in enumerate(faults)}
        for number in range(moves):
            if fault := due.get(number):
                if striking:
                    striking.result()
                log(f"move {number + 1}/{moves} {fault.__name__}")
                started.append(_retrain(caller, len(started)))
                striking = threads.submit(fault, fault_kinds.Target(running, random, lambda: None))
            moved.append(_move(caller, random.choice([each for each in expected if each != moved[-1].version])))
            # Without the long pauses, every version would have been live within the last second.
            time.sleep(1.5 * GRACE_SECONDS if number % 10 == 9 else random.uniform(0, 0.1))
        striking.result()
        stop.set()
        answers = [answer for each in asking for answer in each.result()]
        decisions = _check_records(caller, moved, started)
        run_foldwise("verify", env=options["env"])
    wrong = sum(not np.allclose(each.predictions, expected[each.version], rtol=1e-9) for each in answers)
    lags = [_lag(each, moved) for each in answers]
    statuses = sum((reader.statuses for reader in readers), Counter())
    return Report(len(answers), wrong, sum(lag > GRACE_SECONDS for lag in lags), max(lags), decisions, statuses)


def _add_version(caller, version):
    """Returns what its job predicts, and deletes the job and its dataset."""
    dataset_id = caller.upload(table(seed=version).assign(y=lambda rows: rows.y * version))
    job_id = caller.ended(caller.submit(RIDGE | {"dataset_id": dataset_id}))["id"]
    said = caller.call("POST", f"/v1/jobs/{job_id}/predictions", json={"rows": ROWS}).json()["predictions"]
    assert caller.call("POST", f"{MODEL}/versions", json={"job_id": job_id}).json()["version"] == version
    for address in f"/v1/jobs/{job_id}", f"/v1/datasets/{dataset_id}":
        caller.call("DELETE", address)
    return said


def _ask_until(stop, caller):
    answers = []
    while not stop.wait(0.005):
        answer = caller.call("POST", f"{MODEL}/predictions", json={"rows": ROWS}, timed_as="predict").json()
        # The time of the try that was answered, and not of those before it.
        answered = time.monotonic()
        answers.append(
            Event(answer["version"], answered - caller.seconds["predict"][-1], answered, answer["predictions"])
        )
    return answers


def _move(caller, version):
    sent = time.monotonic()
    caller.call("PUT", f"{MODEL}/aliases/live", json={"version": version})
    return Event(version, sent, time.monotonic())


def _retrain(caller, turn):
    """It is about another alias, so that only the harness moves `live`."""
    file = as_file(table(200, seed=100 + turn).assign(y=lambda rows: rows.y + (turn + 1) * rows.b))
    return caller.call("POST", f"{MODEL}/retrainings", params={"alias": "next"}, files=file).headers["location"]


def _lag(answer, moved):
    """How long before the request its version had been left. Infinite if the alias never named it in time."""
    ends = [*(move.answered for move in moved[1:]), math.inf]
    stays = zip(moved, ends, strict=True)
    lags = [answer.sent - end for move, end in stays if move.version == answer.version and move.sent <= answer.answered]
    return max(0, min(lags, default=math.inf))


def _check_records(caller, moved, started):
    """Every move and every retraining is on record once. Returns the count of each decision."""

    def decision(address):
        found = caller.call("GET", address, params={"wait": 10}).json()
        return found["status"] != "running" and found

    decisions = [eventually(lambda address=address: decision(address), "a retraining") for address in started]
    history = caller.items(f"{MODEL}/alias-moves")[::-1]
    assert [each["version"] for each in history if each["alias"] == "live"] == [each.version for each in moved]
    added = caller.call("GET", MODEL).json()["versions"][VERSIONS:]
    assert {each["version"]: each["job_id"] for each in added} == {
        each["version"]: each["job"]["id"] for each in decisions
    }
    promoted = sorted(each["version"] for each in decisions if each["status"] == "promoted")
    assert [each["version"] for each in history if each["alias"] == "next"] == [1, *promoted]
    return Counter(each["status"] for each in decisions)
