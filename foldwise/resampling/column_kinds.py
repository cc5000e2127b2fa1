"""Features that a step may treat as more than a plain number or category. No target is read to find them."""

import re

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field

from foldwise.embeddings.source import Encoder
from foldwise.schemas.base import Value, optional
from foldwise.schemas.datasets import Column

DATE_PARTS = {"month": pc.month, "day": pc.day, "day_of_week": pc.day_of_week, "hour": pc.hour}
_NUMBER_THEN_UNIT = re.compile(r"\d+(\.\d+)?\s?[A-Za-z]")
_FEWEST_CODES, _FEWEST_PHRASES, _FEWEST_QUANTITIES = 10, 40, 10


class ColumnKinds(Value):
    """Each maps or lists columns by name, in the dataset's order."""

    level_counts: dict[str, int] = Field(default_factory=dict)
    """Each category's levels, with missing as one."""
    incomplete: list[str] = Field(default_factory=list)
    """Numbers with missing values."""
    codes: dict[str, int] = Field(default_factory=dict)
    """Whole numbers that repeat as codes do, with how many different ones each has."""
    dates: dict[str, list[str]] = Field(default_factory=dict)
    """The parts of each date that vary."""
    texts: dict[str, float] = Field(default_factory=dict)
    """The mean length of each free text, and of each category whose many levels are phrases."""
    encoder: Encoder | None = optional()
    """What embeds the texts, if any candidate may use sentence embeddings."""
    quantities: list[str] = Field(default_factory=list)
    """Categories whose levels begin with a number and its unit, such as `190Nm@ 2000rpm`."""
    identifying: dict[str, int] = Field(default_factory=dict)
    """Categories with rare levels that hold a long number or an address, with how many such levels each has."""
    monotone: dict[str, int] = Field(default_factory=dict)
    """Numbers under a constraint, each with its direction as `Training.directions` has it. None is among `codes`."""
    has_legacy_rules: bool = True
    """Whether text is read as in releases 1.0 and 1.1. Their plans lack this field, and so are refitted as before."""

    @classmethod
    def of(cls, columns: list[Column], data: pa.Table) -> "ColumnKinds":
        categories = [column for column in columns if is_category(column)]
        numbers = [column for column in columns if column.type == "number"]
        texts = [column for column in columns if column.type == "text" or _holds_phrases(column)]
        return cls(
            level_counts={column.name: _level_count(column) for column in categories},
            incomplete=[column.name for column in numbers if column.missing],
            codes={column.name: _level_count(column) for column in numbers if _may_be_code(column, len(data))},
            dates={column.name: _varying_parts(data[column.name]) for column in columns if column.type == "date"},
            texts={column.name: round(pc.mean(pc.utf8_length(data[column.name])).as_py(), 1) for column in texts},
            quantities=[column.name for column in categories if _holds_quantities(column)],
            has_legacy_rules=False,
        )

    def only(self, names: set[str]) -> "ColumnKinds":
        """Without the other columns."""
        kept = {
            field: {name: found[name] for name in found if name in names}
            if isinstance(found, dict)
            else [name for name in found if name in names]
            for field, found in self
            if isinstance(found, dict | list)
        }
        return self.model_copy(update=kept)


def is_category(column: Column) -> bool:
    """An ID of words is one too, if a spec names it as a feature."""
    return column.type == "category" or (column.type == "text" and column.is_id)


def _level_count(column: Column) -> int:
    return column.distinct + bool(column.missing)


def _may_be_code(column: Column, rows: int) -> bool:
    return column.whole and not column.spelling.unit and _FEWEST_CODES <= column.distinct <= 0.75 * rows


def _holds_phrases(column: Column) -> bool:
    phrases = sum(" " in level.value for level in column.levels)
    return column.distinct > _FEWEST_PHRASES and 5 * phrases > len(column.levels)


def _holds_quantities(column: Column) -> bool:
    found = sum(bool(_NUMBER_THEN_UNIT.match(level.value)) for level in column.levels)
    return found >= max(_FEWEST_QUANTITIES, 0.8 * len(column.levels))


def _varying_parts(times: pa.ChunkedArray) -> list[str]:
    return [name for name, part in DATE_PARTS.items() if pc.count_distinct(part(times)).as_py() > 1]
