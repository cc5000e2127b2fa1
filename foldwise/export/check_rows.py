"""The rows on which an export is compared with its model: typed, and as `pandas.read_csv` makes them of raw cells."""

from collections.abc import Iterator
from csv import QUOTE_ALL
from datetime import timedelta, timezone
from io import StringIO
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.model import Model
from foldwise.model.input_columns import date_patterns, fragile_columns
from foldwise.model.trial_rows import trial_rows
from foldwise.schemas.datasets import Column, Spelling
from foldwise.tables import cells_of_frame, conform_table
from foldwise.tables.types.dates.patterns import written
from foldwise.tables.types.typed import PLAIN

_OWN_ROWS, _TRIAL_ROWS, _RAW_ROWS = (500, 10_000), 500, (5, 100)
# Raw cells are read one by one, so a very wide model gets fewer rows of them.
_RAW_CELLS, _PLAIN_COLUMNS = 20_000, 100
_PLAIN = (PLAIN, Spelling(decimal="."))
# These bound the time: a slow model gets fewer of its own rows.
_SECONDS, _SECONDS_A_NUMBER, _SECONDS_A_TEXT = 1.0, 1e-7, 5e-4
_EMBEDDED_ROWS = 30


class CheckRows:
    """Invented rows and, if the training table is given, its own rows, evenly spread where they are many."""

    def __init__(self, model: Model, table: pa.Table | None) -> None:
        self._model, self._columns = model, model.description.input_columns
        self._fragile = list(fragile_columns(model.description.profile, model.inputs))
        invented = _EMBEDDED_ROWS if model.embeds_text else _TRIAL_ROWS
        self._tables = [trial_rows(self._columns, invented)]
        if table is not None and self._columns:
            texts = sum(column.type == "text" for column in self._columns)
            cost = sum(model.row_seconds) + _SECONDS_A_NUMBER * model.numbers_a_row + _SECONDS_A_TEXT * texts
            count = min(len(table), _EMBEDDED_ROWS if model.embeds_text else int(np.clip(_SECONDS / cost, *_OWN_ROWS)))
            own = table.select(model.inputs).take(np.linspace(0, len(table) - 1, count).astype(int))
            # Rows that mix the cells of others fall on trees' thresholds, and midway between neighbours.
            draws = np.random.default_rng(0).integers(count, size=(own.num_columns, invented))
            mixed = pa.table([cells.take(rows) for cells, rows in zip(own.columns, draws, strict=True)], model.inputs)
            self._tables = [own, mixed, *self._tables]

    def typed(self) -> Iterator[list[tuple[pa.Table, pd.DataFrame]]]:
        """Each kind of row, as batches, and each batch as a frame."""
        step = self._model.rows_a_batch
        for table in self._tables:
            batches = (table.slice(first, step) for first in range(0, len(table), step))
            yield [(batch, self._with_true_gaps(batch.to_pandas())) for batch in batches]

    def raw(self) -> Iterator[tuple[pa.Table, dict[str, pd.DataFrame]]]:
        """What Foldwise reads in files that are written as the training file was, and the frames that pandas makes."""
        if not self._columns:
            return
        first, columns = self._tables[0], _unlike_columns(self._columns)
        names = [column.name for column in columns]
        count = int(np.clip(_RAW_CELLS // len(columns), *_RAW_ROWS))
        typed = first.take(np.arange(0, len(first), 1 + len(first) // count)).to_pandas()
        categories = [column.name for column in columns if column.type == "category"]
        written = set()
        # One missing value turns a column of whole numbers into floats, and one of booleans into objects.
        for rows, is_messy in product((typed, typed.reindex(range(len(typed) + 1))), (False, True)):
            cells = pd.DataFrame({column.name: _written(rows[column.name], column, is_messy) for column in columns})
            if (text := cells.to_csv(index=False, quoting=QUOTE_ALL)) in written:
                continue
            written.add(text)
            others = rows.drop(columns=names).astype(float)
            ours = conform_table(cells_of_frame(cells), self._model.expected.profile, names)[0]
            read = pd.read_csv(StringIO(text), float_precision="round_trip", skip_blank_lines=False)
            read = read.set_axis(cells.columns, axis=1).assign(**{name: cells[name] for name in self._fragile})
            read = self._with_true_gaps(read)
            frames = {
                "as `pd.read_csv` gives them": read,
                "with nullable dtypes": read.convert_dtypes(),
                "with categorical dtypes": read.astype(dict.fromkeys(categories, "category")),
            }
            yield (
                pa.table([*ours.columns, *others.to_numpy().T], [*names, *others.columns]),
                {kind: pd.concat([frame, others], axis=1) for kind, frame in frames.items()},
            )

    def _with_true_gaps(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Where pandas would read a level as missing, "" marks the cells that are, as the card says."""
        return frame.fillna(dict.fromkeys(self._fragile, ""))


def _unlike_columns(columns: list[Column]) -> list[Column]:
    """Without most of a wide model's plainly written numbers, whose cells are all read in one way."""
    plain = [column.name for column in columns if column.type == "number" and column.spelling in _PLAIN]
    passed_over = set(plain[_PLAIN_COLUMNS:])
    return [column for column in columns if column.name not in passed_over]


def _written(values: "pd.Series[Any]", column: Column, is_messy: bool) -> "pd.Series[Any]":
    """The cells of a file. A messy one has the training file's units, decimal marks, variant spellings and markers."""
    spelling = column.spelling
    if column.type == "date" and (patterns := date_patterns(column)):
        zone = timezone(timedelta(hours=2))
        cells = values.dt.tz_localize(zone).astype(object).map(lambda moment: written(moment, patterns[0]), "ignore")
    elif column.type == "number":
        cells = values.astype(object).map(lambda value: str(value).removesuffix(".0"), na_action="ignore")
        if is_messy:
            cells = cells.map(lambda cell: cell.replace(".", spelling.decimal or ".") + (spelling.unit or ""), "ignore")
    else:
        variants = {level: variant for variant, level in spelling.merged.items() if is_messy}
        cells = values.astype(object).map(lambda value: variants.get(value, str(value)), na_action="ignore")
    missing = next(filter(None, spelling.read_as_missing), "") if is_messy else ""
    return pd.Series(cells, dtype=object).fillna(missing).astype(str)
