"""A column of a rerun's table, typed so that it keeps the earlier table's labels, scale and decimal mark."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from foldwise.caller_input.name_matching import clean, match_names
from foldwise.errors import shown
from foldwise.schemas.datasets import RULES, Column, Profile, Reading, Spelling
from foldwise.tables.new_rows.values import Conventions, read_number_column
from foldwise.tables.raw_table import RawTable
from foldwise.tables.types import dates, numbers
from foldwise.tables.types.columns import decide, stored_as_text, type_column
from foldwise.tables.types.text import STORED, listed, map_distinct
from foldwise.tables.types.typed import RawColumn, Typed


def earlier_columns(earlier: Profile, names: list[str]) -> dict[int, Column]:
    """The earlier table's columns, by their positions among the new names."""
    positions = match_names([column.name for column in earlier.columns], names, "column_types")
    return {at: column for at, column in zip(positions, earlier.columns, strict=True) if at is not None}


def type_like_earlier(source: RawColumn, before: Reading, raw: RawTable, shows_percentages: bool) -> Typed:
    """`shows_percentages` says that a workbook shows these fractions as percentages."""
    earlier, context = source.earlier, source.context
    assert earlier is not None
    trained = before.model_copy(update={"rules": RULES})
    conventions = Conventions(
        trained, context.markers, raw.reading, context.options, context.decimal, raw.hides_formats
    )
    if earlier.type == "category":
        return _with_earlier_levels(source, earlier, conventions)
    if earlier.type != "number" or not earlier.distinct or pa.types.is_timestamp(source.cells.type):
        return type_column(source)
    # A word that was a stray then is reported again. Plain integers showed no decimal mark, but their file may have.
    decimal = earlier.spelling.decimal or (before.decimal if earlier.whole else None)
    kept = earlier.spelling.model_copy(update={"read_as_missing": [], "missing_codes": [], "decimal": decimal})
    if shows_percentages and kept.unit == "%":
        signed = map_distinct(source.cells, _with_percent_sign, pa.string())
        source = replace(source, cells=signed)
    read, spelling = read_number_column(source.cells, earlier.model_copy(update={"spelling": kept}), conventions)
    if source.cells.type != pa.string():
        return replace(type_column(source), spelling=spelling)
    spelling = spelling.model_copy(update={"decimal": spelling.decimal if spelling.decimal == "," else decimal and "."})
    return decide(source, Typed(numbers.integers_if_possible(read.values), "number", spelling, notices=read.notices))


def _with_percent_sign(cell: str) -> str:
    number = numbers.parse_number(cell)
    return f"{STORED}{float(number.point) * 100:.15g}%" if number and number.point and not number.unit else cell


def _with_earlier_levels(source: RawColumn, earlier: Column, conventions: Conventions) -> Typed:
    cells, levels = dates.without_zone(source.cells), conventions.levels(earlier)
    mark = STORED * (cells.type == pa.float64())
    cells = cells if cells.type == pa.string() else stored_as_text(cells)
    renamed: dict[str, str] = {}
    for cell in pc.unique(cells).drop_null().to_pylist() if source.context.options.merge_levels else ():
        if (level := levels.read(mark + cell)) is not None and level != clean(cell) and levels.is_listed(level):
            renamed[cell] = level
    if renamed:
        cells = map_distinct(cells, lambda cell: renamed.get(cell, cell), pa.string())
    # A level such as NA stays one, though these rows alone may not show that it is.
    markers = replace(conventions.markers, not_missing=(*conventions.markers.not_missing, *levels.known))
    options = source.context.options
    options = options.model_copy(update={"merge_levels": options.merge_levels and not earlier.spelling.exact_levels})
    context = replace(source.context, markers=markers, options=options)
    typed = type_column(replace(source, cells=cells, context=context))
    pairs = {clean(cell): level for cell, level in renamed.items()}
    spelling: Spelling = typed.spelling.model_copy(
        update={"merged": typed.spelling.merged | pairs, "boolean": typed.spelling.boolean and earlier.spelling.boolean}
    )
    examples = listed([f"{shown(new, 30)} as {shown(old, 30)}" for new, old in list(pairs.items())[:3]], len(pairs))
    notice = source.notice("levels_merged", f"levels were spelled as in the earlier job: {examples}.")
    return replace(typed, spelling=spelling, notices=[*typed.notices, notice] if pairs else typed.notices)
