"""What it takes to check or repeat a job: how the file was read, the columns' roles and the splits."""

from foldwise.planning.job_data import JobData
from foldwise.report.formatting import counted, number, quoted, validation_name
from foldwise.schemas.datasets import Column, Profile
from foldwise.schemas.report import ColumnRole, DataSection
from foldwise.schemas.spec import Spec

_FORMATS = {
    "delimited": "delimited text",
    "workbook": "a workbook",
    "parquet": "Parquet",
    "json": "JSON",
    "frame": "a table that was already typed",
}
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces"}


def data_section(job_data: JobData) -> DataSection:
    return DataSection(reading=_reading(job_data.table.profile), splits=_splits(job_data), columns=_columns(job_data))


def _reading(profile: Profile) -> dict[str, str]:
    reading = profile.reading
    header = None if reading.header_row is None else f"row {reading.header_row}" if reading.header_row else "none"
    facts = {
        "Size": f"{counted(profile.rows, 'row')} × {counted(len(profile.columns), 'column')}",
        "Format": _FORMATS[reading.format] + (f", in {reading.compression}" if reading.compression else ""),
        "Sheet": reading.sheet,
        "Encoding": reading.encoding,
        "Separator": reading.separator and _SEPARATORS.get(reading.separator, quoted(reading.separator)),
        "Decimal mark": reading.decimal and {".": "point", ",": "comma"}[reading.decimal],
        "Header": header,
        "Declared missing": ", ".join(map(quoted, reading.missing)),
    }
    return {name: value for name, value in facts.items() if value}


def _splits(job_data: JobData) -> dict[str, str]:
    spec, splits = job_data.plan.spec, job_data.splits
    trained = sorted(len(splits.train(split)) for split in (0, len(splits) - 1, int(splits.sizes.argmax())))
    facts = {
        "Scheme": validation_name(spec),
        "Kept together": None if spec.group_column else _alike(job_data.plan.group_by),
        "Kept aside to test": counted(len(job_data.test_rows), "row") if spec.test else None,
        "Splits": f"{len(splits):,}",
        "Rows used": f"{splits.rows:,} of {job_data.table.profile.rows:,}",
        "Each validates": _between(int(splits.sizes.min()), int(splits.sizes.max())),
        "Each trains on": f"about {_between(trained[0], trained[-1])}"
        if job_data.plan.group_by
        else _between(trained[0], trained[-1]),
        "Weights": spec.weight_column,
        "Seed": str(spec.seed),
    }
    return {name: value for name, value in facts.items() if value}


def _alike(columns: list[str]) -> str | None:
    named = ", ".join(map(quoted, columns[:5])) + f" and {len(columns) - 5:,} more" * (len(columns) > 5)
    return f"rows that are equal in {named}" if columns else None


def _columns(job_data: JobData) -> list[ColumnRole]:
    roles = dict.fromkeys(job_data.plan.features, "feature") | _special_roles(job_data.plan.spec)
    rows = [
        ColumnRole(
            name=each.name,
            type=each.type,
            role=roles.get(each.name, "left out"),
            values=_values(each),
            missing=each.missing,
        )
        for each in job_data.table.profile.columns
    ]
    return sorted(rows, key=lambda row: row.role != "target")


def _special_roles(spec: Spec) -> dict[str, str]:
    named = {
        "weights": spec.weight_column,
        "groups": spec.group_column,
        "time": getattr(spec.validation, "time_column", None),
        "folds": getattr(spec.validation, "column", None),
        "target": spec.target,
    }
    return {column: role for role, column in named.items() if column}


def _values(column: Column) -> str:
    if column.minimum is not None and column.maximum is not None:
        ends = (column.minimum, column.maximum)
        return " to ".join(end.removesuffix("T00:00:00") if isinstance(end, str) else _plain(end) for end in ends)
    levels = [level.value[:40] + "…" * (len(level.value) > 40) for level in column.levels[:3]]
    more = column.distinct - len(levels)
    return ", ".join(levels) + f" and {more:,} more" * bool(more) if levels else f"{column.distinct:,} distinct"


def _plain(value: float) -> str:
    text = number(value)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def _between(fewest: int, most: int) -> str:
    return counted(most, "row") if fewest == most else f"{fewest:,} to {most:,} rows"
