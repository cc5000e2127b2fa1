"""Which level of the training data a new cell is."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import pyarrow as pa

from foldwise.caller_input.name_matching import clean
from foldwise.schemas.datasets import Column, Spelling
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.dates.evidence import Fits
from foldwise.tables.types.levels import folded_level
from foldwise.tables.types.missing import MARKERS, Markers
from foldwise.tables.types.text import STORED

# As a program writes a number: with no zero in front, and none at the end of a fraction.
_WRITTEN_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.0+|\.[0-9]*[1-9])?")
_LONGEST_NUMBER = 15
_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Levels:
    column: Column
    markers: Markers
    unit: str = ""
    """The unit that the new cells have lost to their own file's typing."""
    local_times: bool = True

    def read(self, cell: str) -> str | None:
        """The level, the cleaned cell if it is none, or None if the cell is missing."""
        text = clean(cell)
        if text in self.known:
            return self.known[text]
        if text in self._missing or self.markers.is_declared(text):
            return None
        return (
            self._alike.get(folded_level(text))
            or self._same_number(text, cell.startswith(STORED))
            or self._same_date(text)
            or self._padded(text)
        )

    def knows(self, cell: str) -> bool:
        return self.read(cell) in self.known

    def is_listed(self, level: str) -> bool:
        """Whether the profile lists this very level."""
        return self.known.get(level) == level

    @cached_property
    def known(self) -> dict[str, str]:
        return {level.value: level.value for level in self.column.levels} | self.column.spelling.merged

    @cached_property
    def _missing(self) -> set[str]:
        markers = self.markers
        usual = markers.among_levels(self.known) if self.known else MARKERS.difference(markers.not_missing) | {""}
        return usual | set(self.column.spelling.read_as_missing)

    @cached_property
    def _alike(self) -> dict[str, str]:
        alike = {folded_level(old): new for old, new in self.known.items()}
        if not self.column.spelling.exact_levels:
            return alike
        # A frame's boolean has no spelling.
        return {folded: level for folded, level in alike.items() if folded in _TRUTH and len(alike) == len(self.known)}

    @cached_property
    def _by_value(self) -> dict[float, set[str]]:
        found: dict[float, set[str]] = {}
        is_boolean = set(map(folded_level, self.known)) <= set(_TRUTH)
        for level in self.known.values():
            if is_boolean:
                found.setdefault(_TRUTH[folded_level(level)], set()).add(level)
            elif (number := numbers.parse_number(level)) and numbers.same_unit(number.unit, self.unit):
                found.setdefault(float(number.digits(self.column.spelling.decimal) or 0), set()).add(level)
        return found

    def _same_number(self, text: str, is_stored: bool) -> str | None:
        """A writer that took the level 007 or 2.50 for a number has 7 or 2.5. But among codes, 250.10 is not 250.1."""
        if not is_stored and len(self.column.levels) < self.column.distinct:
            return None
        if text.lower() in _TRUTH:
            value = _TRUTH[text.lower()] if set(self._by_value) <= {0, 1} else None
        elif (number := numbers.parse_number(STORED + text)) and (is_stored or len(text) <= _LONGEST_NUMBER):
            all_numbers = len(self._by_value) == len(self.column.levels)
            is_value = is_stored or all_numbers or _WRITTEN_NUMBER.fullmatch(text)
            value = float(number.point or 0) if is_value and not number.unit else None
        else:
            value = None
        same = set() if value is None else self._by_value.get(value, set())
        return next(iter(same)) if len(same) == 1 else None

    @cached_property
    def _by_moment(self) -> dict[datetime | None, str]:
        written = [level for level in self.known.values() if dates.looks_like_date(level)]
        cells = dates.DateCells(pa.chunked_array([written], pa.string()), local=self.local_times)
        moments = cells.read(Spelling(date_format=Fits.of(cells.days).shown or "day_first"))
        return dict(zip(moments.to_pylist(), written, strict=True))

    def _same_date(self, text: str) -> str | None:
        """A workbook or a frame holds a date by its value, which is written here in ISO 8601."""
        if not re.match("[0-9]{4}-[0-9]{2}-[0-9]{2}", text) or not self._by_moment:
            return None
        moment = dates.read_one(text, Spelling(), self.local_times)
        return None if moment is None else self._by_moment.get(moment)

    @cached_property
    def _code_width(self) -> int:
        """That of a column of codes of one width with leading zeros; otherwise 0."""
        widths = {len(level) if level.isdigit() else 0 for level in self.known}
        return widths.pop() if len(widths) == 1 and any(level.startswith("0") for level in self.known) else 0

    def _padded(self, text: str) -> str:
        return text.zfill(self._code_width) if text.isdigit() else text
