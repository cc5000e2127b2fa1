"""Rows that omit their empty last cells, as against rows that have lost a cell and are shifted."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from foldwise.caller_input.name_matching import clean
from foldwise.tables.cleanup.row_shapes import Row, RowShape, kind_of

_JUDGED_CELLS = 3


@dataclass(frozen=True)
class FullRows:
    """What the rows that have every cell are like."""

    rows: list[Row]

    @cached_property
    def kinds(self) -> list[str]:
        """The commonest kind of each column's filled cells, or `missing`."""
        kinds = []
        for cells in zip(*(row.cells for row in self.rows), strict=True):
            found = Counter(kind for cell in cells if (kind := kind_of(clean(cell))) != "missing")
            kinds.append(max(found, key=found.__getitem__, default="missing"))
        return kinds

    def line_up_with(self, cells: list[str]) -> bool:
        """Whether a short row's first and last cells suit their columns. A note under the table is no row."""
        if not 0 < len(cells) < len(self.kinds):
            return False
        judged = {0, *range(max(len(cells) - _JUDGED_CELLS, 0), len(cells))}
        pairs = [(kind_of(clean(cells[position])), self.kinds[position]) for position in judged]
        is_row = 2 * len(cells) > len(self.kinds) or ("value", "value") in pairs
        return is_row and all(kind == usual or "missing" in (kind, usual) for kind, usual in pairs)

    def are_omissions(self, short: list[list[str]], rows: int) -> bool:
        """Whether rows that line up lack only their last cells: a shift would show, or they are too many for slips."""
        last_may_be_empty = any(not clean(row.cells[-1]) for row in self.rows)
        return bool(short) and (last_may_be_empty or self.kinds[-1] != self.kinds[-2] or len(short) > max(3, rows / 20))


def padded_to_names(head: list[Row]) -> list[Row]:
    """The first rows with the length of the names, if most of them are shorter and some are not."""
    filled = [row for row in head if any(row.cells)]
    if not filled:
        return head
    usual = RowShape(filled).width
    longer = [row for row in filled if len(row.cells) > usual]
    if not longer or not all(kind_of(clean(cell)) == "word" for cell in longer[0].cells[1:]):
        return head
    names = longer[0]
    full = [row for row in longer[1:] if len(row.cells) == len(names.cells)]
    above = [row for row in filled if row.line < names.line and len(row.cells) == usual]
    if not full or (above and usual > 1):
        return head
    shape = FullRows(full)
    return [
        Row(row.line, padded(row.cells, len(names.cells)))
        if row.line > names.line and shape.line_up_with(row.cells)
        else row
        for row in head
    ]


def padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
