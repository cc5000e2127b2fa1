"""Which cells mean that there is no value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from foldwise.caller_input.name_matching import clean
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.types.text import as_text, narrow

SPREADSHEET_ERRORS = {
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#¡DIV/0!"),
}
# Spelled exactly, since Na is sodium, and Nan and Null are people.
MARKERS = SPREADSHEET_ERRORS | {
    *("", "?", "NA", "na", "N/A", "n/a", "N/a", "n.a.", "N.A.", "#NA", "<NA>"),
    *("NaN", "nan", "NAN", "NaT", "NULL", "null", "(null)", "\\N"),
}
# Levels in a category, but missing among numbers or dates, in any case.
_AMONG_VALUES = {marker.lower() for marker in MARKERS - SPREADSHEET_ERRORS} | {
    *("none", "nil", "missing", "unknown", "not available", "no data", "n.a", "nd", "n.d.", "n/d", "k.a.", "-nan"),
    *("-", "--", "---", "—", ".", "..", "...", "…", "*", "??", "0000-00-00", "0000-00-00 00:00:00"),
}
_REGIONS = {"EU", "EMEA", "APAC", "LATAM", "APJ", "ANZ", "MEA", "AMER"}


@dataclass(frozen=True)
class Markers:
    """The usual markers, with an upload's additions and exceptions."""

    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()

    def with_options(self, options: ReadOptions) -> "Markers":
        return Markers(
            (*self.missing, *(as_text(marker) or "" for marker in options.missing or ())),
            (*self.not_missing, *(clean(as_text(marker) or "") for marker in options.not_missing or ())),
        )

    @cached_property
    def declared(self) -> frozenset[str]:
        return frozenset(narrow(marker).casefold() for marker in self.missing)

    def is_declared(self, cell: str) -> bool:
        return bool(self.declared) and narrow(cell).casefold() in self.declared

    def among_values(self, cell: str) -> bool:
        """Whether a cell in a column of numbers or dates says that it has no value."""
        text = narrow(cell).casefold()
        return text in self.declared or (text in _AMONG_VALUES and clean(cell) not in self.not_missing)

    def among_levels(self, levels: Iterable[str]) -> set[str]:
        """The usual markers that mean missing beside these levels."""
        others = [level for level in levels if level not in MARKERS]
        markers = set(MARKERS).difference(self.not_missing)
        if _REGIONS.intersection(others) or _are_codes(others, "[A-Z]{2}"):
            markers.discard("NA")
        if _are_codes(others, "[a-z]{2}"):
            markers.discard("na")
        return markers | {""}


def _are_codes(levels: list[str], pattern: str) -> bool:
    codes = [level for level in levels if re.fullmatch(pattern, level)]
    return len(codes) >= 0.8 * len(levels) and bool({code.upper() for code in codes} - {"NO", "OK", "SI", "JA", "KO"})
