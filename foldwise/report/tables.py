"""The tables that both the report and the workbench show, with every figure written out."""

import math
from collections.abc import Callable, Sequence
from typing import TypeVar

from foldwise.report.formatting import METRIC_WORDS, MetricWords, compact, number, percent, quoted, settings
from foldwise.schemas.base import Params, label_text
from foldwise.schemas.reasons import Coefficient, Coefficients, Importance
from foldwise.schemas.report import ClassRow, MemberShare
from foldwise.schemas.results import Candidate
from foldwise.schemas.segments import Segment
from foldwise.schemas.spec import Spec
from foldwise.schemas.written_tables import Cell, Heading, Tag, WrittenTable

Row = TypeVar("Row")
Column = tuple[str, str, Callable[[Row], Cell | str | None]]
"""A heading's text and kind, and how a row's cell is written; None where the row has no such figure."""

_LONGEST_NAME, _LONGEST_FAILURE = 200, 300


def candidate_table(candidates: Sequence[Candidate], total: int, words: MetricWords, best: int | None) -> WrittenTable:
    """`best` is the best candidate's index, once the job has chosen one."""

    def named(candidate: Candidate) -> Cell:
        failure = [_cut(candidate.error, _LONGEST_FAILURE)] if candidate.error else []
        return _candidate(candidate.params, failure, _standing(candidate, best))

    def spread(candidate: Candidate) -> str | None:
        return None if has_intervals else _written(candidate.std_error, lambda error: words.error(error, 3))

    has_intervals = any(each.low is not None for each in candidates)
    columns: list[Column[Candidate]] = [
        ("#", "rank", lambda each: str(each.rank or "–")),
        ("Candidate", "name", named),
        ("Error", "figure", lambda each: words.error(each.e_cv)),
        ("95% interval", "detail", lambda each: None if each.low is None else words.error_span(each.low, each.high)),
        ("Std. error", "detail", spread),
        ("Training error", "detail", lambda each: _written(each.e_in, words.error)),
    ]
    return _table(columns, candidates, total=total)


def member_table(members: Sequence[MemberShare], words: MetricWords) -> WrittenTable:
    columns: list[Column[MemberShare]] = [
        ("Member", "name", lambda each: _candidate(each.params)),
        ("Weight", "figure", lambda each: percent(each.weight)),
        ("Its own error", "detail", lambda each: _written(each.e_cv, words.error)),
    ]
    return _table(columns, members)


def class_table(classes: Sequence[ClassRow]) -> WrittenTable:
    columns: list[Column[ClassRow]] = [
        ("Class", "name", lambda each: _cut(each.label)),
        ("Rows", "figure", lambda each: f"{each.rows:,}"),
        ("Recall", "figure", lambda each: _written(each.recall, percent)),
        ("Precision", "figure", lambda each: _written(each.precision, percent)),
    ]
    caption = (
        "The classes with most mistakes come first. Recall: how many of a class's rows were found. "
        "Precision: how often naming that class was right."
    )
    return _table(columns, classes, caption)


def segment_table(segments: Sequence[Segment], spec: Spec, caption: str = "") -> WrittenTable:
    """Errors stand on the metric's own scale, so an accuracy is shown as an accuracy."""
    words, is_number = METRIC_WORDS[str(spec.metric)], spec.task == "regression"
    positive = quoted(str(spec.positive_label))

    def named(each: Segment) -> Cell:
        tag = Tag(text="worse", tone="warning") if each.worse else None
        return Cell(text=_cut(each.segment), notes=[f"of {_cut(each.column)}"] if each.worse else [], tag=tag)

    columns: list[Column[Segment]] = [
        ("Segment", "name", named),
        ("Rows", "figure", lambda each: f"{each.rows:,}"),
        (words.title, "figure", lambda each: _written(each.error, words.figure)),
        ("95% interval", "detail", lambda each: words.span(each.low, each.high)),
        (
            "Mean actual" if is_number else f"Actually {_cut(positive, 40)}",
            "detail",
            lambda each: _written(each.actual, compact if is_number else percent),
        ),
        ("Mean predicted", "detail", lambda each: _written(each.predicted, compact)),
        ("Predicted so", "detail", lambda each: _written(each.flagged, percent)),
    ]
    return _table(columns, segments, caption)


def importance_table(importances: Sequence[Importance], words: MetricWords) -> WrittenTable:
    columns: list[Column[Importance]] = [
        ("Column", "name", lambda each: _cut(each.column)),
        ("Importance", "figure", lambda each: words.error(each.importance, 3)),
    ]
    return _table(columns, importances)


def coefficient_table(coefficients: Coefficients) -> WrittenTable:
    has_labels = len({each.label for each in coefficients.terms}) > 1

    def named(each: Coefficient) -> Cell:
        notes = [] if each.reference is None else [f"against {_cut(each.reference)}"]
        notes += [f"for {quoted(label_text(each.label))}"] if has_labels and each.label is not None else []
        return Cell(text=_cut(each.term), notes=notes)

    columns: list[Column[Coefficient]] = [
        ("Term", "name", named),
        ("Coefficient", "figure", lambda each: number(each.coefficient)),
        ("Odds ratio", "figure", lambda each: _written(each.odds_ratio, _ratio)),
        ("Ratio", "figure", lambda each: _written(each.ratio, _ratio)),
    ]
    return _table(columns, coefficients.terms, coefficients.note)


def _table(
    columns: Sequence[Column[Row]], rows: Sequence[Row], caption: str = "", total: int | None = None
) -> WrittenTable:
    """A column in which no row has a figure is left out."""
    written = [(text, kind, [write(row) for row in rows]) for text, kind, write in columns]
    kept = [(text, kind, cells) for text, kind, cells in written if any(cell is not None for cell in cells)]
    by_row = zip(*(cells for _, _, cells in kept), strict=True)
    return WrittenTable(
        caption=caption,
        headings=[Heading(text=text, kind=kind) for text, kind, _ in kept],
        rows=[[cell if isinstance(cell, Cell) else Cell(text=cell or "–") for cell in row] for row in by_row],
        total=len(rows) if total is None else total,
    )


def _written(value: float | None, write: Callable[[float], str]) -> str | None:
    return None if value is None else write(value)


def _candidate(params: Params, remarks: Sequence[str] = (), tag: Tag | None = None) -> Cell:
    return Cell(text=str(params["learner"]), notes=[*settings(params), *remarks], tag=tag)


def _standing(candidate: Candidate, best: int | None) -> Tag | None:
    if candidate.index == best:
        return Tag(text="best", tone="best")
    if candidate.status != "ok":
        return Tag(text=candidate.status, tone="bad" if candidate.status == "failed" else "plain")
    return Tag(text="not ruled out", tone="plain") if candidate.ruled_out is False else None


def _ratio(ratio: float) -> str:
    """The ratio for one unit of a large number is close to 1, and its first digits say nothing."""
    return number(ratio, max(4, 3 - math.floor(math.log10(max(abs(ratio - 1), 1e-12)))))


def _cut(text: str, most: int = _LONGEST_NAME) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
