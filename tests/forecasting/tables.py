"""Simulated series."""

import numpy as np
import pandas as pd

FORECAST = {"time_column": "day", "horizon": 7, "series": ["shop"], "known": ["offer"]}
TREES = {"learner": "lightgbm", "n_estimators": 30, "learning_rate": 0.2, "samples": 1_500}
NAIVE = [{"learner": "seasonal_naive"}]


def sales(days=150, shops=4, seed=0):
    """Daily sales with a weekly season, a wandering level and offers. `visits` gives the same day's sales away."""
    random, frames = np.random.default_rng(seed), []
    for shop in range(shops):
        offer = (random.random(days) < 0.2) * 1
        level = 50 + random.normal(0, 0.5, days).cumsum() + 10 * np.sin(np.arange(days) * 2 * np.pi / 7)
        sold = (1 + shop) * (level + 25 * offer + random.normal(0, 2, days))
        columns = {"day": pd.date_range("2024-01-01", periods=days), "offer": offer, "visits": 3 * sold, "sold": sold}
        frames.append(pd.DataFrame({"shop": f"shop {shop}", **columns}))
    return pd.concat(frames, ignore_index=True)


def parted(frame, days=7):
    """The history, and the last days."""
    is_late = frame.day > frame.day.max() - pd.Timedelta(days=days)
    return frame[~is_late], frame[is_late]
