"""Text, many levels and very wide tables: speed beside `GridSearchCV` over the very same Pipeline, and memory."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import foldwise
from benchmarks.contest import Options, Outcome, Peer, Row, Timing, contest, cpu_seconds, figure
from benchmarks.speed.scaling import use_of

_TIMED_SPLITS = 3


def messages(rows: int) -> pd.DataFrame:
    """Fifteen words a row, drawn by Zipf's law, of which some hundreds tell the class."""
    random = np.random.default_rng(0)
    letters = random.choice(list("etaoinshrdlcumwfgypb"), (30_000, 8))
    vocabulary = np.array(
        ["".join(word[:length]) for word, length in zip(letters, random.integers(3, 9, 30_000), strict=True)]
    )
    shares = 1 / np.arange(3, len(vocabulary) + 3)
    words = random.choice(len(vocabulary), (rows, 15), p=shares / shares.sum())
    score = (random.normal(size=len(vocabulary)) * (np.arange(len(vocabulary)) < 300))[words].sum(axis=1)
    return pd.DataFrame(
        {"message": list(map(" ".join, vocabulary[words])), "y": score + random.normal(size=rows) > np.median(score)}
    )


def listings(rows: int) -> pd.DataFrame:
    """A text, a category of 400 levels and five numbers."""
    random, frame = np.random.default_rng(1), messages(rows)
    numbers, seller = random.normal(size=(rows, 5)), random.integers(0, 400, rows)
    y = frame.y + random.normal(size=400)[seller] + numbers[:, 0] * numbers[:, 1] + random.normal(size=rows)
    return frame.assign(seller=[f"s{each}" for each in seller], **{f"x{k}": numbers[:, k] for k in range(5)}, y=y)


def genes(columns: int) -> pd.DataFrame:
    x = np.random.default_rng(0).normal(size=(200, columns))
    return pd.DataFrame(x).add_prefix("g").assign(y=x[:, :10].sum(axis=1) > 0)


def same_pipeline(frame: pd.DataFrame, block: dict[str, Any], varied: list[str], tolerance: float) -> Peer:
    """`GridSearchCV` over a clone of a g that Foldwise made, with one refit."""
    first = {key: value[0] if key in varied else value for key, value in block.items()}
    model = foldwise.select(frame, target="y", candidates=[first], validation={"scheme": "holdout"}).model

    def run(outcome: Outcome) -> Timing:
        grid = [{f"learner__{key}": [params[key]] for key in varied} for params in outcome.candidates]
        splits, scoring = list(outcome.splits()), "accuracy" if outcome.classes else "neg_mean_squared_error"
        timed = splits[:_TIMED_SPLITS]
        search = GridSearchCV(clone(model), grid, scoring=scoring, cv=timed, error_score="raise", refit=False)
        with warnings.catch_warnings(action="ignore"):
            seconds, _ = cpu_seconds(lambda: search.fit(outcome.x, outcome.y))
            refit, _ = cpu_seconds(lambda: clone(model).set_params(**search.best_params_).fit(outcome.x, outcome.y))
        errors = np.full(outcome.errors.shape, np.nan)
        for split in range(len(timed)):
            errors[:, split] = outcome.classes - search.cv_results_[f"split{split}_test_score"]
        return Timing(seconds * len(splits) / len(timed) + refit, errors, len(timed) < len(splits))

    return Peer("`GridSearchCV`", run, tolerance)


def boosting_on_text(options: Options) -> Iterator[Row]:
    frame = listings(options.rows(3_000))
    block = {"learner": "lightgbm", "n_estimators": list(range(20, 201, 20)), "num_leaves": [4, 8, 16, 32]}
    block |= {"text": "svd", "categories": "target"}
    spec = {"target": "y", "validation": {"folds": 3}, "candidates": [block]}
    peer = same_pipeline(frame, block, ["n_estimators", "num_leaves"], 1e-6)
    yield from contest(f"LightGBM, 10 × 4 candidates, {len(frame):,} rows with text", frame, spec, [peer], options)


def tfidf(options: Options) -> Iterator[Row]:
    frame = messages(options.rows(5_000))
    block = {"learner": "logistic_regression", "C": np.geomspace(0.03, 30, 10).round(3).tolist(), "text": "tfidf"}
    spec = {"target": "y", "candidates": [block]}
    peer = same_pipeline(frame, block, ["C"], 5e-3)
    yield from contest(f"TF-IDF, 10 values of C, {len(frame):,} rows", frame, spec, [peer], options)


def memory(options: Options) -> Iterator[Row]:
    """The peak past the idle process's, which counts the typed table."""
    cases = [
        (messages, 100_000, "rows of text", {"text": "tfidf"}),
        (genes, 50_000, "numbers × 200", {"select": [20, 200]}),
    ]
    for make, size, noun, steps in cases:
        spec = {"target": "y", "validation": {"folds": 3}, "candidates": [{"learner": "logistic_regression", **steps}]}
        small, large = (use_of(make(options.rows(each)), spec).growth / 1e6 for each in (size // 10, size))
        job, ratio = f"Memory, {options.rows(size):,} {noun}", f"{figure(large / max(small, 1e-3))}× the memory"
        yield Row(job, f"{figure(large)} MB", "a tenth of them", f"{figure(small)} MB", ratio)


BENCHMARKS = {"boosting-on-text": boosting_on_text, "tfidf": tfidf, "steps-memory": memory}
