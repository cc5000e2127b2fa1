"""Where the table starts in a sheet or a text file, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from foldwise.errors import InvalidInput, shown
from foldwise.notices import Notice
from foldwise.tables.dates import looks_like_date
from foldwise.tables.missing import SPREADSHEET_ERRORS, Markers
from foldwise.tables.numbers import parse_number
from foldwise.tables.text import clean, listed

HEAD_ROWS = 200
"""How many rows are looked at, past a `header_row` that is given."""

_JUDGED_COLUMNS, _JUDGED_ROWS = 100, 40
_UNIT = re.compile(
    r"[(\[].*[)\]]|[^\w\s]{1,3}|°.{0,2}|\w{1,5}[/·]\w{1,5}|[kmcdµμunMG]?(?:g|m|s|l|L|W|Wh|V|A|J|N|Pa|Hz|B|mol)[23²³]?"
    r"|(?i:usd|eur|gbp|chf|pp[mb]|hpa|bar|psi|mph|kph|rpm|lbs?|oz|ft|in|min|sec|h|hrs?|pcs|units?|count|k?cal"
    r"|deg ?[cf]?"
    r"|(?:year|yr|month|week|day|hour|minute|second|dollar|euro|meter|metre|gram)s?|percent|[ymd]{2,4}(?:\W[ymd]{2,4})+)"
)
_MARKERS = Markers()


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    """One for each column; empty where there is none."""
    start: int
    """The position of the first row of data among the rows given."""
    header_line: int
    notices: list[Notice]


def find_layout(head: list[Row], header_row: int | None, word: str) -> Layout:
    """Tell titles, names and units from data in a file's first rows. `word` is what the file calls a row."""
    rows = [Row(row.line, [clean(cell) for cell in row.cells]) for row in head]
    filled = [row for row in rows if any(row.cells)]
    if not filled:
        raise InvalidInput("file", "is empty. Upload a table with a row of names and some rows of data.")
    if header_row:
        header = [row for row in filled if row.line == header_row]
        if not header:
            raise InvalidInput("header_row", f"{word} {header_row} is empty. Give the {word} with the column names.")
        below = [row for row in filled if row.line > header_row]
        body = _Body(below or header)
        header += [row for row in below[:1] if body.is_units_row(row)]
    else:
        body = _Body(filled)
        header = [] if header_row == 0 else _find_header(filled, body)
    first = header[0] if header else filled[0] if header_row == 0 else body.first_row(filled)
    notices = []
    if (above := [row for row in filled if row.line < first.line]) and not header_row:
        which = listed([f"{word} {row.line} ({_quoted(row)})" for row in above[:3]], len(above))
        message = f"Skipped above the table: {which}. If the names are there, upload with `header_row` set to it."
        notices.append(Notice(code="title_rows", message=message))
    if not header:
        message = (
            f"The first row, {word} {first.line}, looks like data, so the columns are named column_1, column_2 and so "
            f"on. If it holds the names, upload with `header_row` set to {first.line}."
        )
        notices += [] if header_row == 0 else [Notice(code="no_header", message=message)]
        return Layout([""] * body.width, rows.index(first), 0, notices)
    names, named_by, more = _names(header, body, word)
    return Layout(names, rows.index(header[-1]) + 1, named_by.line, notices + more)


@lru_cache(maxsize=2**12)
def _kind_of_short(cell: str) -> str:
    if _MARKERS.among_values(cell) or cell in SPREADSHEET_ERRORS:
        return "missing"
    return "value" if parse_number(cell) or looks_like_date(cell) else "word"


def _kind(cell: str) -> str:
    return _kind_of_short(cell) if len(cell) < 100 else "word"


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _cell(row: Row, position: int) -> str:
    return row.cells[position] if position < len(row.cells) else ""


def _quoted(row: Row) -> str:
    return shown(", ".join(filter(None, row.cells[:20])), 50)


class _Body:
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
        kinds = {position: Counter(map(_kind, columns[position])) for position in judged}
        self.values = [position for position, count in kinds.items() if count["value"] > count["word"]]
        self.words = [position for position in judged if position not in self.values]
        self.usual_fill = sorted(map(_filled, self.rows))[len(self.rows) // 2]

    def spans(self, row: Row) -> bool:
        """Whether a row reaches across the table, as no title or note does."""
        first = next(cell for cell in row.cells if cell)
        if first.startswith(("# ", "##", "//", "```")) and len(row.cells) != self.width:
            return False
        if _filled(row) == 2 and first.endswith(":") and not all(cell.endswith(":") for cell in row.cells if cell):
            return False
        return 2 * _filled(row) > self.usual_fill

    def is_data(self, row: Row) -> bool:
        if len(row.cells) != self.width or not self.spans(row):
            return False
        kinds = Counter(_kind(row.cells[position]) for position in self.values)
        return kinds["value"] > kinds["word"] or (kinds["value"] == kinds["word"] > 0 and self.recurs(row))

    def recurs(self, row: Row) -> bool:
        """Whether at least half of a row's words stand again further down their columns."""
        others = [other for other in self.rows if other.line > row.line and other.cells != row.cells]
        words = [position for position in self.words if _cell(row, position)]
        again = sum(any(other.cells[position] == row.cells[position] for other in others) for position in words)
        return again > 0 and 2 * again >= len(words)

    def is_units_row(self, row: Row) -> bool:
        over_values = [_cell(row, position) for position in self.values if _cell(row, position)]
        if any(_kind(cell) == "value" for cell in over_values) or self.recurs(row):
            return False
        units = [cell for cell in over_values if _UNIT.fullmatch(cell) and _kind(cell) == "word"]
        only_dashes = set(row.cells) <= {"", "-"} or all(re.fullmatch(":?-{3,}:?|", cell) for cell in row.cells)
        return only_dashes or (bool(units) and 2 * len(units) >= sum(_kind(cell) == "word" for cell in over_values))

    def is_header_part(self, row: Row) -> bool:
        """Whether a row under the names has words where data has numbers."""
        words = sum(_kind(_cell(row, position)) == "word" for position in self.values)
        return self.is_units_row(row) or (words >= 2 and not self.recurs(row) and not self.has_values(row))

    def has_values(self, row: Row) -> bool:
        return any(_kind(_cell(row, position)) == "value" for position in self.values)

    def first_row(self, filled: list[Row]) -> Row:
        return next((row for row in filled if len(row.cells) == self.width and self.spans(row)), filled[0])


def _find_header(filled: list[Row], body: _Body) -> list[Row]:
    """The rows that hold the names, their groups and their units."""
    if len(filled) == 1:
        return filled
    start = next((place for place, row in enumerate(filled) if body.is_data(row)), None)
    if start is None:
        start = next((place for place, row in enumerate(filled) if body.spans(row)), 0)
        return [] if body.recurs(filled[start]) else [filled[start]]
    # A line of export details, such as `Exported,2024-01-31`, can pass for data in a narrow table.
    for place, row in enumerate(filled[start + 1 : start + 10], start + 1):
        is_names = all(_kind(_cell(row, position)) == "word" for position in body.values + body.words)
        details = filled[start:place]
        apart = row.line > details[-1].line + 1 or all(_filled(above) < _filled(row) for above in details)
        if is_names and apart and max(map(_filled, details)) <= 2 and not body.recurs(row):
            start = next((at for at in range(place, len(filled)) if body.is_data(filled[at])), start)
            break
    above = [row for row in filled[:start] if body.spans(row) and not body.recurs(row)]
    if not above:
        if _are_names(filled[start], body):
            return [filled[start]]
        above = [row for row in filled[:start][-1:] if _filled(row) > 1 and len(row.cells) == body.width]
        return [row for row in above if not body.has_values(row) and not body.recurs(row)]
    return _header_block(filled[:start], above, body)


def _header_block(top: list[Row], candidates: list[Row], body: _Body) -> list[Row]:
    def strength(row: Row) -> tuple[bool, bool, int]:
        names = {cell for cell in row.cells if cell}
        fits = _last_filled(row) <= body.width and len(row.cells) >= body.used[-1]
        return fits, not body.is_units_row(row) or row is candidates[0], len(names)

    # Of equally good rows the first holds the names, unless an empty row or a note sets it apart.
    best = max(map(strength, candidates))
    equals = [row for row in candidates if strength(row) == best]
    main = equals[-1]
    for row in reversed(equals[:-1]):
        main = row if row.line == main.line - 1 and body.is_header_part(main) else main
    place = top.index(main)
    block = [main]
    for row in top[place + 1 : place + 3]:
        if not body.is_header_part(row):
            break
        block.append(row)
    if place and len(block) < 3:
        upper = top[place - 1]
        is_groups = _filled(upper) > 1 or not _cell(upper, body.used[0]) or not _is_complete(main, body)
        if upper.line == main.line - 1 and len(upper.cells) == len(main.cells) and is_groups:
            block.insert(0, upper)
    return block


def _are_names(row: Row, body: _Body) -> bool:
    """Whether a row of numbers names the columns, as years, wavelengths or 0, 1, 2 do."""
    if body.recurs(row):
        return False
    if any(_kind(row.cells[position]) == "word" for position in body.values):
        return True
    below = [other for other in body.rows if other.line > row.line]
    cells = [row.cells[position] for position in body.values if row.cells[position]]
    if len(cells) < 2 or not below:
        return False
    if all(map(looks_like_date, cells)):
        return not any(looks_like_date(below[0].cells[position]) for position in body.values)
    run = _rising(row, body)
    if not run or _rising(below[0], body):
        return False
    years = all(re.fullmatch("(19|20)[0-9]{2}", cell) for cell in cells)
    counts = cells[0] in ("0", "1") and all(cell.isdigit() for cell in cells) and run[1] - run[0] == 1
    fractions_below = any("." in other.cells[position] for other in below for position in body.values[1:])
    return years or len(run) >= 8 or (counts and (len(run) >= 4 or fractions_below))


def _rising(row: Row, body: _Body) -> list[float]:
    numbers = [parse_number(row.cells[position]) for position in body.values]
    run = [float(number.digits(".") or 0) for number in numbers if number]
    return run if len(run) > 1 and all(left < right for left, right in pairwise(run)) else []


def _last_filled(row: Row) -> int:
    return max(position for position, cell in enumerate(row.cells, 1) if cell)


def _is_complete(row: Row, body: _Body) -> bool:
    """Whether a row gives each column a name of its own; a saved index has none."""
    names = [_cell(row, position) for position in body.used]
    return all(names[1:]) and len(set(names)) == len(names)


def _names(header: list[Row], body: _Body, word: str) -> tuple[list[str], Row, list[Notice]]:
    """The names, the row that gave them, and what became of the header's other rows."""
    parts = header[:1] + [row for row in header[1:] if not body.is_units_row(row)]
    main = parts[0]
    names = list(main.cells)
    notices = []
    if len(parts) > 1 and not (_is_complete(main, body) and _filled(main) >= _filled(parts[1])):
        names, main = _joined(parts[0], parts[1]), parts[1]
        message = (
            f"The names were read from {word} {main.line}, with the groups on {word} {parts[0].line} where a name is "
            "empty or repeated. To use one of the two alone, upload with `header_row` set to it."
        )
        notices.append(Notice(code="two_row_header", message=message))
    for row in header:
        if row.line > main.line:
            message = f"Skipped {word} {row.line} ({_quoted(row)}), which holds units or descriptions and no data."
            notices.append(Notice(code="units_row", message=message))
    if names[0].startswith("# ") and not re.match("# (of|[A-Z])", names[0]):  # As numpy.savetxt writes a header.
        names[0] = names[0][2:]
    return _fit_width(names, main, body, word), main, notices


def _joined(upper: Row, lower: Row) -> list[str]:
    repeats = Counter(lower.cells)
    names, group = [], ""
    for position in range(max(len(upper.cells), len(lower.cells))):
        above, name = _cell(upper, position), _cell(lower, position)
        group = above or group
        names.append(above if not name else f"{group} {name}".strip() if repeats[name] > 1 else name)
    return names


def _fit_width(names: list[str], header: Row, body: _Body, word: str) -> list[str]:
    """A name for each cell of a row. Names and cells that differ in number are never lined up by guess."""
    extra = body.width - len(names)
    if extra == 0 or (extra < 0 and not any(names[extra:])):
        return names[: body.width]
    if extra > 0 and body.used[-1] < len(names):
        return names + [""] * extra
    if extra < 0 and names[0] == "#" and extra == -1:
        return names[1:]
    labels = [row.cells[0] for row in body.rows]
    if extra == 1 and len(set(labels)) == len(labels) > 2 and _are_row_labels(labels):
        return ["", *names]  # R's write.table gives its row labels no name.
    if extra < 0 and body.rows[0] is not header and len(body.rows) < 3:
        return names  # Too few rows to outvote the names: they are the ones of the wrong length.
    raise InvalidInput(
        "file",
        f"{word} {header.line} has {len(names):,} names, but the rows have {body.width:,} cells, as on {word} "
        f"{body.rows[0].line}. Name every column and quote cells that hold the separator, or give the `separator` or "
        "the `header_row`.",
    )


def _are_row_labels(labels: list[str]) -> bool:
    if all(label.isascii() and label.isdigit() and len(label) < 10 for label in labels):
        return all(int(left) < int(right) for left, right in pairwise(labels))
    return all(_kind(label) == "word" for label in labels)
