"""What a file's rows of data are like, so that other rows can be told from them."""

import re
from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from foldwise.tables.types.dates import looks_like_date
from foldwise.tables.types.missing import SPREADSHEET_ERRORS, Markers
from foldwise.tables.types.numbers import parse_number

_JUDGED_COLUMNS, _JUDGED_ROWS = 100, 40
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\w\s]{1,3}|°.{0,2}|\w{1,5}[/·]\w{1,5}|[kmcdµμunMG]?(?:g|m|s|l|L|W|Wh|V|A|J|N|Pa|Hz|B|mol)[23²³]?"
    r"|(?i:usd|eur|gbp|chf|pp[mb]|hpa|bar|psi|mph|kph|rpm|lbs?|oz|ft|in|min|sec|h|hrs?|pcs|units?|count|k?cal"
    r"|deg ?[cf]?|float|double|int(?:eger)?|numeric|number|continuous"
    r"|(?:year|yr|month|week|day|hour|minute|second|dollar|euro|meter|metre|gram)s?|percent|[ymd]{2,4}(?:\W[ymd]{2,4})+)"
)
_MARKERS = Markers()


class Row(NamedTuple):
    line: int
    cells: list[str]


@lru_cache(maxsize=2**12)
def _kind_of_short(cell: str) -> str:
    if _MARKERS.among_values(cell) or cell in SPREADSHEET_ERRORS:
        return "missing"
    return "value" if parse_number(cell) or looks_like_date(cell) else "word"


def kind_of(cell: str) -> str:
    return _kind_of_short(cell) if len(cell) < 100 else "word"


def filled_count(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def cell_at(row: Row, position: int) -> str:
    return row.cells[position] if position < len(row.cells) else ""


class RowShape:
    """What the rows of data are like, judged by the later of the first rows."""

    def __init__(self, filled: list[Row]) -> None:
        later = filled[len(filled) // 3 :] if len(filled) > 2 else filled[-1:]
        lengths = Counter(len(row.cells) for row in later)
        # Notes under a short table may outnumber its rows, but they hold fewer cells.
        self.width = max(lengths, key=lambda length: (lengths[length] * min(length, 3), length == len(filled[0].cells)))
        rows = [row for row in later if len(row.cells) == self.width]
        self.rows = rows[:: len(rows) // _JUDGED_ROWS + 1]
        columns = list(zip(*(row.cells for row in self.rows), strict=True))
        self.used = [position for position, cells in enumerate(columns) if any(cells)]
        half = _JUDGED_COLUMNS // 2
        judged = self.used if len(self.used) <= _JUDGED_COLUMNS else self.used[:half] + self.used[-half:]
        kinds = {position: Counter(map(kind_of, columns[position])) for position in judged}
        self.values = [position for position, count in kinds.items() if count["value"] > count["word"]]
        self.words = [position for position in judged if position not in self.values]
        self.usual_fill = sorted(map(filled_count, self.rows))[len(self.rows) // 2]

    def spans(self, row: Row) -> bool:
        """Whether a row reaches across the table, as no title or note does."""
        first = next(cell for cell in row.cells if cell)
        if first.startswith(("# ", "##", "//", "```")) and len(row.cells) != self.width:
            return False
        if filled_count(row) == 2 and first.endswith(":") and not all(cell.endswith(":") for cell in row.cells if cell):
            return False
        return 2 * filled_count(row) > self.usual_fill

    def is_data(self, row: Row) -> bool:
        if len(row.cells) != self.width or not self.spans(row):
            return False
        kinds = Counter(kind_of(row.cells[position]) for position in self.values)
        return kinds["value"] >= max(kinds["word"], 1)

    def recurs(self, row: Row) -> bool:
        """Whether at least half of a row's words stand again further down their columns."""
        others = [other for other in self.rows if other.line > row.line and other.cells != row.cells]
        words = [position for position in self.words if cell_at(row, position)]
        again = sum(any(other.cells[position] == row.cells[position] for other in others) for position in words)
        return again > 0 and 2 * again >= len(words)

    def is_units_row(self, row: Row) -> bool:
        over_values = [cell_at(row, position) for position in self.values if cell_at(row, position)]
        if any(kind_of(cell) == "value" for cell in over_values) or self.recurs(row):
            return False
        units = [cell for cell in over_values if _UNIT.fullmatch(cell) and kind_of(cell) == "word"]
        only_dashes = set(row.cells) <= {"", "-"} or all(re.fullmatch(":?-{3,}:?|", cell) for cell in row.cells)
        return only_dashes or (bool(units) and 2 * len(units) >= sum(kind_of(cell) == "word" for cell in over_values))

    def is_header_part(self, row: Row) -> bool:
        """Whether a row under the names has words where data has numbers."""
        words = {cell_at(row, position) for position in self.values if kind_of(cell_at(row, position)) == "word"}
        only_there = bool(self.words) and not any(cell_at(row, position) for position in self.words)
        is_apart = len(words) >= (1 if only_there else 2) and not self.recurs(row) and not self.has_values(row)
        return is_apart or self.is_units_row(row)

    def has_values(self, row: Row) -> bool:
        return any(kind_of(cell_at(row, position)) == "value" for position in self.values)

    def has_words(self, row: Row) -> bool:
        """Whether a row has a word over each column of values."""
        return all(kind_of(cell_at(row, position)) == "word" for position in self.values)

    def first_row(self, filled: list[Row]) -> Row:
        return next((row for row in filled if len(row.cells) == self.width and self.spans(row)), filled[0])
