"""Seeded tables of any size. The target is the column `y`."""

import numpy as np
import pandas as pd


def generated(rows: int, columns: int, classes: bool = False, curved: bool = False) -> pd.DataFrame:
    """Correlated numbers in mixed units, of which a fifth carry the signal; `curved` adds products and a wave."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns))
    x += 0.5 * random.normal(size=(rows, 1))
    used = max(3, columns // 5)
    y = x[:, :used] @ random.normal(size=used) / np.sqrt(used) + 0.5 * random.normal(size=rows)
    if curved:
        y += 0.5 * x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2])
    x *= 10 ** random.uniform(-1, 2, columns)
    x += random.uniform(-50, 50, columns)
    frame = pd.DataFrame(x, columns=[f"x{column}" for column in range(columns)])
    return frame.assign(y=(y > np.median(y)).astype(int) if classes else y)


def mixed(rows: int) -> pd.DataFrame:
    """Eight numbers, one with missing cells, two categories, a date and a short text. `y` has two classes."""
    random, frame = np.random.default_rng(1), generated(rows, 8, curved=True).round(3)
    region, product, day = random.integers(12, size=rows), random.zipf(1.5, rows) % 300, random.integers(900, size=rows)
    words = random.zipf(1.3, (rows, 8)) % 2_000
    vocabulary = np.array(["".join(random.choice(list("aeioubdgklmnprst"), 6)) for _ in range(2_000)])
    score = frame.y + 0.2 * (region % 4) + 0.3 * (product % 2) + 0.5 * (day % 7 > 4) + 0.6 * (words == 3).any(axis=1)
    return frame.assign(
        x7=frame.x7.mask(random.random(rows) < 0.1),
        region=[f"region {each}" for each in region],
        product=[f"P-{each}" for each in product],
        ordered=(np.datetime64("2022-01-01") + day).astype(str),
        note=[" ".join(each) for each in vocabulary[words]],
        y=np.where(score > score.quantile(0.7), "yes", "no"),
    )


def series(rows: int, days: int = 200) -> pd.DataFrame:
    """Daily sales of as many shops as fill the rows, each with a level and a weekly pattern of its own."""
    random, shops, day = np.random.default_rng(2), max(rows // days, 1), np.arange(days)
    mean = random.uniform(20, 200, (shops, 1)) * (1 + 0.2 * random.normal(size=(shops, 7)).clip(-2, 2))[:, day % 7]
    names, dates = [f"shop {each}" for each in range(shops)], np.datetime64("2023-01-01") + day
    return pd.DataFrame(
        {"shop": np.repeat(names, days), "day": np.tile(dates, shops), "y": random.poisson(mean).ravel()}
    )
