"""Where the table starts in a sheet or a text file, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from foldwise.caller_input.name_matching import clean, folded_name
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.row_shapes import Row, RowShape, cell_at, filled_count, kind_of
from foldwise.tables.types.dates import looks_like_date
from foldwise.tables.types.numbers import parse_number
from foldwise.tables.types.text import listed

HEAD_ROWS = 200
"""How many rows are looked at, past a `header_row` that is given."""


@dataclass(frozen=True)
class HeaderPosition:
    names: list[str]
    """One for each column; empty where there is none."""
    start: int
    """The position of the first row of data among the rows given."""
    header_line: int
    notices: list[Notice]
    skipped_lines: list[int] = field(default_factory=list)
    """The header's lines under the names."""


def holds_names(cells: list[str], known: Sequence[str]) -> bool:
    """Whether a row has each of the names that a file is known to need."""
    return 0 < len(known) <= len(cells) and set(map(folded_name, known)) <= set(map(folded_name, cells))


def find_header(head: list[Row], options: ReadOptions, word: str, known: Sequence[str] = ()) -> HeaderPosition:
    """Tell titles, names and units from data in a file's first rows. `word` is what the file calls a row."""
    rows = [Row(row.line, [clean(cell) for cell in row.cells]) for row in head]
    filled = [row for row in rows if any(row.cells)]
    if not filled:
        raise InvalidInput("file", "is empty. Upload a table with a row of names and some rows of data.")
    header_row = options.header_row
    if header_row is None:
        header_row = next((row.line for row in filled if holds_names(row.cells, known)), None)
    if header_row is None and not options.guess_layout:
        header_row = filled[0].line
    if header_row:
        header = [row for row in filled if row.line == header_row]
        if not header:
            raise InvalidInput("header_row", f"{word} {header_row} is empty. Give the {word} with the column names.")
        below = [row for row in filled if row.line > header_row]
        shape = RowShape(below or header)
        header += [row for row in below[:1] if options.guess_layout and shape.is_units_row(row)]
    else:
        shape = RowShape(filled)
        header = [] if header_row == 0 else _find_header(filled, shape)
    first = header[0] if header else filled[0] if header_row == 0 else shape.first_row(filled)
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
        return HeaderPosition([""] * shape.width, rows.index(first), 0, notices)
    names, named_by, more = _names(header, shape, word)
    under = [row.line for row in header if row.line > named_by.line]
    return HeaderPosition(names, rows.index(header[-1]) + 1, named_by.line, notices + more, under)


def _names_options(row: Row, main: Row, shape: RowShape) -> bool:
    """Whether a row names the options of a survey's question, which spans several columns and names only the first."""
    unnamed = [position for position in shape.used[1:] if not cell_at(main, position)]
    is_blank = bool(shape.values) and not any(cell_at(row, position) for position in shape.values[:1])
    fills = bool(unnamed) and all(cell_at(row, position) for position in unnamed)
    return fills and is_blank and not shape.has_values(row)


def _find_header(filled: list[Row], shape: RowShape) -> list[Row]:
    """The rows that hold the names, their groups and their units."""
    if len(filled) == 1:
        return filled
    start = next((place for place, row in enumerate(filled) if shape.is_data(row)), None)
    if start is None:
        return _header_over_words(filled, shape)
    # A line of export details, such as `Exported,2024-01-31`, can pass for data in a narrow table.
    for place, row in enumerate(filled[start + 1 : start + 10], start + 1):
        is_names = all(kind_of(cell_at(row, position)) == "word" for position in shape.values + shape.words)
        details = filled[start:place]
        apart = row.line > details[-1].line + 1 or all(filled_count(above) < filled_count(row) for above in details)
        if is_names and apart and max(map(filled_count, details)) <= 2 and not shape.recurs(row):
            start = next((at for at in range(place, len(filled)) if shape.is_data(filled[at])), start)
            break
    spanning = [row for row in filled[:start] if shape.spans(row)]
    above = [row for row in spanning if not shape.recurs(row)] or [row for row in spanning[:1] if shape.has_words(row)]
    if not above:
        if _are_names(filled[start], shape):
            return [filled[start]]
        return [row for row in filled[:start][-1:] if _is_short_header(row, shape)]
    return _header_block(filled[:start], above, shape)


def _header_over_words(filled: list[Row], shape: RowShape) -> list[Row]:
    """The header of a table without numbers or dates: words that do not stand again in their columns."""
    spanning = [row for row in filled if shape.spans(row)] or filled
    unique = list(takewhile(lambda row: not shape.recurs(row), spanning[:5]))
    complete = [row for row in unique if _is_complete(row, shape)]
    # A row of data may be complete too, so it passes over a row with blanks only if the data then repeats itself.
    return complete[:1] if complete and len(unique) < len(spanning[:5]) else unique[:1]


def _is_short_header(row: Row, shape: RowShape) -> bool:
    """Whether the row right above the data names some of its columns, and is no title or comment."""
    is_comment = row.cells[0].startswith(("#", "//")) or row.cells[0].endswith(":")
    return not is_comment and not shape.has_values(row) and (filled_count(row) > 1 or not cell_at(row, shape.used[0]))


def _header_block(top: list[Row], candidates: list[Row], shape: RowShape) -> list[Row]:
    def strength(row: Row) -> tuple[bool, bool, int]:
        names = {cell for cell in row.cells if cell}
        fits = _last_filled(row) <= shape.width and len(row.cells) >= shape.used[-1]
        return fits, not shape.is_units_row(row) or row is candidates[0], len(names)

    # Of equally good rows the first holds the names, unless an empty row or a note sets it apart.
    best = max(map(strength, candidates))
    equals = [row for row in candidates if strength(row) == best]
    main = equals[-1]
    for row in reversed(equals[:-1]):
        under_names = shape.is_header_part(main) or shape.has_values(main) or len(shape.values) == len(equals) - 1 == 1
        main = row if row.line == main.line - 1 and under_names else main
    place = top.index(main)
    block = [main]
    for row in top[place + 1 : place + 3]:
        if not (shape.is_header_part(row) or (row is top[place + 1] and _names_options(row, main, shape))):
            break
        block.append(row)
    if place and len(block) < 3:
        upper = top[place - 1]
        is_groups = filled_count(upper) > 1 or not cell_at(upper, shape.used[0]) or not _is_complete(main, shape)
        if upper.line == main.line - 1 and len(upper.cells) == len(main.cells) and is_groups:
            block.insert(0, upper)
    return block


def _are_names(row: Row, shape: RowShape) -> bool:
    """Whether a row of numbers names the columns, as years, wavelengths or 0, 1, 2 do."""
    if shape.recurs(row):
        return False
    if any(kind_of(row.cells[position]) == "word" for position in shape.values):
        return True
    below = [other for other in shape.rows if other.line > row.line]
    cells = [row.cells[position] for position in shape.values if row.cells[position]]
    if len(cells) < 2 or not below:
        return False
    if all(map(looks_like_date, cells)):
        return not any(looks_like_date(below[0].cells[position]) for position in shape.values)
    run = _rising(row, shape)
    if not run or _rising(below[0], shape):
        return False
    years = all(re.fullmatch("(19|20)[0-9]{2}", cell) for cell in cells)
    counts = cells[0] in ("0", "1") and all(cell.isdigit() for cell in cells) and run[1] - run[0] == 1
    fractions_below = any("." in other.cells[position] for other in below for position in shape.values[1:])
    return years or len(run) >= 8 or (counts and (len(run) >= 4 or fractions_below))


def _rising(row: Row, shape: RowShape) -> list[float]:
    numbers = [parse_number(row.cells[position]) for position in shape.values]
    run = [float(number.digits(".") or 0) for number in numbers if number]
    return run if len(run) > 1 and all(left < right for left, right in pairwise(run)) else []


def _last_filled(row: Row) -> int:
    return max(position for position, cell in enumerate(row.cells, 1) if cell)


def _is_complete(row: Row, shape: RowShape) -> bool:
    """Whether a row gives each column a name of its own; a saved index has none."""
    names = [cell_at(row, position) for position in shape.used]
    return all(names[1:]) and len(set(names)) == len(names)


def _names(header: list[Row], shape: RowShape, word: str) -> tuple[list[str], Row, list[Notice]]:
    """The names, the row that gave them, and what became of the header's other rows."""
    unnamed = [position for position in shape.used[1:] if not cell_at(header[0], position)]
    parts = header[:1] + [
        row for row in header[1:] if not shape.is_units_row(row) or any(cell_at(row, position) for position in unnamed)
    ]
    main = parts[0]
    names = list(main.cells)
    notices = []
    if len(parts) > 1 and not (_is_complete(main, shape) and filled_count(main) >= filled_count(parts[1])):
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
    return _fit_width(names, main, shape, word), main, notices


def _joined(upper: Row, lower: Row) -> list[str]:
    repeats = Counter(lower.cells)
    names, group = [], ""
    for position in range(max(len(upper.cells), len(lower.cells))):
        above, name = cell_at(upper, position), cell_at(lower, position)
        group = above or group
        names.append(above if not name else f"{group} {name}".strip() if repeats[name] > 1 else name)
    return names


def _fit_width(names: list[str], header: Row, shape: RowShape, word: str) -> list[str]:
    """A name for each cell of a row. Names and cells that differ in number are never lined up by guess."""
    extra = shape.width - len(names)
    if extra == 0 or (extra < 0 and not any(names[extra:])):
        return names[: shape.width]
    if extra > 0 and shape.used[-1] < len(names):
        return names + [""] * extra
    if extra < 0 and names[0] == "#" and extra == -1:
        return names[1:]
    labels = [row.cells[0] for row in shape.rows]
    if extra == 1 and len(set(labels)) == len(labels) > 2 and _are_row_labels(labels):
        return ["", *names]  # R's write.table gives its row labels no name.
    if extra < 0 and shape.rows[0] is not header and len(shape.rows) < 3:
        return names  # Too few rows to outvote the names: they are the ones of the wrong length.
    raise InvalidInput(
        "file",
        f"{word} {header.line} has {len(names):,} names, but the rows have {shape.width:,} cells, as on {word} "
        f"{shape.rows[0].line}. Name every column and quote cells that hold the separator, or give the `separator` or "
        "the `header_row`.",
    )


def _are_row_labels(labels: list[str]) -> bool:
    if all(label.isascii() and label.isdigit() and len(label) < 10 for label in labels):
        return all(int(left) < int(right) for left, right in pairwise(labels))
    return all(kind_of(label) == "word" for label in labels)


def _quoted(row: Row) -> str:
    return shown(", ".join(filter(None, row.cells[:20])), 50)
