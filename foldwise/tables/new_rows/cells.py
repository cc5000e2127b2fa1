"""A file or a frame of new rows as cells without types, with each row under its true number."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from foldwise.caller_input.arguments import Frame
from foldwise.caller_input.name_matching import clean, folded_name
from foldwise.schemas.datasets import Profile
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables.cleanup.footnotes import is_sentence
from foldwise.tables.cleanup.names import unique_names
from foldwise.tables.cleanup.rows import keep_cases, keep_data
from foldwise.tables.cleanup.totals import label_of
from foldwise.tables.formats.frames import raw_from_frame
from foldwise.tables.new_rows.levels import Levels
from foldwise.tables.new_rows.values import Conventions, read_column
from foldwise.tables.raw_table import RawTable
from foldwise.tables.reading import read_raw


@dataclass(frozen=True)
class Expected:
    """What new rows must hold."""

    profile: Profile
    """The training table's."""
    names: list[str]
    """The columns that they need."""
    to_predict: bool = True
    """A prediction too many does no harm, while a row of totals would spoil a test."""

    def in_test(self, target: str) -> "Expected":
        return Expected(self.profile, [*self.names, target], to_predict=False)

    @cached_property
    def _by_name(self) -> dict[str, Levels]:
        conventions = Conventions.of(self.profile)
        return {folded_name(column.name): conventions.levels(column) for column in self.profile.columns}

    def is_case(self, raw: RawTable, row: int) -> bool:
        """Whether a row that looks like a total or a note is labelled by a training level, or reads as any row does."""
        cells = raw.row(row)
        trained = [self._by_name.get(folded_name(name or f"column_{at}")) for at, name in enumerate(raw.names, 1)]
        filled = [position for position, cell in enumerate(cells) if clean(cell)]
        label = label_of(cells) or ((filled[0], cells[filled[0]]) if len(filled) == 1 else None)
        if label and (levels := trained[label[0]]) and levels.knows(label[1]):
            return True
        needed = [(cells[at], levels) for at in filled if (levels := trained[at]) and levels.column.name in self.names]
        return self.to_predict and bool(needed) and all(self._fits(cell, levels) for cell, levels in needed)

    def _fits(self, cell: str, levels: Levels) -> bool:
        if levels.column.type == "category":
            return levels.knows(cell) or not (label_of([cell]) or is_sentence(cell) or ":" in cell)
        return not read_column(pa.chunked_array([[cell]]), levels.column, Conventions.of(self.profile)).failures


def read_cells(
    path: Path, expected: Expected, options: ReadOptions | None = None, limits: Limits | None = None
) -> RawTable:
    """Whatever the file's bytes, the only errors are `InvalidInput` and `TooLarge`."""
    given = options or ReadOptions()
    keep = keep_cases if expected.to_predict else keep_data
    raw = read_raw(
        path,
        given,
        limits,
        lambda raw: keep(raw, given.guess_layout, expected.is_case),
        expected.names,
        expected.profile.reading,
    )
    return _named(raw, given)


def cells_of_frame(frame: Frame, options: ReadOptions | None = None) -> RawTable:
    """A frame's cells, in which numbers and dates keep their values."""
    return _named(raw_from_frame(frame), options or ReadOptions())


def _named(raw: RawTable, options: ReadOptions) -> RawTable:
    raw.names, notices = unique_names(raw.names)
    raw.notices += notices
    raw.reading = raw.reading.model_copy(update={"options": options.model_dump(mode="json", exclude_defaults=True)})
    return raw
