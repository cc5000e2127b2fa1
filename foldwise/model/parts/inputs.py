"""The first step of an exported model: from a frame to typed columns.

It takes typed cells, and what `pandas.read_csv` makes of a clean file. Any other cell is an error that names its
column, since reading it takes a guess that Foldwise's own reader might not share.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from hashlib import blake2b
from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from foldwise.caller_input.name_matching import clean, fold
from foldwise.errors import shown

Columns = Mapping[str, Any]
"""An array for each column: doubles, naive datetime64, or strings. NaN, NaT and None are missing."""

NO_COLUMN = ""
"""The name, which no table has, of the array that tells a model without inputs how many rows there are."""

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[-+]\d\d:?\d\d)?)?", re.ASCII)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = re.compile(
    r"(?i)(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]m)"
    r"(?![a-z])"
)
_ZONE = re.compile(r" ?(?:Z|UTC|[A-Z]{1,4}T)?(?:[-+]\d\d?(?::?\d\d)?)?(?: \([^()]+\))?$")
_REMEDY = "Clean the column, or use Foldwise's own predictions, which read it as the training file was read."
_EXACT_IN_FLOAT = 2**53
# Missing values that would come by chance less often than this are taken for a level that pandas has lost.
_UNLIKELY = 1e-3


def _refuse(name: str, cell: object, why: str, remedy: str = _REMEDY) -> NoReturn:
    raise ValueError(f"The column {shown(name, 300)} has {shown(cell)}, {why}. {remedy}")


def _mapped(cells: "pd.Series[Any]", read: Callable[[list[Any]], list[Any]], dtype: Any) -> NDArray[Any]:
    """Each cell's value, where `read` gets the distinct cells."""
    codes, distinct = pd.factorize(cells.array)
    return np.asarray(np.take(np.array([*read(list(distinct)), None], dtype), codes))


def text_of(name: str, cell: Any) -> str:
    """A cell that pandas holds as a boolean or a number, as a file would have it."""
    if isinstance(cell, str | bool | np.bool_ | int | np.integer):
        return str(cell)
    if not isinstance(cell, Real) or not abs(float(cell)) < _EXACT_IN_FLOAT:
        _refuse(name, cell, "which is no text", "Read the column with `dtype=str`.")
    return str(int(float(cell))) if float(cell).is_integer() else repr(float(cell))


def fingerprints(texts: Iterable[str]) -> NDArray[np.uint64]:
    """A hash of each text, by which a model knows a level without holding it."""
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def loosely(text: str) -> str:
    """One spelling for all texts that Foldwise's reader might take for one level."""
    with suppress(ValueError):
        return repr(float(text)) if len(text) < 16 or not text.isdigit() else text.lstrip("0")
    return fold(text).removesuffix(".")


def _among(known: NDArray[np.uint64], texts: Iterable[str]) -> NDArray[np.bool_]:
    wanted = fingerprints(texts)
    return np.asarray(known.searchsorted(wanted, "right") > known.searchsorted(wanted))


@dataclass
class NumberColumn:
    name: str
    missing_codes: list[float]
    refuses_fractions: bool
    """Whether the training file had whole numbers such as `1.234`, which pandas takes for fractions."""

    def read(self, cells: "pd.Series[Any]") -> NDArray[np.float64]:
        values = (
            cells.to_numpy(float, na_value=np.nan)
            if cells.dtype.kind in "iufb"
            else _mapped(cells, self._numbers, float)
        )
        if np.isinf(values).any():
            _refuse(self.name, float(values[np.isinf(values)][0]), "which is no finite number")
        if self.refuses_fractions and len(fractions := values[values % 1 > 0]):
            _refuse(self.name, float(fractions[0]), "and in the training file a point marked the thousands")
        return np.where(np.isin(values, self.missing_codes), np.nan, values) if self.missing_codes else values

    def _numbers(self, cells: list[Any]) -> list[float]:
        for cell in cells:
            if isinstance(cell, str) or not hasattr(cell, "__float__"):
                _refuse(self.name, cell, "which is not held as a number")
        return [float(cell) for cell in cells]


@dataclass
class TextColumn:
    name: str
    spellings: dict[str, str | None]
    """What Foldwise's reader makes of some texts other than themselves. None is missing."""

    def read(self, cells: "pd.Series[Any]") -> NDArray[Any]:
        return _mapped(cells, self._texts, object)

    def _texts(self, cells: list[Any]) -> list[str | None]:
        return [self.spellings.get(text, text) for text in (clean(text_of(self.name, cell)) for cell in cells)]


@dataclass
class CategoryColumn(TextColumn):
    levels: NDArray[np.uint64]
    """The sorted fingerprints of the training levels."""
    loose_levels: NDArray[np.uint64]
    """The same for `loosely` of each level and each declared marker of a missing value."""
    ambiguous: list[str]
    """The numbers that stand for several levels, as 250.1 does for `250.1` and `250.10`."""
    lost_levels: list[str]
    """The levels, such as `None`, that `pandas.read_csv` makes missing values of."""
    missing_share: float
    """The share of true missing values among the training rows that had a missing value or one of those levels."""

    def read(self, cells: "pd.Series[Any]") -> NDArray[Any]:
        if (
            self.lost_levels
            and self.missing_share ** cells.isna().sum() < _UNLIKELY
            and not cells.isin(self.lost_levels).any()
        ):
            remedy = 'Read the file with `keep_default_na=False, na_values=[""]`, and give a true missing value as "".'
            _refuse(self.name, np.nan, f"which pandas may have made of the level {shown(self.lost_levels[0])}", remedy)
        return super().read(cells)

    def _texts(self, cells: list[Any]) -> list[str | None]:
        for cell in cells if self.ambiguous else ():
            if not isinstance(cell, str) and text_of(self.name, cell) in self.ambiguous:
                _refuse(self.name, cell, "which stands for several levels", "Read the column with `dtype=str`.")
        texts = super()._texts(cells)
        present = [text for text in texts if text is not None]
        unseen = [text for text, is_level in zip(present, _among(self.levels, present), strict=True) if not is_level]
        if unseen and (is_near := _among(self.loose_levels, map(loosely, unseen))).any():
            _refuse(self.name, unseen[is_near.argmax()], "which the training data spells otherwise")
        return texts


@dataclass
class DateColumn:
    name: str
    patterns: list[str]
    """The `strptime` patterns of the training file's dates. ISO 8601 is always taken."""
    first_year: int
    """The first of the hundred years that a two-digit year stands for."""
    local_times: bool
    """Whether a time with a zone is taken as it stands, and not in UTC."""
    markers: list[str]
    """The texts that were missing values in the training file."""

    def read(self, cells: "pd.Series[Any]") -> NDArray[np.datetime64]:
        if not pd.api.types.is_datetime64_any_dtype(cells):
            return _mapped(cells, lambda distinct: [self._moment(cell) for cell in distinct], "datetime64[us]")
        if cells.dt.tz is not None:
            cells = cells.dt.tz_localize(None) if self.local_times else cells.dt.tz_convert(None)
        return cells.to_numpy("datetime64[us]")

    def _moment(self, cell: Any) -> Any:
        if isinstance(cell, str):
            if not (text := cell.strip()) or text in self.markers:
                return None
            cell = self._parsed(text)
        if not isinstance(cell, date | np.datetime64):
            _refuse(self.name, cell, "which is no date in ISO 8601 or as the training file wrote them")
        if isinstance(cell, datetime) and cell.tzinfo:
            return (cell if self.local_times else cell.astimezone(UTC)).replace(tzinfo=None)
        return cell

    def _parsed(self, text: str) -> datetime | str:
        for pattern in self.patterns:
            with suppress(ValueError):
                moment = _strptime(text, pattern, self.local_times)
                year = self.first_year + (moment.year - self.first_year) % 100
                return moment.replace(year=year) if "%y" in pattern else moment
        with suppress(ValueError):
            return datetime.fromisoformat(text) if _ISO.fullmatch(text) else text
        return text


def _strptime(text: str, pattern: str, local_times: bool) -> datetime:
    """The text's moment, with English names whatever the locale. For local times, a final `%z` stands for any zone."""
    if local_times and pattern.endswith("%z"):
        text, pattern = _ZONE.sub("", text, 1), pattern.removesuffix("%z").rstrip()
    if not re.search("%[aAbBp]", pattern):
        return datetime.strptime(text, pattern)
    names = [name.lower()[:3] for name in _NAME.findall(text)]
    moment = datetime.strptime(_NAME.sub("~", text), re.sub("%[aAbBp]", "~", pattern))
    if re.search("%[bB]", pattern):
        moment = moment.replace(month=next((_MONTHS.index(name) + 1 for name in names if name in _MONTHS), 0))
    return moment.replace(hour=moment.hour + 12) if "%I" in pattern and "pm" in names else moment


class TypedColumns(BaseEstimator):  # type: ignore[misc]
    """A transformer from a DataFrame to the typed columns that the steps read. It ignores the frame's other columns."""

    def __init__(self, columns: list[NumberColumn | TextColumn | DateColumn]) -> None:
        self.columns = columns

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        return f"TypedColumns({len(self.columns)} columns)"

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return np.array([column.name for column in self.columns], object)

    @property
    def n_features_in_(self) -> int:
        return len(self.columns)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return self.feature_names_in_

    def fit(self, frame: Any, y: Any = None) -> Self:
        return self

    def transform(self, frame: Any) -> Columns:
        frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame)
        given: dict[str, list[pd.Series[Any]]] = {}
        for name, cells in frame.items():
            given.setdefault(clean(str(name)), []).append(cells)
        for column in self.columns:
            if len(found := given.get(column.name, ())) != 1:
                count = "several columns" if found else "no column"
                raise ValueError(f"The frame has {count} {shown(column.name, 300)}, and the model needs one.")
        typed = {column.name: column.read(given[column.name][0]) for column in self.columns}
        return typed or {NO_COLUMN: np.zeros(len(frame))}


class AsFrame(BaseEstimator):  # type: ignore[misc]
    """A transformer from typed columns to the frame that a Pipeline of release 1.0 or 1.1 takes."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    def transform(self, columns: Columns, memo: Any = None) -> pd.DataFrame:
        frame = pd.DataFrame(columns)
        strings = frame.select_dtypes(exclude=["number", "datetime"])
        return frame.astype(dict.fromkeys(strings, "str")).reindex(columns=self.names)
