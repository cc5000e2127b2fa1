"""The figures to quote for a job. Of its tests that is the soundest, and not the newest."""

from collections.abc import Iterable
from dataclasses import dataclass

from foldwise.report.formatting import METRIC_WORDS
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
    return _figure("Expected", spec, result.e_out.estimate, result.e_out.low, result.e_out.high)


def tested_figure(test: Evaluation, spec: Spec) -> KeyFigure:
    return _figure("Tested", spec, test.e_test, test.low, test.high)


def _figure(kind: str, spec: Spec, error: float | None, low: float | None, high: float | None) -> KeyFigure:
    words = METRIC_WORDS[str(spec.metric)]
    return KeyFigure(
        label=f"{kind} {'weighted ' if spec.weight_column else ''}{words.name}",
        value="unknown" if error is None else words.figure(error),
        detail=f"95% interval: {span}" if (span := words.span(low, high)) else "no interval",
    )


def _unsoundness(test: Evaluation) -> tuple[bool, int, int]:
    return test.low is None, len(_codes(test) & _DOUBTS), -test.rows


def _is_void(test: Evaluation) -> bool:
    """Releases before 2.0 recorded tests that scored training rows, or whose labels were written otherwise."""
    codes = _codes(test)
    return ("shared_rows" in codes and not test.left_out) or ("unknown_label" in codes and test.e_test > 0.99)


def _codes(test: Evaluation) -> set[str]:
    return {notice.code for notice in test.notices}
