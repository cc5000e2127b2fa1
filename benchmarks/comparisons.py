"""How often two equally good models are called different, whatever they have seen: python -m benchmarks.comparisons

The target is a + b + noise, and one model reads a while the other reads b. Both remember their training rows.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

import foldwise
from foldwise.schemas.retraining import JobComparison

ROWS = 200
MEMORISER = {"learner": "knn", "n_neighbors": 1}
TREE = {"learner": "decision_tree"}

Cases = Iterator[tuple[str, JobComparison | None]]


def _select(table: pd.DataFrame, features: str, block: dict[str, Any], **keys: Any) -> foldwise.Selection:
    keys = {"validation": {"folds": 5}, "metric": "mse", **keys}
    return foldwise.select(table, target="y", features=list(features), candidates=[block], **keys)


def _numbers(random: np.random.Generator, rows: int = ROWS) -> pd.DataFrame:
    a, b, noise = random.normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "y": a + b + noise})


def _on_tests(random: np.random.Generator) -> Cases:
    ours, theirs, fresh = (_numbers(random) for _ in range(3))
    first, second = _select(ours, "a", MEMORISER), _select(theirs, "b", MEMORISER)
    for name, parts in {
        "Test: neither saw a row": [fresh],
        "Test: one saw half": [ours, fresh],
        "Test: one saw nine tenths": [ours, fresh[:22]],
        "Test: one saw half, the other a tenth": [ours, theirs[:40], fresh[:160]],
    }.items():
        yield name, first.compare(second, pd.concat(parts).sample(frac=1, random_state=random))
    overlapping = _select(pd.concat([ours[50:], theirs[:50]]), "b", MEMORISER)
    yield "Held-out rows: tables share three quarters", first.compare(overlapping)
    yield "Rerun: the table is replaced", first.rerun(theirs).result.against_earlier
    yield "Rerun: the table is extended", first.rerun(pd.concat([ours, fresh])).result.against_earlier


def _on_categories(random: np.random.Generator) -> Cases:
    def table() -> pd.DataFrame:
        cells = pd.DataFrame(random.integers(6, size=(ROWS, 3)), columns=[*"abc"])
        return cells.assign(y=np.where(cells.a + cells.b + random.normal(0, 3, ROWS) > 5, "yes", "no"))

    ours = table()
    first, second = (_select(t, f, TREE, metric="error_rate") for t, f in ((ours, "ac"), (table(), "bc")))
    test = pd.concat([ours[:100], table()]).sample(frac=1, random_state=random)
    yield "Test of few categories: one saw a third", first.compare(second, test)


def _on_groups(random: np.random.Generator) -> Cases:
    def visits(people: pd.DataFrame) -> pd.DataFrame:
        table = pd.concat([people] * 3)
        return table.assign(y=table.y + random.normal(0, 0.3, len(table)))

    ours, theirs, fresh = (_numbers(random, 70).assign(person=70 * part + np.arange(70)) for part in range(3))
    first, second = (_select(visits(t), f, MEMORISER, group_column="person") for t, f in ((ours, "a"), (theirs, "b")))
    yield "Test of groups: one knew half", first.compare(second, visits(pd.concat([ours, fresh])))
    yield "Rerun of groups: half are known", first.rerun(visits(pd.concat([ours, fresh]))).result.against_earlier


def _in_time(random: np.random.Generator) -> Cases:
    table = _numbers(random, 2 * ROWS).assign(day=np.arange(2 * ROWS))
    earlier = _select(table[:ROWS], "a", MEMORISER, validation={"scheme": "time_series", "time_column": "day"})
    yield "Rerun in time order: the table is extended", earlier.rerun(table).result.against_earlier


def _after_a_search(random: np.random.Generator) -> Cases:
    """All the candidates are equally useless, so the best of them is only lucky."""
    old, new = (pd.DataFrame(random.normal(size=(100, 4)), columns=[*"abcy"]) for _ in range(2))
    trees = {**TREE, "max_features": 0.3, "min_samples_leaf": list(range(2, 6)), "max_depth": list(range(20, 24))}
    yield "Rerun: the best of 16 by luck", _select(old, "abc", trees).rerun(new).result.against_earlier


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    calls, trials = defaultdict(list), parser.parse_args().trials
    for trial in range(trials):
        for cases in (_on_tests, _on_categories, _on_groups, _in_time, _after_a_search):
            for name, found in cases(np.random.default_rng([1, trial])):
                if found is None or found.low is None or found.high is None:
                    raise RuntimeError(f"{name}: trial {trial} gave no interval.")
                calls[name].append((found.high < 0, found.low > 0, found.rows))
    print(
        f"| Case, {trials} trials | First called better | Second called better | Rows compared |\n" + "| --- " * 4 + "|"
    )
    for name, each in calls.items():
        first, second, rows = np.mean(each, axis=0)
        print(f"| {name} | {first:.1%} | {second:.1%} | {rows:.0f} |")


if __name__ == "__main__":
    main()
