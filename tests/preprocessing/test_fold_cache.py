"""What folds keep for other candidates stays within a bound, however many splits and terms a job has."""

import tracemalloc

import numpy as np
import pandas as pd

import foldwise
from foldwise.preprocessing.fold import StageCache


def test_a_job_does_not_keep_each_splits_terms():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 11))).add_prefix("x")
    candidate = {"learner": "knn", "transform": "polynomial", "degree": 4}
    keys = {"target": "x10", "candidates": [candidate], "solver": "refit"}
    foldwise.select(frame[:20], **keys)  # Imports what it needs, which would count too.
    tracemalloc.start()
    try:
        foldwise.select(frame, **keys, validation={"folds": 10, "repeats": 2})
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    one_split = 8 * len(frame) * 1_000
    assert one_split < peak < 8 * one_split


def test_the_output_that_was_used_longest_ago_makes_room():
    cache, sides = StageCache(limit=2_000), (np.zeros(100), np.zeros(25))
    cache.put("first", sides)
    cache.put("second", sides)
    cache.get("first")
    cache.put("third", sides)
    cache.put("too large", (np.zeros(300), np.zeros(1)))
    assert [key for key in ("first", "second", "third", "too large") if cache.get(key)] == ["first", "third"]
    assert cache.size == 2_000
