"""Notes under a table."""

import re

import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean
from foldwise.tables.cleanup.totals import TOTAL
from foldwise.tables.raw_table import IsCase, RawTable
from foldwise.tables.types.numbers import parse_number
from foldwise.tables.types.text import counted, sample

_NOTE = re.compile(
    r"(?is)[#*©(`].*|(?:source|note|quelle|generated|exported|printed|copyright|end of)s?\b.*|\S+( \S+)?: .+"
)
_MOST_NOTES = 200
_LONGEST_MARK = 6


def skip_footnotes(raw: RawTable, is_case: IsCase) -> None:
    """Leave out the notes under the table, from the last row upwards."""
    notes: list[tuple[int, int]] = []
    for row in range(raw.rows - 1, max(raw.rows - _MOST_NOTES, 0), -1):
        position = _text_position(raw.row(row))
        if position is None or is_case(raw, row):
            break
        notes.append((row, position))
    table_rows = raw.rows - len(notes)
    # A row with one cell may be data, unless it or one above it reads as a note.
    while notes and not _is_note(raw, *notes[-1], table_rows):
        notes.pop()
    raw.skip_rows("footer_rows", sorted(row for row, _ in notes), "a note under the table")
    if (kept := raw.rows - table_rows) > 2 and len(raw.columns) > 2:
        raw.notice(
            "possible_footer",
            f"Kept as data: the last {counted(kept, 'row')}, from {raw.place(table_rows)}, which are all but empty. "
            "If they are notes, delete them and upload again.",
        )


def _text_position(cells: list[str]) -> int | None:
    """Where a row has its only words. Beside a sentence it may have a mark, such as `1` or `[a]`."""
    filled = [(position, text) for position, cell in enumerate(cells) if (text := clean(cell))]
    is_marked = len(filled) == 2 < len(cells) and len(filled[0][1]) <= _LONGEST_MARK and is_sentence(filled[1][1])
    return filled[-1][0] if is_marked or (len(filled) == 1 and not parse_number(filled[0][1])) else None


def is_sentence(text: str) -> bool:
    return len(text.split()) >= 4


def _is_note(raw: RawTable, row: int, position: int, table_rows: int) -> bool:
    cells = [clean(cell) for cell in raw.row(row)]
    text, above = cells[position], raw.columns[position].slice(0, table_rows)
    some = sample(above)
    holds_short_cells = 2 * above.null_count < len(above) and 2 * sum(map(is_sentence, some)) < len(some)
    if is_sentence(text) and holds_short_cells and len(text) > pc.max(pc.utf8_length(above)).as_py():
        return True
    is_alone = sum(map(bool, cells)) == 1
    return is_alone and bool(_NOTE.fullmatch(text) or TOTAL.fullmatch(text) or _is_apart(raw, row))


def _is_apart(raw: RawTable, row: int) -> bool:
    """Whether an empty line comes before a row but not before the one above, and its first cell is no level."""
    is_first_blank = follows_blank(raw, row) and not (row > 1 and follows_blank(raw, row - 1))
    return is_first_blank and raw.row(row)[0] not in sample(raw.columns[0].slice(0, row))


def follows_blank(raw: RawTable, row: int) -> bool:
    """Whether a blank line precedes the row. In text, the row above takes a line more for each line break in it."""
    assert raw.lines is not None
    breaks = 0 if raw.reading.format == "workbook" else len(re.findall(r"\r\n?|\n", " ".join(raw.row(row - 1))))
    return bool(raw.lines[row] - raw.lines[row - 1] > 1 + breaks)
