"""The engine's jobs, run by this code and by a release that is unpacked from a git commit.

Both use this interpreter and its libraries, so only Foldwise's own code differs.
"""

import atexit
import os
import pickle
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.contest import Options, Peer, Row, Timing, compared
from benchmarks.speed import linear, staged
from foldwise.numerics.arrays import Floats

MAX_SLOWDOWN = 1.3
_ROOT = Path(__file__).parents[2]
_SHORT = (*linear.JOBS, "knn")
_FEWEST_SHORT_ROUNDS = 9


class EngineProcess:
    """A process that runs jobs with the Foldwise and the benchmarks of one source tree."""

    def __init__(self, tree: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("release_process.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONPATH": str(tree)},
        )
        atexit.register(self._process.communicate)

    def send(self, request: tuple[pd.DataFrame, dict[str, Any]] | None = None) -> None:
        """A new job, or None to run the last one again."""
        pickle.dump(request, self._process.stdin)
        self._process.stdin.flush()

    def receive(self) -> tuple[float, Floats, int]:
        """The CPU seconds, the fold errors and m*."""
        return pickle.load(self._process.stdout)


@cache
def _processes(commit: str) -> tuple[EngineProcess, EngineProcess]:
    archive = subprocess.run(["git", "archive", commit], cwd=_ROOT, stdout=subprocess.PIPE, check=True).stdout
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return EngineProcess(_ROOT), EngineProcess(Path(folder.name))


def _job(name: str, options: Options) -> tuple[str, pd.DataFrame, dict[str, Any]] | None:
    if job := linear.JOBS.get(name):
        return f"{job.title}; {(rows := options.rows(job.rows)):,} × {job.columns}", job.frame(rows), job.spec()
    found = staged.job_of(name, options)
    return found and (found[0], found[1].data.to_pandas(), found[2])


def beside_release(name: str, options: Options) -> Iterator[Row]:
    """The sides take turns at a short job, after a run that is not counted. They run a long one at the same time."""
    if not (job := _job(name, options)):
        return
    (title, frame, spec), sides = job, _processes(options.release)

    def at_once(request: tuple[pd.DataFrame, dict[str, Any]] | None) -> list[tuple[float, Floats, int]]:
        for side in sides:
            side.send(request)
        return [side.receive() for side in sides]

    rounds = [at_once((frame, spec))]
    if name in _SHORT:
        turns = range(max(options.rounds, _FEWEST_SHORT_ROUNDS))
        rounds = [[side.send() or side.receive() for side in sides] for _ in turns]
    else:
        rounds += [at_once(None) for _ in range(options.rounds - 1)]
    ours, theirs = (median(runs[side][0] for runs in rounds) for side in range(2))
    (_, errors, best), (_, their_errors, their_best) = rounds[-1]
    row = compared(title, ours, errors, Peer(options.release, None), [Timing(theirs, their_errors)])
    faults = ["ANOTHER m*"] * (best != their_best) + ["TOO SLOW"] * (ours > MAX_SLOWDOWN * theirs)
    check = "; ".join([row.check, f"{ours / theirs:.2f} of its time", *faults])
    yield replace(row, check=check, agrees=row.agrees and not faults)


BENCHMARKS = {f"release-{name}": partial(beside_release, name) for name in (*linear.JOBS, *staged.BENCHMARKS)}
