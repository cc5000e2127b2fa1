"""A table with every kind of column, as people save it."""

import io

import numpy as np
import pandas as pd


def shop(rows=240, classes=0, seed=0):
    random = np.random.default_rng(seed)
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700 * 24, rows), "h")
    glad, member, branch = random.random(rows) < 0.5, random.random(rows) < 0.5, random.integers(0, 30, rows)
    engine, postcode = random.integers(800, 3000, rows), random.integers(0, 12, rows)
    size = random.normal(size=rows)
    y = (when.day_of_week >= 5) + glad * 1.0 + member + np.sin(branch) + np.cos(postcode) + engine / 1000 + size
    y = np.exp(np.asarray(y) / 3 + random.normal(0, 0.1, rows))
    remarks = [f"{'lovely' if each else 'dreadful'} w{random.integers(50)} w{random.integers(500)}" for each in glad]
    return pd.DataFrame(
        {
            "when": when.strftime("%d/%m/%Y %H:%M").where(random.random(rows) > 0.05),
            "remark": pd.Series(remarks).where(random.random(rows) > 0.05),
            "member": member,
            "branch": pd.Series([f"b{each}" for each in branch]).where(random.random(rows) > 0.05),
            "engine": [f"{each:,} CC" for each in engine],
            "torque": [f"{each // 100}Nm@ {2000 + each % 2}rpm" for each in engine],
            "postcode": 1000 + 37 * postcode,
            "size": np.where(random.random(rows) < 0.1, np.nan, size.round(4)),
            "y": np.array(["low", "mid", "top"])[np.argsort(np.argsort(y)) * classes // rows]
            if classes
            else y.round(4),
        }
    )


def saved(frame, folder):
    """The path of its CSV, and that file as pandas reads it."""
    path = folder / "table.csv"
    frame.to_csv(path, index=False)
    return path, pd.read_csv(io.StringIO(path.read_text()))
