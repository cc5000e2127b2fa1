"""Write the tables that the example specs run on: python examples/make_tables.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets


def ring() -> pd.DataFrame:
    """200 points in a square: inside a circle or not, with a tenth of the labels flipped."""
    random = np.random.default_rng(0)
    x1, x2 = random.uniform(-1, 1, (2, 200))
    inside = (x1**2 + x2**2 < 0.6) ^ (random.random(200) < 0.1)
    return pd.DataFrame({"x1": x1, "x2": x2, "y": np.where(inside, 1, -1)})


def ones() -> pd.DataFrame:
    """500 of scikit-learn's handwritten digits by intensity and symmetry: a 1 or not."""
    digits = datasets.load_digits()
    images, labels = digits.images[:500] / 16, digits.target[:500]
    symmetry = -np.abs(images - images[:, :, ::-1]).mean(axis=(1, 2))
    return pd.DataFrame(
        {"intensity": images.mean(axis=(1, 2)), "symmetry": symmetry, "y": np.where(labels == 1, 1, -1)}
    )


def diabetes() -> pd.DataFrame:
    """scikit-learn's 442 patients, and how far the disease has progressed after a year."""
    return datasets.load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": "y"})


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for table in (ring, ones, diabetes):
        table().to_csv(folder / f"{table.__name__}.csv", index=False)
