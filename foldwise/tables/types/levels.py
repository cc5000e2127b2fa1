"""The levels of a category: which cells are the same level, and which are no level at all."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean, fold
from foldwise.errors import shown
from foldwise.schemas.datasets import ColumnType
from foldwise.schemas.notices import Notice
from foldwise.tables.types.missing import MARKERS, Markers
from foldwise.tables.types.numbers import present
from foldwise.tables.types.parse_failures import with_lost
from foldwise.tables.types.text import blank, listed, map_distinct
from foldwise.tables.types.typed import PLAIN, RawColumn, Typed

MOST_CATEGORY_LEVELS = 100

_NEEDS_CLEANING = r"[^\x20-\x7e]|^ | $"
_ANSWERS = {"y", "n", "no", "ok", "m", "f", "t", "si", "ja"}


class Words(NamedTuple):
    """A column as its distinct cleaned cells and each row's position among them."""

    levels: pa.Array
    positions: pa.ChunkedArray
    counts: np.ndarray

    def encoded(self, renamed: dict[str, str]) -> pa.DictionaryArray:
        levels = self.levels
        if renamed:
            levels = pa.array([renamed.get(level, level) for level in levels.to_pylist()], pa.string())
        return pa.DictionaryArray.from_arrays(self.positions.combine_chunks(), levels, safe=False)

    def frequencies(self) -> Counter[str]:
        frequencies: Counter[str] = Counter()
        for level, count in zip(self.levels.to_pylist(), self.counts.tolist(), strict=True):
            if level is not None:
                frequencies[level] += count
        return frequencies


def folded_level(level: str) -> str:
    """One spelling for levels that differ only by case, character width, runs of spaces or a final period."""
    folded = fold(level)
    return folded.removesuffix(".") or folded


def clean_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    unclean = pc.match_substring_regex(cells, _NEEDS_CLEANING)
    if not pc.any(unclean).as_py():
        return cells
    return pc.coalesce(map_distinct(blank(cells, pc.invert(unclean)), clean, pa.string()), cells)


def read_words(cells: pa.ChunkedArray, markers: Markers) -> tuple[Words, Counter[str], bool]:
    """The cleaned cells, the markers among them, and whether they are free text."""
    encoded = cells.dictionary_encode()
    written = encoded.chunks[-1].dictionary if encoded.num_chunks else pa.array([], pa.string())
    positions = pa.chunked_array([chunk.indices for chunk in encoded.chunks], pa.int32())
    counts = np.bincount(present(positions), minlength=len(written))
    levels = clean_cells(pa.chunked_array([written])).combine_chunks()
    unchanged = levels.equals(written)

    missing = pc.is_in(levels, pa.array(sorted(MARKERS)))
    if pc.any(missing).as_py():
        usual = markers.among_levels(levels.slice(0, 1000).to_pylist())
        missing = pc.is_in(levels, pa.array(sorted(usual)))
    if markers.declared:
        missing = pc.or_(missing, pa.array([markers.is_declared(level) for level in levels.to_pylist()], pa.bool_()))
    is_missing = missing.to_numpy(zero_copy_only=False)
    lost = Words(levels.filter(missing), positions, counts[is_missing]).frequencies()
    levels = blank(levels, missing) if lost else levels

    distinct = len(levels) - levels.null_count if unchanged else pc.count_distinct(levels).as_py()
    is_text = distinct > MOST_CATEGORY_LEVELS and 2 * distinct > counts[~is_missing].sum()
    return Words(levels, positions, counts), lost, bool(is_text)


def near_duplicates(frequencies: Counter[str]) -> list[list[str]]:
    """Each set of levels that fold to one, the commonest first."""
    by_folded: dict[str, list[str]] = {}
    for level in frequencies:
        by_folded.setdefault(folded_level(level), []).append(level)
    groups = [
        sorted(group, key=lambda level: (-frequencies[level], level)) for group in by_folded.values() if len(group) > 1
    ]
    return sorted(groups)


def case_may_matter(group: list[str], frequencies: Counter[str]) -> bool:
    """Whether these are short codes in common use, like the genotypes AA, Aa and aa, and no slips of typing."""
    folded = folded_level(group[0])
    differ_by_case = len({level.removesuffix(".") for level in group if level.isascii()}) > 1
    is_code = bool(re.fullmatch("[a-z]{1,2}", folded)) and folded not in _ANSWERS
    return is_code and differ_by_case and 4 * frequencies[group[1]] >= frequencies[group[0]]


def as_words(source: RawColumn, *earlier: Notice) -> Typed:
    words, lost, is_text = read_words(source.cells, source.context.markers)
    spelling = with_lost(PLAIN, lost, source)
    kind: ColumnType = "text" if source.wanted == "text" or (is_text and source.wanted != "category") else "category"
    notices = list(earlier)
    merged: dict[str, str] = {}
    frequencies = None
    if kind == "category":
        frequencies = words.frequencies()
        groups = near_duplicates(frequencies)
        merged = {level: group[0] for group in groups for level in group[1:]}
        examples = listed([" and ".join(shown(level, 30) for level in group[:3]) for group in groups[:3]], len(groups))
        if (
            not source.context.options.merge_levels
            or any(case_may_matter(group, frequencies) for group in groups)
            or sum(len(old) + len(new) + 6 for old, new in merged.items()) > source.context.room
        ):
            merged, spelling = {}, spelling.model_copy(update={"exact_levels": True})
            message = f"levels that look alike were kept apart: {examples}. If they are the same, spell them alike."
            notices += [source.notice("similar_levels", message)] if groups else []
        elif merged:
            spelling = spelling.model_copy(update={"merged": merged})
            message = (
                f"levels that look alike became the commonest of them: {examples}. "
                "To keep them apart, upload with `merge_levels` set to false."
            )
            notices.append(source.notice("levels_merged", message))
        levels = frequencies.keys() - merged.keys()
        if len(levels) == 2 and {level.lower() for level in levels} == {"true", "false"}:
            spelling = spelling.model_copy(update={"boolean": True})
    encoded = words.encoded(merged)
    # A table in one piece is mapped without a copy, but a piece of text holds at most 2 GiB.
    positions = pa.chunked_array([encoded.indices]) if source.cells.nbytes < 2**29 else words.positions
    values = pc.take(encoded.dictionary, positions)
    return Typed(values, kind, spelling, False, notices, lost, None if merged else frequencies, encoded)
