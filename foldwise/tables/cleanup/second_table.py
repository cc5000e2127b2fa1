"""A second table under the first, whose columns would otherwise be read under the first one's names."""

import numpy as np

from foldwise.caller_input.name_matching import clean
from foldwise.errors import InvalidInput, shown
from foldwise.tables.cleanup.footnotes import follows_blank
from foldwise.tables.cleanup.row_shapes import kind_of
from foldwise.tables.raw_table import IsCase, RawTable
from foldwise.tables.types.text import mostly, sample

_JUDGED_GAPS, _JUDGED_COLUMNS = 20, 50


def refuse_second_table(raw: RawTable, is_case: IsCase) -> None:
    """It shows by a row of names after an empty row, with at most a title between them."""
    assert raw.lines is not None
    gaps = np.flatnonzero(np.diff(raw.lines[:-1]) > 1) + 1
    for start in np.union1d(gaps[:_JUDGED_GAPS], gaps[-_JUDGED_GAPS:]).tolist():
        row = start + (sum(map(bool, raw.row(start))) == 1)
        if row + 1 < raw.rows and follows_blank(raw, start) and _holds_names(raw, row) and not is_case(raw, row):
            raise InvalidInput(
                "file",
                f"has a second table from {raw.place(row)}, with the names {shown(', '.join(_filled(raw, row)), 50)}. "
                "Move it to a sheet or a file of its own. If these rows are data, set `guess_layout` to false.",
            )


def _filled(raw: RawTable, row: int) -> list[str]:
    return [text for cell in raw.row(row) if (text := clean(cell))]


def _holds_names(raw: RawTable, row: int) -> bool:
    """Whether it has only words, all different, and one of them where the rows around it have numbers or dates."""
    words = _filled(raw, row)
    if len(words) < 2 or len(set(words)) < len(words) or any(kind_of(word) != "word" for word in words):
        return False
    if sorted(words) == sorted(raw.names):
        return True
    return any(
        name and _is_value(below) and (above := sample(cells.slice(0, row))) and mostly(_is_value, above)
        for name, below, cells in zip(raw.row(row)[:_JUDGED_COLUMNS], raw.row(row + 1), raw.columns, strict=False)
    )


def _is_value(cell: str) -> bool:
    return kind_of(clean(cell)) == "value"
