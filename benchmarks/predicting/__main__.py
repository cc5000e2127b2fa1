"""CPU time, on one thread, to predict one row and many with the model of `auto`, and with its peers.

TABLES is a folder with NAME.train.csv.gz, NAME.test.csv.gz, and an index.json that lists each table's `name`, `target`,
`task`, `metric` and further `spec`.
"""

import argparse
import json
import pickle
import statistics
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import cloudpickle
import joblib
import lightgbm
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import foldwise
from benchmarks.predicting.timing import many_rows, one_row
from foldwise.export.readers import from_onnx
from foldwise.onnx_graph.runtime import session_of

COLUMNS = ("Selection.predict", "joblib", "ONNX", "Its learners", "LightGBM", "AutoGluon")
_BOOSTING_ROUNDS, _WARMING_ROWS = 500, 5_000


def kept(path, make):
    """What `make` gives, or gave in an earlier run."""
    if not path.exists():
        path.write_bytes(cloudpickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def foldwise_ways(selection, folder):
    """For each way to predict, the function that is timed, and the one that makes its input of a frame."""
    for format in ("joblib", "onnx"):
        selection.export(folder / f"model.{format}")
    pipeline, session = joblib.load(folder / "model.joblib"), session_of((folder / "model.onnx").read_bytes())
    about, model = json.loads(session.get_modelmeta().custom_metadata_map["foldwise"]), selection._model
    method = "predict_proba" if model.has_probabilities else "predict"

    def feed(frame):
        typed = pd.DataFrame(pipeline["inputs"].transform(frame))
        readers = {"numbers": from_onnx.numbers, "dates": from_onnx.dates}
        return {
            kind: np.column_stack([readers.get(kind, from_onnx.strings)(typed[name]) for name in about[kind]])
            for kind in (each.name for each in session.get_inputs())
        }

    def terms(frame):
        columns, memo = pipeline["inputs"].transform(frame), {}
        return [(member.learner, member.terms(columns, memo)) for member in model.ensemble.members]

    return {
        "Selection.predict": (selection.predict, lambda frame: frame.iloc[0].to_dict() if len(frame) == 1 else frame),
        "joblib": (getattr(pipeline, method), lambda frame: frame),
        "ONNX": (lambda given: session.run(None, given), feed),
        "Its learners": (lambda pairs: [getattr(learner, method)(z) for learner, z in pairs], terms),
    }


def bare_booster(train, target, is_regression):
    """A LightGBM booster with default trees. It takes an array in which every other cell than a number is a code."""
    levels = {name: pd.Index(cells.unique()) for name, cells in train.items() if cells.dtype.kind not in "iuf"}

    def coded(frame):
        names = train.columns.drop(target)
        cells = [levels[name].get_indexer(frame[name]) if name in levels else frame[name] for name in names]
        return np.column_stack(cells).astype(float)

    y = train[target] if is_regression else pd.factorize(train[target])[0]
    classes = 1 if is_regression or y.max() == 1 else int(y.max()) + 1
    objective = "regression" if is_regression else "binary" if classes == 1 else "multiclass"
    settings = {"objective": objective, "num_class": classes, "num_threads": 1, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(coded(train), y), _BOOSTING_ROUNDS // classes)
    return lambda x: booster.predict(x, num_threads=1), coded


def autogluon_times(table, train, test, given):
    arguments = [train, test, table["target"], table["metric"], given.seconds, given.rows, given.most_seconds]
    command = [given.peers, "-m", "benchmarks.predicting.autogluon_peer", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(f"AutoGluon failed on {table['name']}: {done.stderr[-300:]}", file=sys.stderr)
        return None
    return json.loads(done.stdout.splitlines()[-1])


def measure(table, given, folder):
    """For each column, the seconds of one row, and what `many_rows` gives."""
    train, test = (given.tables / f"{table['name']}.{part}.csv.gz" for part in ("train", "test"))
    spec = {key: table[key] for key in ("target", "task", "metric")} | table["spec"]
    spec |= {"effort": given.effort} if given.effort else {"time_budget": given.seconds}
    selection = kept(folder / "selection.pickle", lambda: foldwise.select(train, spec))
    frame, times = pd.read_csv(test).drop(columns=table["target"]), {}
    ways = foldwise_ways(selection, folder)
    # A first long table writes the boosters' graphs, which a batch that is scaled up would count many times.
    selection.predict(frame.sample(_WARMING_ROWS, replace=True, random_state=0))
    ways["LightGBM"] = bare_booster(pd.read_csv(train), table["target"], table["task"] == "regression")
    for name, (predict, prepare) in ways.items():
        rows = [prepare(frame[at : at + 1]) for at in range(min(len(frame), 20))]
        times[name] = one_row(predict, rows), many_rows(predict, frame, given.rows, given.most_seconds, prepare)
    if given.peers:
        times["AutoGluon"] = kept(folder / "autogluon.pickle", lambda: autogluon_times(table, train, test, given))
    return {name: found for name, found in times.items() if found}


def show(title, by_table, ratio, ratio_title, unit):
    """`by_table` has, for each table and column, the seconds and whether they were scaled up."""
    print(f"\n| {title} | {' | '.join(COLUMNS)} | {ratio_title} |\n| --- |{' ---: |' * (len(COLUMNS) + 1)}")
    for times in by_table.values():
        if set(ratio) <= set(times):
            times["ratio"] = times[ratio[0]][0] / times[ratio[1]][0] / unit, False
    found = {name: [times[name][0] for times in by_table.values() if name in times] for name in (*COLUMNS, "ratio")}
    medians = {name: (statistics.median(each), False) for name, each in found.items() if each}
    for table, times in (by_table | {"Median": medians}).items():
        cells = (f"{times[name][0] * unit:.3g}{'*' * times[name][1]}" if name in times else "" for name in found)
        print(f"| {table} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.predicting", description=__doc__)
    parser.add_argument("tables", type=Path, metavar="TABLES")
    parser.add_argument("names", nargs="*", metavar="NAME", help="the tables to time (all)")
    parser.add_argument("--seconds", type=float, default=60, help="each side's budget for training (60)")
    parser.add_argument("--effort", help="in place of the budget, for Foldwise: the same models on any machine")
    parser.add_argument("--rows", type=int, default=100_000, help="the rows of a batch (100,000)")
    parser.add_argument("--most-seconds", type=float, default=60, help="a longer batch is scaled up from fewer rows")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter that has autogluon.tabular")
    parser.add_argument(
        "--keep", type=Path, metavar="FOLDER", help="where models and the peer's times last between runs"
    )
    given, found = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for table in json.loads((given.tables / "index.json").read_text()):
            if table["name"] in given.names or not given.names:
                (folder := (given.keep or Path(scratch)) / table["name"]).mkdir(parents=True, exist_ok=True)
                found[table["name"]] = measure(table, given, folder)
                print(table["name"], found[table["name"]], file=sys.stderr, flush=True)
    rows = {table: {name: (row, False) for name, (row, _) in times.items()} for table, times in found.items()}
    show("One row, ms", rows, ("AutoGluon", "Selection.predict"), "AutoGluon over ours", 1000)
    batches = {table: {name: batch for name, (_, batch) in times.items()} for table, times in found.items()}
    show(f"{given.rows:,} rows, s", batches, ("Selection.predict", "Its learners"), "Ours over its learners", 1)
    print("\n\\* Scaled up from fewer rows.")


if __name__ == "__main__":
    main()
