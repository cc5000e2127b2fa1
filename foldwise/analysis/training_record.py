"""A compact record of the rows that a model learnt from, by which they are known again in any other table.

It holds hashes, and no rows. It is stored beside a model and never exported, since a guessed row can be checked by it.
"""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from foldwise.caller_input.name_matching import folded_name
from foldwise.data_checks.equal_rows import (
    SLIGHT_CHANCE,
    Mask,
    hashes_of,
    joined,
    most_by_chance,
    repeat_rate,
    shared_rows,
)
from foldwise.errors import InvalidInput
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.model.description import input_schema
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Value
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.spec import Spec
from foldwise.tables import NewRows, conform_table, names_of
from foldwise.tables.arrays import coded, floats, used_rows
from foldwise.tables.hashing import Words

_MOST_COLUMNS = 6
_TICKS_A_SPREAD = 100.3  # No round number lies on the border between two ticks.


class Trained(Value):
    """What the hashes of a record stand for, and what the job was."""

    format: Literal[1] = 1
    spec: Spec
    profile: Profile
    """The columns named here and in the spec. Only those in `read` keep their levels, which the model has too."""
    read: list[str]
    """The model's inputs, and last its target."""
    unread: list[str]
    """The most varied of the other columns, which can tell apart rows that are equal in `read`."""
    ticks: dict[str, float]
    """The most varied of `read`, each with the coarse unit to which it is rounded, or 0."""
    group_by: list[str]
    time: str | None
    chance: float
    """How often a fresh row equals a training row in `read`."""
    last_time: float | None
    prediction_format: PredictionFormat
    positive: int | None
    """The code of the positive label."""
    class_rows: list[int]
    target_sizes: tuple[float, float] | None
    """The median and the largest absolute value of a numeric target."""


@dataclass(frozen=True)
class Familiarity:
    """What a model knows of each of some rows, and those rows' groups and times."""

    seen: Mask
    known_group: Mask
    past: Mask
    """Whether it was trained on rows of the same time or later."""
    groups: Ints | None
    times: Floats | None


@dataclass(frozen=True)
class TrainingRecord:
    trained: Trained
    rows: Words
    rounded: Words
    """For a copy that was saved with fewer decimals."""
    unread: NDArray[np.uint32]  # [columns, rows]
    groups: Words

    @classmethod
    def of(cls, job_data: JobData, inputs: list[str]) -> Self:
        """The record of a job's final model, which reads `inputs` and learnt from every row that has a target."""
        plan, table = job_data.plan, job_data.table
        spec, read, group_by = plan.spec, [*inputs, plan.spec.target], plan.group_by
        time = getattr(spec.validation, "time_column", None) or plan.unnamed_columns.time
        varied = sorted(table.profile.columns, key=lambda column: -column.distinct)
        needed = set(inputs)
        leading = [column.name for column in varied if column.name in needed][:_MOST_COLUMNS]
        others = [column for column in varied if column.name not in needed and column.name != spec.target]
        unread = [column for column in others if column.distinct > 1][:_MOST_COLUMNS]
        names = {*read, *(column.name for column in unread), *group_by, time, spec.weight_column}
        columns = [column for column in table.schema.columns if column.name in names]
        data = table.data.select([column.name for column in columns])
        data = data.take(used_rows(data, spec.target)) if data[spec.target].null_count else data
        ticks = {name: _tick(data[name]) for name in (*leading, spec.target)}
        rows, cells = hashes_of(data.select(read)), [_cell_hashes(data[column.name]) for column in unread]
        whole = joined(rows, *(each for each, column in zip(cells, unread, strict=True) if not column.is_id))
        sizes = None if plan.labels else np.abs(floats(data[spec.target]))
        trained = Trained(
            spec=Spec.model_construct(**{key: getattr(spec, key) for key in Spec.model_fields}),
            profile=input_schema(table.profile.model_copy(update={"columns": columns}), set(read)),
            read=read,
            unread=[column.name for column in unread],
            ticks=ticks,
            group_by=group_by,
            time=time,
            chance=chance_of_equal_rows(data.select(read), rows, whole, table.profile),
            last_time=float(np.nanmax(_times(data[time]))) if time else None,
            prediction_format=plan.prediction_format,
            positive=job_data.target.positive,
            class_rows=np.bincount(coded(data[spec.target])[0]).tolist() if plan.labels else [],
            target_sizes=None if sizes is None else (float(np.median(sizes)), float(sizes.max())),
        )
        groups = np.unique(hashes_of(data.select(group_by))) if group_by else rows[:0]
        return cls(trained, rows, _rounded(data, ticks), np.array(cells, np.uint32), groups)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as stored:
                arrays = dict(stored)
            return cls(Trained.model_validate_json(arrays.pop("trained").tobytes()), **arrays)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
            raise InvalidInput("model", "the record of its training rows is damaged, or of a later Foldwise.") from None

    def save(self, path: Path) -> None:
        trained = np.frombuffer(self.trained.model_dump_json(by_alias=True).encode(), np.uint8)
        with path.open("wb") as file:
            np.savez(file, **{**vars(self), "trained": trained})

    def familiarity(self, other: NewRows, rows: Ints, data: pa.Table) -> Familiarity:
        """What the model knows of these `rows` of another table. `data` holds them, typed, in the model's columns."""
        trained, time, none = self.trained, self.trained.time, np.zeros(len(rows), bool)
        cells = {name: data[name] for name in data.column_names}
        for name in {*trained.unread, *trained.group_by, time} - {*cells, None}:
            if folded_name(str(name)) in set(map(folded_name, names_of(other))):
                with suppress(InvalidInput):  # Under this name the other table holds something else.
                    cells[name] = conform_table(other, trained.profile, [str(name)])[0][0].take(rows)
        has_groups = trained.group_by and set(trained.group_by) <= set(cells)
        groups = hashes_of(pa.table({name: cells[name] for name in trained.group_by})) if has_groups else None
        times = _times(cells[time]) if time in cells else None
        return Familiarity(
            seen=self._seen(pa.table(cells)),
            known_group=none if groups is None else np.isin(groups, self.groups),
            past=none if times is None else times <= (trained.last_time or 0),
            groups=None if groups is None else np.unique(groups, return_inverse=True)[1],
            times=times,
        )

    def _seen(self, data: pa.Table) -> Mask:
        rows, chance = hashes_of(data.select(self.trained.read)), self.trained.chance
        seen = shared_rows(self.rows, rows, chance)
        if chance * len(rows) > 0.01 and (pairs := self._telling_columns(data, rows)):
            old, new = (joined(*side) for side in zip((self.rows, rows), *pairs, strict=True))
            sharper = shared_rows(old, new, min(chance, repeat_rate(old)))
            # A column that changed in saving, such as the time of an export, would hide every row.
            seen = sharper if 2 * sharper.sum() >= seen.sum() else seen
        if len(self.rounded) and (chance := max(chance, self._chance_when_rounded)) < SLIGHT_CHANCE:
            near = np.isin(_rounded(data, self.trained.ticks), self.rounded) & ~np.isin(rows, self.rows)
            if near.sum() > 3 + most_by_chance(len(rows), len(self.rows), 3 * chance + SLIGHT_CHANCE):
                seen |= near
        return seen

    @property
    def _chance_when_rounded(self) -> float:
        return repeat_rate(self.rounded[np.unique(self.rows, return_index=True)[1]])

    def _telling_columns(self, data: pa.Table, rows: Words) -> list[tuple[NDArray[np.uint32], NDArray[np.uint32]]]:
        """The old and the new hashes of the unread columns, except IDs that each file gives out anew."""
        pairs, is_id = [], {column.name: column.is_id for column in self.trained.profile.columns}
        for name, old in zip(self.trained.unread, self.unread, strict=True):
            if name in data.column_names:
                new = _cell_hashes(data[name])
                agreeing = np.isin(joined(rows, new), joined(self.rows, old)).sum()
                if not is_id[name] or agreeing >= 0.9 * np.isin(new, old).sum():
                    pairs.append((old, new))
        return pairs


def chance_of_equal_rows(data: pa.Table, rows: Words, whole: Words, profile: Profile) -> float:
    """How often a fresh row equals one of these, whose last column is the target. `whole` hashes further columns.

    It is how often they repeat each other, unless they repeat in measurements too fine for chance: those are copies.
    """
    types: dict[str, Column] = {column.name: column for column in profile.columns}
    firsts, repeats = np.unique(rows, return_index=True)[1], repeat_rate(rows)
    if_independent, is_fine = float(len(firsts)), False
    for name in sorted(data.column_names, key=lambda name: -types[name].distinct):
        is_measured = types[name].type != "category" and types[name].distinct >= 20
        cells = data[name].take(firsts) if is_measured and not types[name].whole else data[name]
        counts = pd.Series(_cell_hashes(cells)).value_counts().to_numpy(float)
        if_independent *= float(counts @ (counts - 1)) / max(len(cells) * (len(cells) - 1), 1)
        if (is_fine := is_fine or is_measured) and if_independent < 1e-12:
            break
    if repeats and is_fine and if_independent < repeats / 20:
        inputs = hashes_of(data.select(data.column_names[:-1])) if data.num_columns > 1 else rows
        if len(np.unique(whole)) - len(np.unique(inputs)) <= 0.1 * (len(rows) - len(firsts)):
            return if_independent
    return max(repeats, min(if_independent, 1 / len(rows)))


def _cell_hashes(cells: pa.ChunkedArray) -> NDArray[np.uint32]:
    return hashes_of(pa.table({"": cells})).astype(np.uint32)


def _times(cells: pa.ChunkedArray) -> Floats:
    return floats(cells.cast(pa.int64()) if pa.types.is_timestamp(cells.type) else cells)


def _tick(cells: pa.ChunkedArray) -> float:
    if not pa.types.is_floating(cells.type) or cells.null_count == len(cells):
        return 0
    low, high = np.nanquantile(floats(cells), [0.25, 0.75])
    return float(high - low) / _TICKS_A_SPREAD


def _rounded(data: pa.Table, ticks: dict[str, float]) -> Words:
    if not any(ticks.values()):
        return np.empty(0, np.uint64)
    columns = {
        name: pa.array((floats(data[name]) / tick).round(), from_pandas=True) if tick else data[name]
        for name, tick in ticks.items()
    }
    return hashes_of(pa.table(columns))
