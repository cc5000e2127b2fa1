"""How far to trust a selection: e_out, who else might be best, and paired comparisons."""

from dataclasses import dataclass

from foldwise.notices import Notice
from foldwise.results import Comparison, HoeffdingBound, OutOfSample
from foldwise.search.choosing import Selection
from foldwise.search.ledger import Ledger
from foldwise.search.study import Study
from foldwise.validation import Target
from foldwise.values import Floats, Ints


@dataclass(frozen=True)
class Assessment:
    e_out: OutOfSample
    ruled_out: dict[int, bool]
    hoeffding: HoeffdingBound | None
    notices: list[Notice]


def assess(study: Study, selection: Selection, baseline: Ledger) -> Assessment:
    """`baseline` holds the constant learner as its candidate 0."""
    return Assessment(OutOfSample(estimate=None, low=None, high=None, method="none"), {}, None, [])


def paired(study: Study, selection: Selection, first: int, second: int) -> Comparison:
    """Both candidates have finished."""
    difference = selection.e_cv[first] - selection.e_cv[second]
    return Comparison(first=first, second=second, difference=difference, low=None, high=None)


def interval_of_test(
    study: Study, target: Target, held: Floats, groups: Ints | None
) -> tuple[float | None, float | None, list[Notice]]:
    """The 95% interval of g's error on other rows, from its predictions [1, width, rows]."""
    return None, None, []
