"""Accounting for the cells that became missing, so that none does so unseen."""

import re
from collections import Counter
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.schemas.datasets import Spelling
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.missing import Markers
from foldwise.tables.types.text import counted, listed, value_counts
from foldwise.tables.types.typed import RawColumn, Typed

MOST_SPELLINGS = 10
LONGEST_SPELLING = 60


def account_for_missing(source: RawColumn, typed: Typed) -> tuple[Typed, Counter[str]]:
    """Account for every cell that became missing; the failures are those that did not say that they are."""
    lost = lost_cells(source.cells, typed.values)
    if not lost:
        return typed, lost
    failures = parse_failures(lost, source.context.markers, typed.spelling)
    notices = list(typed.notices)
    if failures:
        examples = listed([source.cite(cell) for cell, _ in failures.most_common(5)], len(failures))
        message = (
            f"{counted(failures.total(), 'cell')} that did not fit a column of {typed.type}s became missing: "
            f"{examples}. Correct the file, or upload with `column_types` set to category for it."
        )
        notices.append(source.notice("stray_cells", message))
    markers: Counter[str] = Counter()
    for cell, count in (lost - failures).items():
        markers[clean(cell)] += count
    spelling = with_lost(typed.spelling, lost, source)
    return replace(typed, spelling=spelling, notices=notices, markers=markers), failures


def lost_cells(cells: pa.ChunkedArray, values: pa.ChunkedArray) -> Counter[str]:
    """The cells that have text but no value."""
    if values.null_count == cells.null_count:
        return Counter()
    return value_counts(cells.filter(values.is_null()))


def parse_failures(lost: Counter[str], markers: Markers, spelling: Spelling) -> Counter[str]:
    failures = Counter({cell: count for cell, count in lost.items() if not markers.among_values(cell)})
    if failures and markers.missing:
        cells = pa.chunked_array([list(failures)], pa.string())
        values = numbers.read_numbers(cells, spelling)
        kept = numbers.without_declared(values, markers, spelling.decimal)
        for cell in cells.filter(pc.and_(values.is_valid(), kept.is_null())).to_pylist():
            del failures[cell]
    return failures


def with_lost(spelling: Spelling, lost: Counter[str], source: RawColumn) -> Spelling:
    commonest = [clean(cell)[:LONGEST_SPELLING] for cell, _ in lost.most_common(MOST_SPELLINGS)]
    spellings = list(dict.fromkeys([""] * bool(source.cells.null_count) + commonest))[:MOST_SPELLINGS]
    return spelling.model_copy(update={"read_as_missing": spellings}) if any(spellings) else spelling


def are_few(failures: Counter[str], values: pa.ChunkedArray) -> bool:
    """Whether the cells that do not fit are slips, and no levels such as the `3+` after 0, 1 and 2."""
    fitting = len(values) - values.null_count
    words = Counter({cell: count for cell, count in failures.items() if not is_failed_number(cell)})
    if not words:
        return True
    if words.total() > max(2, (fitting + words.total()) / 10) or 3 * words.total() > fitting:
        return False
    is_level = words.most_common(1)[0][1] >= max(3, fitting / 100)
    return not (is_level and values.type != dates.DATE and pc.count_distinct(values).as_py() <= 20)


def is_failed_number(cell: str) -> bool:
    """A spreadsheet error or an infinity: however many there are, they come from a column of numbers."""
    text = clean(cell).lstrip("+-−").lower()
    return bool(re.fullmatch(r"inf|infinity|∞|1\.#inf|#{3,}|err:\d+|#[a-z/0]+[!?]|#n/a|#nv|[0-9.]+e\+?\d{3}", text))
