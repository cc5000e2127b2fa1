"""CPU seconds of every feature through Python, the command line and HTTP, beside those of the job itself.

    python -m benchmarks.interfaces [ROWS...] [--skip PATTERN]

A command's seconds include its start, and those of a request all the processes of the service, less their idle
polling. Each feature is timed at its first use on a job.
The exit status is 1 if one takes longer than its job did through the same interface.
"""

import argparse
import json
import os
import re
import tempfile
import time
import warnings
from contextlib import chdir, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

import foldwise
from benchmarks.generated import mixed, series
from tests.services import environment, run_foldwise, serve

_SPEC = {"target": "y", "metric": "log_loss", "interval": 0.9}
_AUTOMATIC = _SPEC | {"effort": "quick"}
# On many rows even a quick search takes minutes, so a few fits set a far harder bar.
_LISTED = _SPEC | {
    "candidates": [{"learner": ["logistic_regression", "lightgbm"], "ngrams": "words"}],
    "validation": {"folds": 2},
    "ensemble": True,
}
_MOST_ROWS_TO_SEARCH = 10_000
# The service goes on loading libraries for a while after it is ready.
_START_SECONDS, _IDLE_SECONDS = 15, 3
_FORECAST = {"target": "y", "effort": "quick", "forecast": {"time_column": "day", "horizon": 7, "series": ["shop"]}}
_REPORT_PARTS = (
    *("answer", "estimates", "tests", "decisions", "search", "parameters", "held-out", "segments", "data", "model"),
    *("charts/held-out", "charts/search"),
)
JOB, FORECAST_JOB = "The job", "The forecast job"
_ARE_JOBS = (JOB, FORECAST_JOB, "Rerun")


def in_python(timed, spec, row):
    if not (found := timed(JOB, lambda: foldwise.select("table.csv", spec))):
        return
    timed("Leaderboard", found.leaderboard)
    timed("Held-out predictions", found.g_held_out)
    timed("Thresholds", found.thresholds)
    timed("Segments", partial(found.segments, "region"))
    timed("Predict one row", partial(found.predict, row))
    timed("Predict a file", partial(found.predict, "new.csv"))
    timed("Explain one row", partial(found.explain, [row]))
    timed("Test", partial(found.test, "new.csv"))
    timed("Compare", partial(found.compare, found, "new.csv"))
    timed("Model card", found.card)
    for format in "joblib", "skops", "onnx":
        timed(f"Export {format}", partial(found.export, f"model.{format}"))
    timed("Report", partial(found.report, "report.html"))
    timed("Reasons", found.reasons)
    timed("Rerun", partial(found.rerun, "new.csv"))


def over_http(timed, spec, row, client):
    def get(path):
        return httpx.get(f"{client.url}/v1/{path}", timeout=600).raise_for_status()

    def post(path, body):
        return httpx.post(f"{client.url}/v1/{path}", json=body, timeout=600).raise_for_status()

    if not (job := timed(JOB, lambda: client.run("table.csv", spec))):
        return None
    new, name = timed("Upload", partial(client.upload, "new.csv")), job.id
    timed("Histograms", partial(get, f"datasets/{new.id}/histograms"))
    timed("Dry run", partial(post, "jobs/dry-run", spec | {"dataset_id": new.id}))
    timed("Leaderboard", partial(client.leaderboard, job))
    timed("Held-out predictions", partial(client.g_held_out, job))
    timed("Thresholds", partial(client.thresholds, job))
    timed("Segments", partial(client.segments, job, "region"))
    timed("Predict one row", partial(post, f"jobs/{job.id}/predictions", {"rows": [row]}))
    timed("Predict a file", partial(client.predict, job, "new.csv"))
    timed("Explain one row", partial(client.explain, job, [row]))
    timed("Test", partial(client.test, job, new))
    timed("Compare", partial(client.compare, job, job, new))
    timed("Model card", partial(client.card, job))
    for format in "joblib", "skops", "onnx":
        timed(f"Export {format}", partial(client.export, job, f"model.{format}"))
    timed("Report", partial(client.report, job, "report.html"))
    timed("The report's parts", lambda: [get(f"jobs/{job.id}/report/{part}") for part in _REPORT_PARTS])
    timed("Reasons", partial(client.reasons, job))
    timed("Add a named model", partial(client.models.add, name, job))
    timed("Predict a file by name", partial(client.models.predict, name, "new.csv"))
    timed("Usage", partial(client.models.usage, name))
    timed("Split off a test set", partial(client.split, new, fraction=0.2))
    timed("Rerun", partial(client.models.retrain, name, "new.csv"))
    return job.id


def by_command(timed, spec, row, job_id, url):
    """Commands that have a folder use it. The others ask the service, whose job has answered the same before."""
    run = ("run", "table.csv", "--spec", json.dumps(spec), "--workers", 1, "--out", "out")
    if not timed(JOB, _command(*run)):
        return
    timed("Predict a file", _command("predict", "out", "new.csv", "--out", "predictions.csv"))
    timed("Test", _command("test", "out", "new.csv"))
    timed("Compare", _command("compare", "out", "out", "--test", "new.csv"))
    timed("Rerun", _command("rerun", "out", "new.csv"))
    if job_id is None:
        return
    timed("Leaderboard", _command("watch", job_id, "--url", url))
    timed("Segments", _command("segments", job_id, "region", "--url", url))
    timed("Explain one row", _command("explain", job_id, "--row", json.dumps(row), "--url", url))
    timed("Reasons", _command("explain", job_id, "--url", url))
    timed("Report", _command("download", job_id, "--url", url))


def forecasts(timer, client):
    timed = timer("Python")
    if found := timed(FORECAST_JOB, lambda: foldwise.select("past.csv", _FORECAST)):
        timed("Forecast from newer history", partial(found.forecast, "newer.csv"))
        timed("Forecast's report", partial(found.report, "report.html"))
    timed = timer("HTTP")
    if job := timed(FORECAST_JOB, lambda: client.run("past.csv", _FORECAST)):
        timed("Forecast from newer history", partial(client.forecast, job, "newer.csv"))
        timed("Forecast's report", partial(client.report, job, "report.html"))
    timed = timer("Command")
    if timed(FORECAST_JOB, _command("run", "past.csv", "--spec", json.dumps(_FORECAST), "--workers", 1)):
        timed("Forecast from newer history", _command("forecast", "past-results", "newer.csv"))


def _command(*words):
    return partial(run_foldwise, *words, env=environment(), seconds=3600)


def _clock(service):
    """A clock of `_spent`, less what the service spends on polling while it is idle."""
    before, _ = _spent(service), time.sleep(_IDLE_SECONDS)
    idle_rate = (_spent(service) - before) / _IDLE_SECONDS
    return lambda: _spent(service) - idle_rate * time.monotonic()


def _spent(service):
    """The CPU seconds so far of this process, of the commands that it has run, and of the service."""
    seconds = time.process_time() + sum(os.times()[2:4])
    for process in service.family():
        with suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def measure(rows, service, skip):
    """Seconds by feature and interface. `skip` is matched against names such as `HTTP: Reasons`."""
    seconds, of_all = {}, _clock(service)

    def timer(interface):
        clock = time.process_time if interface == "Python" else of_all

        def timed(feature, work):
            if skip and re.search(skip, f"{interface}: {feature}"):
                return None
            began, asked, found = clock(), time.monotonic(), work()
            seconds.setdefault(interface, {})[feature] = spent = max(clock() - began, 0)
            print(
                f"{rows:,} rows, {interface}: {feature}: {spent:.2f} s, in {time.monotonic() - asked:.2f} s", flush=True
            )
            return found

        return timed

    table, days = mixed(2 * rows), series(rows)
    table[:rows].to_csv("table.csv", index=False)
    table[rows:].to_csv("new.csv", index=False)
    is_newer = days.day > np.sort(days.day.unique())[-8]
    days[~is_newer].to_csv("past.csv", index=False)
    days[is_newer].to_csv("newer.csv", index=False)
    spec = _AUTOMATIC if rows <= _MOST_ROWS_TO_SEARCH else _LISTED
    row = json.loads(table.drop(columns="y").iloc[-1].to_json())
    with foldwise.Client(service.url) as client:
        in_python(timer("Python"), spec, row)
        by_command(timer("Command"), spec, row, over_http(timer("HTTP"), spec, row, client), service.url)
        forecasts(timer, client)
    return pd.DataFrame(seconds).reindex(list(dict.fromkeys(chain(*sorted(seconds.values(), key=len, reverse=True)))))


def too_slow(seconds):
    """The features that took longer than their job, each with its interface."""
    return [
        f"{interface}: {feature}"
        for (feature, interface), spent in seconds.drop(index=list(_ARE_JOBS), errors="ignore").stack().items()
        if spent > seconds.at[FORECAST_JOB if feature.startswith("Forecast") else JOB, interface]
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument(
        "--skip", metavar="PATTERN", help="such as 'Rerun|HTTP: Export'; a job takes its features with it"
    )
    given, slow = parser.parse_args(), []
    warnings.simplefilter("ignore")  # The notices of levels that are new.
    with tempfile.TemporaryDirectory(prefix="foldwise-") as folder, serve(Path(folder), workers=1) as service:
        time.sleep(_START_SECONDS)
        for rows in given.rows:
            with chdir(tempfile.mkdtemp(dir=folder)):
                seconds = measure(rows, service, given.skip)
            print(f"\n| {rows:,} rows, CPU seconds | {' | '.join(seconds)} |\n| --- |{' ---: |' * seconds.shape[1]}")
            for feature, each in seconds.iterrows():
                print(f"| {feature} | {' | '.join('' if np.isnan(spent) else f'{spent:.2f}' for spent in each)} |")
            slow += [f"{name}, on {rows:,} rows" for name in too_slow(seconds)]
    print("\nLonger than the job:", "; ".join(slow) or "nothing")
    return bool(slow)


if __name__ == "__main__":
    raise SystemExit(main())
