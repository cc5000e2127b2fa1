"""The figures to quote for a job. Of its tests that is the soundest, and not the newest."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from foldwise.report.formatting import METRIC_WORDS, compact
from foldwise.schemas.report import KeyFigure
from foldwise.schemas.results import Evaluation, Result
from foldwise.schemas.spec import Spec

# The notices of a test whose figure may not hold for new rows.
_DOUBTS = {
    "test_reused",
    "test_seen",
    "known_groups",
    "groups_not_given",
    "test_not_later",
    "unknown_label",
    "unweighted_test",
}


@dataclass(frozen=True)
class Tested:
    """A test of the model, and the name of its dataset; None for the part that the job's spec kept aside."""

    dataset: str | None
    evaluation: Evaluation

    @property
    def is_sound(self) -> bool:
        return self.evaluation.low is not None and not _codes(self.evaluation) & _DOUBTS


def soundest_first(result: Result, tests: Iterable[Tested]) -> list[Tested]:
    """The job's own test part and its `tests`, which come newest first, without those that say nothing of the model.

    One with an interval goes first, then one with fewer doubts, then one of more rows, and then the earlier one.
    """
    own = [Tested(None, result.test)] if result.test else []
    found = [*own, *reversed([test for test in tests if not _is_void(test.evaluation)])]
    return sorted(found, key=lambda test: _unsoundness(test.evaluation))


def expected_figure(result: Result, spec: Spec) -> KeyFigure:
    e_out = result.e_out
    return key_figure(_kind("Expected", spec), str(spec.metric), e_out.estimate, e_out.low, e_out.high)


def tested_figure(test: Evaluation, spec: Spec) -> KeyFigure:
    return key_figure(_kind("Tested", spec), str(spec.metric), test.e_test, test.low, test.high)


def key_figure(kind: str, metric: str, error: float | None, low: float | None, high: float | None) -> KeyFigure:
    """An error with its interval, on the metric's own scale. A squared error comes with its root."""
    words = METRIC_WORDS[metric]
    detail = f"95% interval: {span}" if (span := words.span(low, high)) else "no interval"
    if metric == "mse" and error is not None:
        detail += f". Its root, in the target's units, is {compact(math.sqrt(error))}"
    value = "unknown" if error is None else words.figure(error)
    return KeyFigure(label=f"{kind} {words.name}", value=value, detail=detail)


def _kind(word: str, spec: Spec) -> str:
    return f"{word} weighted" if spec.weight_column else word


def _unsoundness(test: Evaluation) -> tuple[bool, int, int]:
    return test.low is None, len(_codes(test) & _DOUBTS), -test.rows


def _is_void(test: Evaluation) -> bool:
    """Releases before 2.0 recorded tests that scored training rows, or whose labels were written otherwise."""
    codes = _codes(test)
    return ("shared_rows" in codes and not test.left_out) or ("unknown_label" in codes and test.e_test > 0.99)


def _codes(test: Evaluation) -> set[str]:
    return {notice.code for notice in test.notices}
