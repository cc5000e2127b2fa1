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
