"""Small tables that scikit-learn ships, as CSV files to try Foldwise on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import pandas as pd
from sklearn import datasets
from sklearn.utils import Bunch


@dataclass(frozen=True)
class Sample:
    """A table, and the column that it is usually asked to predict."""

    target: str
    description: str
    load: Callable[[], Bunch]


# Callers keep these IDs and column names in their scripts, so neither may change.
SAMPLES = {
    "sample_diabetes": Sample(
        "y",
        "442 patients; how far the disease has progressed after a year",
        lambda: datasets.load_diabetes(scaled=False),
    ),
    "sample_breast_cancer": Sample("diagnosis", "569 tumours; benign or malignant", datasets.load_breast_cancer),
    "sample_iris": Sample("species", "150 flowers of three species", datasets.load_iris),
    "sample_wine": Sample("cultivar", "178 wines of three cultivars", datasets.load_wine),
    "sample_digits": Sample("digit", "1,797 handwritten digits of 8 × 8 pixels", datasets.load_digits),
}


def sample_file(dataset_id: str) -> tuple[str, bytes] | None:
    """A sample's file name and content; None for any other ID."""
    return (f"{dataset_id.removeprefix('sample_')}.csv", _csv(dataset_id)) if dataset_id in SAMPLES else None


@cache
def _csv(dataset_id: str) -> bytes:
    sample = SAMPLES[dataset_id]
    data = sample.load()
    frame = pd.DataFrame(
        data.data, columns=[name.removesuffix(" (cm)").replace(" ", "_") for name in data.feature_names]
    )
    frame[sample.target] = (
        [_label(data.target_names[code]) for code in data.target] if "target_names" in data else data.target
    )
    return frame.to_csv(index=False, float_format="%.10g", lineterminator="\n").encode()


def _label(name: object) -> str:
    """A column of bare digits would be read as numbers, and so as a regression."""
    return name if isinstance(name, str) else f"digit_{name}"
