"""Test errors of `auto` and of its peers, as a Markdown table and a plot of error over time.

TABLES is a folder with NAME.train.csv.gz, NAME.test.csv.gz, and an index.json that lists each table's `name`, `target`
and `metric` (rmse, roc_auc or log_loss). In its place, `large` generates a million rows of 30 numbers.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from matplotlib.figure import Figure
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

import foldwise


@dataclass(frozen=True)
class TestedTable:
    name: str
    target: str
    metric: str
    train: Path
    test: Path

    def error(self, predicted: pd.DataFrame) -> float:
        """From one column of predictions, or a column of probabilities named for each label."""
        truth = (pd.read_parquet if self.test.suffix == ".parquet" else pd.read_csv)(self.test)[self.target]
        if self.metric == "rmse":
            return root_mean_squared_error(truth, predicted.iloc[:, 0])
        labels = sorted(truth.astype(str).unique())
        if self.metric == "roc_auc":
            return 1 - roc_auc_score(truth.astype(str) == labels[1], predicted[labels[1]])
        return log_loss(truth.astype(str), predicted[labels], labels=labels)


def large_table(folder: Path, rows: int) -> TestedTable:
    """Friedman's first function, with products, steps and noise in further columns."""
    random = np.random.default_rng(0)
    x = random.random((rows + 100_000, 30))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    y += 8 * x[:, 5] * x[:, 6] * x[:, 7] + 4 * ((x[:, 8] > 0.6) ^ (x[:, 9] > 0.3)) + np.sin(9 * x[:, 10:20]).sum(axis=1)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y + random.normal(size=len(y)))
    table = TestedTable(f"{rows:,} × 30", "y", "rmse", folder / "train.parquet", folder / "test.parquet")
    frame[:rows].to_parquet(table.train)
    frame[rows:].to_parquet(table.test)
    return table


def ours(table: TestedTable, seconds: float, cores: int) -> tuple[float, float]:
    task, start = "regression" if table.metric == "rmse" else "classification", time.monotonic()
    spec = {"target": table.target, "task": task, "metric": table.metric, "auto": True, "time_budget": seconds}
    selection = foldwise.select(table.train, spec, workers=cores)
    took = time.monotonic() - start
    with warnings.catch_warnings(action="ignore"):
        predicted = selection.predict(table.test)
    if table.metric != "rmse":
        predicted = predicted.rename(columns=lambda name: name.removeprefix("probability:"))
    return table.error(predicted), took


def theirs(python: str, peer: str, table: TestedTable, seconds: float, cores: int) -> tuple[float, float]:
    """NaN where the peer fails on the table."""
    with tempfile.NamedTemporaryFile(suffix=".csv") as out:
        program = Path(__file__).with_name("peers.py")
        command = [
            python,
            "-P",
            program,
            peer,
            table.train,
            table.test,
            table.target,
            table.metric,
            seconds,
            cores,
            out.name,
        ]
        threads = {"OMP_NUM_THREADS": str(cores), "OPENBLAS_NUM_THREADS": str(cores)}
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=os.environ | threads)
        if done.returncode:
            reason = done.stderr.strip().rpartition("\n")[-1] or f"exit status {done.returncode}"
            print(f"{peer} failed on {table.name}: {reason}", file=sys.stderr)
            return np.nan, np.nan
        return table.error(pd.read_csv(out.name)), float(done.stdout.split()[-1])


def watch_memory(peaks: list[int]) -> None:
    """The most that this process or any of its workers holds."""
    while True:
        with suppress(psutil.NoSuchProcess):
            own = [each for each in psutil.Process().children() if "peers.py" not in " ".join(each.cmdline())]
            peaks[0] = max(peaks[0], *(each.memory_info().rss for each in [psutil.Process(), *own]))
        time.sleep(0.5)


def plot(results: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for tool, own in results.groupby("tool"):
        means = own.groupby("budget")[["seconds", "log_ratio"]].mean()
        axes.plot(means.seconds, np.exp(means.log_ratio), "o-", label=tool)
    axes.set(xlabel="Seconds taken, on average", ylabel="Test error over the best peer's", xlim=(0, None))
    axes.legend(frameon=False)
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.auto", description=__doc__)
    parser.add_argument("tables", metavar="TABLES")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--seconds", type=float, nargs="+", default=[15, 60], help="Foldwise's budgets (15 60)")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the table `large`")
    parser.add_argument("--peers", nargs="*", default=["autogluon", "flaml"])
    parser.add_argument("--peer-seconds", type=float, default=60, help="each peer's budget (60)")
    parser.add_argument("--peers-python", default=sys.executable, help="a Python that has the peers")
    parser.add_argument("--plot", type=Path, help="a PNG file to write")
    given, rows, peaks = parser.parse_args(), [], [0]
    with tempfile.TemporaryDirectory() as scratch:
        if given.tables == "large":
            tables = [large_table(Path(scratch), given.rows)]
        else:
            folder = Path(given.tables)
            tables = [
                TestedTable(
                    each["name"],
                    each["target"],
                    each["metric"],
                    *(folder / f"{each['name']}.{part}.csv.gz" for part in ("train", "test")),
                )
                for each in json.loads((folder / "index.json").read_text())
                if not given.only or each["name"] in given.only
            ]
        threading.Thread(target=watch_memory, args=(peaks,), daemon=True).start()
        print("| Table | Tool | Budget | Seconds | Test error |\n| --- | --- | ---: | ---: | ---: |")
        for table in tables:
            runs = [("Foldwise", each) for each in given.seconds] + [(peer, given.peer_seconds) for peer in given.peers]
            for tool, budget in runs:
                if tool == "Foldwise":
                    error, seconds = ours(table, budget, given.cores)
                else:
                    error, seconds = theirs(given.peers_python, tool, table, budget, given.cores)
                rows.append({"table": table.name, "tool": tool, "budget": budget, "seconds": seconds, "error": error})
                print(f"| {table.name} | {tool} | {budget:g} | {seconds:.0f} | {error:.5g} |", flush=True)
    results = pd.DataFrame(rows)
    print(f"\nThe largest of Foldwise's processes held {peaks[0] / 2**30:.2f} GiB.")
    if given.peers:
        best_peer = results.table.map(results[results.tool != "Foldwise"].groupby("table").error.min())
        results["log_ratio"] = np.log((results.error / best_peer).clip(0.8, 1.25))
        print("Geometric mean of the error over the best peer's, each ratio kept within 0.8 and 1.25:")
        print(np.exp(results.groupby(["tool", "budget"]).log_ratio.mean()).round(3).to_string())
        if given.plot:
            plot(results, given.plot)


if __name__ == "__main__":
    main()
