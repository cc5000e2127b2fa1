"""Prediction intervals, and sets of labels, from a model card's `interval_rule`. Needs numpy and pandas."""

from typing import Any

import numpy as np
import pandas as pd


def level_of(cell: Any) -> str:
    """One spelling for a level, whether it was read as text, as a number or as a boolean."""
    return str(cell).casefold().removesuffix(".0")


def intervals(rule: Any, frame: pd.DataFrame, predictions: Any) -> Any:
    """The low and the high end for each row. [rows, 2]"""
    log_scale = np.zeros(len(predictions))
    for term in rule["terms"]:
        cells = pd.Series(predictions) if term["column"] is None else frame[term["column"]]
        if term["knots"]:
            part = np.interp(cells.to_numpy(float, na_value=np.nan), term["knots"], term["log_factors"])
        else:
            known = dict(zip(term["levels"], term["log_factors"], strict=True))
            part = np.array([known.get(level_of(cell), 0.0) for cell in cells])
        log_scale += np.where(cells.isna(), term["if_missing"], part)
    return ends_around(rule, np.ravel(predictions), np.exp(log_scale))


def ends_around(rule: Any, predictions: Any, scales: Any) -> Any:
    """The low and the high end for rows of these scales. [rows, 2]"""
    floor, holds = 0 if rule["never_negative"] else -np.inf, rule.get("holds_prediction")
    centres = np.maximum(predictions, floor) if holds else predictions
    low, high = (np.maximum(centres + scales * rule[end], floor) for end in ("below", "above"))
    return np.column_stack([np.minimum(low, predictions) if holds else low, high])


def label_sets(rule: Any, labels: Any, predictions: Any, probabilities: Any) -> Any:
    """Whether each label is in each row's set. The predicted one always is. [rows, labels]"""
    return (probabilities >= rule["least_probability"]) | (np.reshape(predictions, (-1, 1)) == np.asarray(labels))
