"""Stock transformers that read numbers and levels as `pd.read_csv` gives them, and as the typed table has them.

g must load without Foldwise, and from a skops file that trusts no function which calls others. So each parser is a
chain of plain numpy and pandas functions. A job that release 1.0.0 could have run gets parsers of scikit-learn's
imputers alone, since the programs of that release trust nothing else in a skops file.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder

from foldwise.preprocessing.stock.step import NamedTransformers, calling
from foldwise.schemas.datasets import Column

_TRUTHS = {"true": True, "false": False}
_MISSING_TO_PANDAS = {"", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "#N/A", "<NA>"}
_MOST_REPLACEMENTS = 200


def as_text(missing: str) -> NamedTransformers:
    """A frame's cells as strings, whatever their types."""
    return [
        ("objects", calling(np.asarray, dtype=object)),
        ("missing", replacing(pd.NA, missing)),
        ("text", calling(np.asarray, dtype="T")),
        ("words", calling(np.asarray, dtype=object)),
    ]


def replacing(old: Any, new: Any) -> SimpleImputer:
    """Replaces each cell that equals `old`; with `pd.NA`, each missing cell, however it is written."""
    return SimpleImputer(missing_values=old, strategy="constant", fill_value=new, keep_empty_features=True)


def number_parser(columns: Sequence[Column]) -> NamedTransformers:
    """Takes off units and thousands separators, and reads markers of missing values."""
    return _by_column(columns, _number_cells)


def missing_level(levels: Sequence[Sequence[str]]) -> str:
    """What stands for a missing level. It sorts after all others, as the code of a missing level does."""
    last = max((each[-1] for each in levels if each), default="")
    return "~missing" if last < "~" else f"{chr(min(ord(last[0]) + 1, 0x10FFFF))}missing"


def level_parser(columns: Sequence[Column], levels: Sequence[Sequence[str]], plain: bool) -> NamedTransformers:
    """Gives each cell its level as the typed table spells it, be it `True`, `"TRUE"`, 7 or `"007"`."""
    missing = missing_level(levels)
    others = {column.name: _other_spellings(column, own, missing) for column, own in zip(columns, levels, strict=True)}
    if not plain or max(map(len, others.values())) > _MOST_REPLACEMENTS:
        return _looking_up(list(others.values()), levels, missing)

    def replacements(column: Column) -> NamedTransformers:
        pairs = others[column.name].items()
        return [(f"spelling_{number}", replacing(old, new)) for number, (old, new) in enumerate(pairs)]

    return [("missing", replacing(pd.NA, missing)), *_by_column(columns, replacements, by_place=True)]


def _by_column(
    columns: Sequence[Column], parser_of: Callable[[Column], NamedTransformers], by_place: bool = False
) -> NamedTransformers:
    """A parser for each column that needs one, keeping the columns' order."""
    parsers, entries = [parser_of(column) for column in columns], list[tuple[str, Any, Any]]()
    if not any(parsers):
        return []
    selectors = range(len(columns)) if by_place else [column.name for column in columns]
    for needed, run in groupby(range(len(columns)), lambda place: bool(parsers[place])):
        places = list(run)
        if needed:
            entries += [(f"column_{place}", Pipeline(parsers[place]), [selectors[place]]) for place in places]
        else:
            entries.append((f"from_{places[0]}", "passthrough", [selectors[place] for place in places]))
    return [("parse", ColumnTransformer(entries, verbose_feature_names_out=False))]


def _number_cells(column: Column) -> NamedTransformers:
    spelling = column.spelling
    markers = [marker for marker in spelling.read_as_missing if marker not in _MISSING_TO_PANDAS]
    if not (spelling.unit or spelling.decimal or markers):
        return []
    # A marker such as -200 is a number to pandas, which may write it as -200.0.
    numeric = {text for marker in markers if (value := _number(marker)) is not None for text in _written(value)}
    unit = (spelling.unit or "").lower()
    edits = {unit: "", " ": "", ",": "." if spelling.decimal == "," else ""}
    if unit and unit in "nan":  # Taking off newtons or amperes must not take a letter of a missing value.
        edits = {"nan": "∅", **edits, "∅": "nan"}
    return [
        *as_text("nan"),
        *((f"marker_{number}", replacing(text, "nan")) for number, text in enumerate(sorted(numeric))),
        ("strings", calling(np.asarray, dtype=str)),
        ("lower", calling(np.strings.lower)),
        *((f"edit_{n}", calling(np.strings.replace, old=old, new=edits[old])) for n, old in enumerate(edits) if old),
        # Only where the training file had words among its numbers are such cells missing. Elsewhere they raise.
        *(as_numbers() if any(_number(marker) is None for marker in markers) else []),
        ("floats", calling(np.asarray, dtype=float)),
    ]


def part_of_split(split: Callable[..., Any], separator: str, place: int) -> NamedTransformers:
    """One of the three parts that a `partition` makes of each string of one column."""
    return [
        # scikit-learn counts features along the second axis, and can name them only while that stays 1.
        ("line", calling(np.reshape, shape=(1, 1, -1))),
        ("split", calling(split, sep=separator)),
        ("part", calling(np.take, indices=place, axis=0)),
    ]


def as_numbers() -> NamedTransformers:
    """One column of strings as numbers, with NaN for what is none."""
    return [
        ("flat", calling(np.reshape, shape=-1)),
        ("numbers", calling(pd.to_numeric, errors="coerce")),
        ("column", calling(np.reshape, shape=(-1, 1))),
    ]


def _other_spellings(column: Column, levels: Sequence[str], missing: str) -> dict[Any, str]:
    """What else a level may arrive as. To Python, `True`, 1 and 1.0 are one key."""
    known, found = set(levels), dict[Any, str]()
    spelt = {level: level for level in levels} | {
        old: new for old, new in column.spelling.merged.items() if new in known
    }
    for text, level in spelt.items():
        if (truth := _TRUTHS.get(text.lower())) is not None:
            found |= dict.fromkeys([float(truth), text.lower(), text.title(), text.upper()], level)
        elif (value := _number(text)) is not None and (value not in found or text in _written(value)):
            found[value] = level
        found[text] = level
    found |= {marker: missing for marker in column.spelling.read_as_missing if marker not in _MISSING_TO_PANDAS}
    # pandas reads a level such as `None` as missing. Where nothing else was missing, that must be what it is.
    if not column.missing and len(lost := known & _MISSING_TO_PANDAS) == 1:
        found[missing] = lost.pop()
    return {old: new for old, new in found.items() if old not in known}


def level_spellings(column: Column, levels: Sequence[str], missing: str) -> dict[str, str]:
    """The level that `level_parser` gives a cell, by the cell's text. `missing` stands for a gap."""
    return _as_texts(_other_spellings(column, levels, missing), levels, missing)


def _as_texts(others: dict[Any, str], levels: Sequence[str], missing: str) -> dict[str, str]:
    texts = {text: new for old, new in others.items() for text in ([old] if isinstance(old, str) else _written(old))}
    return {missing: missing} | texts | {level: level for level in levels}


def _looking_up(others: list[dict[Any, str]], levels: Sequence[Sequence[str]], missing: str) -> NamedTransformers:
    """Number each spelling, and take its level from one list that has a stretch for each column."""
    spellings, starts, listed = [], [], list[str]()
    for respelt, own in zip(others, levels, strict=True):
        texts = _as_texts(respelt, own, missing)
        texts = {f" {text}": level for text, level in texts.items()} | texts  # As after a comma and a space.
        spellings.append(np.array(list(texts), object))
        listed.append(f"{missing} unseen")
        starts.append(len(listed))
        listed += texts.values()
    numbering = OrdinalEncoder(categories=spellings, dtype=int, handle_unknown="use_encoded_value", unknown_value=-1)
    return [
        *as_text(missing),
        ("spelling", numbering),
        ("place", calling(partial(np.add, np.array(starts)))),
        ("level", calling(partial(np.take, np.array(listed, object)))),
    ]


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if np.isfinite(value) else None


def _written(value: float) -> list[str]:
    """How pandas may write the number, or the truth value that equals it."""
    if not value.is_integer():
        return [str(value)]
    return [str(int(value)), str(value), *([str(bool(value))] if value in (0, 1) else [])]
