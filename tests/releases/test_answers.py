"""A spec with its release's defaults finds what it found then: the same candidates, E_cv, m* and predictions."""

import json
from functools import cache

import pytest

import foldwise
from tests.operations.test_releases import assert_still_says
from tests.releases.record import RELEASES, new_rows

# The iterative solvers stop within this of the minimum.
TOLERANCE = 1e-6


@cache
def answers(release):
    return json.loads((release / "answers.json").read_text())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "name"),
    [pytest.param(each, name, id=f"{each.name}: {name}") for each in RELEASES for name in answers(each)],
)
def test_a_released_spec_finds_what_it_found(release, name):
    then = answers(release)[name]
    selection = foldwise.select(release / "table.csv", then["spec"], defaults=int(release.name[0]))
    candidates = sorted(selection.candidates, key=lambda each: each.index)
    assert [each.params for each in candidates] == [each["params"] for each in then["candidates"]]
    assert_still_says([each.model_dump() for each in candidates], then["candidates"], TOLERANCE, "candidates")
    assert selection.result.best.params == then["best"]
    predicted = json.loads(selection.predict(new_rows(release)).reset_index(names="row").to_json(double_precision=15))
    assert_still_says(as_text(predicted), as_text(then["predicted"]), TOLERANCE, "predicted")


def as_text(columns):
    """A file has no types, so `true` was recorded as a boolean where a frame holds the level."""
    shown = {
        row: str(cell).lower() if isinstance(cell, bool | str) else cell for row, cell in columns["prediction"].items()
    }
    return columns | {"prediction": shown}
