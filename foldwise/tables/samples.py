"""Small tables to try Foldwise on, as CSV files: one that is made up, and five that scikit-learn ships."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.utils import Bunch


@dataclass(frozen=True)
class Sample:
    """A table, and the column that it is usually asked to predict."""

    target: str
    description: str
    load: Callable[[], tuple[pd.DataFrame, Any]]
    """The other columns, and the target's values."""


# Each with what it adds to the logarithm of the rent.
_DISTRICTS = {"Old Town": 0.25, "Harbour": 0.15, "University": 0.05, "Station": -0.05, "Airfield": -0.2}
_HEATING = {"heat pump": 0.05, "district": 0.0, "gas": -0.02, "stove": -0.1}
_PHRASES = (
    {"Bright flat": 0.02, "Quiet flat": 0.02, "Simple flat": -0.04, "Luxury apartment": 0.2, "Basement flat": -0.18},
    {"with a balcony": 0.05, "with a roof terrace": 0.12, "with a small kitchen": -0.03, "with a shared garden": 0.03},
    {"near the park": 0.03, "on a busy road": -0.08, "by the river": 0.07, "close to shops": 0, "behind the school": 0},
    {"newly renovated": 0.1, "in need of repair": -0.15, "well kept": 0.0, "fully furnished": 0.08},
    {"no pets": 0.0, "pets welcome": 0.0, "available now": 0.0, "viewing on request": 0.0},
)


def _rentals(rows: int = 600) -> tuple[pd.DataFrame, Any]:
    """Made-up advertisements, in which the date, the categories, the numbers and the text all bear on the rent."""
    random = np.random.RandomState(0)  # Unlike a Generator, it gives the same draws in every release of NumPy.

    def draw(effects: dict[str, float]) -> tuple[list[str], pd.Series]:
        levels = random.choice(list(effects), rows).tolist()
        return levels, pd.Series(levels).map(effects)

    days = random.randint(0, 3 * 365, rows)
    area = np.round(random.lognormal(4.1, 0.35, rows))
    (district, by_district), (heating, by_heating) = draw(_DISTRICTS), draw(_HEATING)
    phrases, by_phrase = zip(*map(draw, _PHRASES), strict=True)
    frame = pd.DataFrame(
        {
            "listed": (pd.Timestamp("2022-01-01") + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
            "district": district,
            "heating": heating,
            "area": area,
            "rooms": np.maximum(np.round(area / 25 + random.normal(0, 0.5, rows)), 1),
            "floor": np.where(random.rand(rows) < 0.1, np.nan, random.randint(0, 7, rows)),
            "description": ["{} {} {}, {}, {}".format(*parts) for parts in zip(*phrases, strict=True)],
        }
    )
    effects = by_district + by_heating + sum(by_phrase) + 0.06 * days / 365 + random.normal(0, 0.06, rows)
    return frame, np.round(35 * area**0.8 * np.exp(effects), -1)


def _shipped(data: Bunch) -> tuple[pd.DataFrame, Any]:
    names = [name.removesuffix(" (cm)").replace(" ", "_") for name in data.feature_names]
    target = [_label(data.target_names[code]) for code in data.target] if "target_names" in data else data.target
    return pd.DataFrame(data.data, columns=names), target


def _label(name: object) -> str:
    """A column of bare digits would be read as numbers, and so as a regression."""
    return name if isinstance(name, str) else f"digit_{name}"


# Callers keep these IDs and column names in their scripts, so neither may change.
SAMPLES = {
    "sample_rentals": Sample("rent", "600 made-up flats to let, with dates, text and categories; the rent", _rentals),
    "sample_diabetes": Sample(
        "y",
        "442 patients; how far the disease has progressed after a year",
        lambda: _shipped(datasets.load_diabetes(scaled=False)),
    ),
    "sample_breast_cancer": Sample(
        "diagnosis", "569 tumours; benign or malignant", lambda: _shipped(datasets.load_breast_cancer())
    ),
    "sample_iris": Sample("species", "150 flowers of three species", lambda: _shipped(datasets.load_iris())),
    "sample_wine": Sample("cultivar", "178 wines of three cultivars", lambda: _shipped(datasets.load_wine())),
    "sample_digits": Sample(
        "digit", "1,797 handwritten digits of 8 × 8 pixels", lambda: _shipped(datasets.load_digits())
    ),
}


def sample_file(dataset_id: str) -> tuple[str, bytes] | None:
    """A sample's file name and content; None for any other ID."""
    return (f"{dataset_id.removeprefix('sample_')}.csv", _csv(dataset_id)) if dataset_id in SAMPLES else None


@cache
def _csv(dataset_id: str) -> bytes:
    sample = SAMPLES[dataset_id]
    frame, target = sample.load()
    frame[sample.target] = target
    return frame.to_csv(index=False, float_format="%.10g", lineterminator="\n").encode()
