"""A job's notices, sorted by how much they should worry its reader."""

from collections.abc import Sequence
from dataclasses import dataclass

from foldwise.notices import Notice
from foldwise.results import Result

# The gravest first. A code that is in neither table is a worry, headed by its own words.
_HEADINGS = {
    "target_leak": "A column may give the answer away",
    "no_better_than_baseline": "No better than a constant guess",
    "time_order": "The rows seem to be in time order",
    "duplicate_rows": "Some rows are repeated",
    "test_seen": "The test rows were not untouched",
    "test_reused": "The test set has been used before",
    "rare_class": "A class is rare",
    "interval_caveat": "About the interval",
    "grid_edge": "The best value lies at the edge of those tried",
    "not_converged": "Some fits did not converge",
}
_ROUTINE = ("column_left_out", "id_column", "missing_target", "pooled_metric")


@dataclass(frozen=True)
class Worries:
    """Each notice stands once in the page."""

    grave: list[tuple[str, list[str]]]
    """A heading for each code, and its messages."""
    routine: list[Notice]
    """What the job left out or did differently, which casts no doubt on the answer."""


def worries(notices: Sequence[Notice], of_reading: Sequence[Notice], result: Result) -> Worries:
    """Those of reading the file have a place of their own, unless they bear on the answer."""
    if result.e_out.caveat:
        notices = [*notices, Notice(code="interval_caveat", message=result.e_out.caveat)]
    elsewhere = {notice.message for notice in of_reading if notice.code not in _HEADINGS}
    unique = list({notice.message: notice for notice in notices if notice.message not in elsewhere}.values())
    messages: dict[str, list[str]] = {code: [] for code in _HEADINGS}
    for notice in unique:
        if notice.code not in _ROUTINE:
            messages.setdefault(notice.code, []).append(notice.message)
    grave = [
        (_HEADINGS.get(code, code.replace("_", " ").capitalize()), said) for code, said in messages.items() if said
    ]
    return Worries(grave, [notice for notice in unique if notice.code in _ROUTINE])
