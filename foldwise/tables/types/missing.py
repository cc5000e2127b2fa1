"""Which cells mean that there is no value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foldwise.name_matching import clean
from foldwise.tables.types.text import narrow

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
_NINES = re.compile(r"-?9{2,}(\.9+|\.0)?|-9{2,}[78](\.0)?|-(7{3,}|8{3,})(\.0)?")


@dataclass(frozen=True)
class Markers:
    """The usual markers, with an upload's additions and exceptions."""

    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()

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


def suspected_sentinel(ordered: NDArray[np.int64] | NDArray[np.float64], distinct: int) -> tuple[float, int] | None:
    """An end of the sorted numbers that looks like a code for "no reading", and how often it occurs."""
    if distinct < 5:
        return None
    low, high = float(ordered[0]), float(ordered[-1])
    if low < 0 and (low.is_integer() or _NINES.fullmatch(str(low))):
        count = int(ordered.searchsorted(ordered[0], "right"))
        following = float(ordered[count])
        far = following - low > (high - following) / 2
        among_positives = following >= 0 and (low < -1 or following > 0 or ordered.dtype.kind == "f")
        round_number = low % 100 == 0 or _NINES.fullmatch(str(low))
        if (round_number and (far or among_positives)) or (count > 1 and among_positives):
            return low, count
    if high >= 99 and _NINES.fullmatch(str(high)):
        first = int(ordered.searchsorted(ordered[-1], "left"))
        before = float(ordered[first - 1])
        if high - before > (before - low) / 2:
            return high, len(ordered) - first
    return None
