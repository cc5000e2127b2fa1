"""Repeating a job on a new table: how to read that table, and the spec to run on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from foldwise.caller_input.name_matching import folded_name
from foldwise.data_checks.drift import Quantiles, column_drift, drift_notices, quantiles_of
from foldwise.errors import InvalidInput
from foldwise.planning.columns import special_columns
from foldwise.schemas.datasets import Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions, RerunOptions
from foldwise.schemas.retraining import ColumnDrift
from foldwise.schemas.spec import Spec
from foldwise.tables import Table

AnySpec = TypeVar("AnySpec", bound=Spec)


@dataclass(frozen=True)
class EarlierJob:
    """What a rerun needs of the job that it repeats. It holds none of the rows."""

    spec: Spec
    """Its spec, with every default filled in."""
    profile: Profile
    """Its table's profile, with every level."""
    quantiles: Quantiles

    @classmethod
    def of(cls, spec: Spec, table: Table) -> "EarlierJob":
        return cls(spec, table.schema, quantiles_of(table, _modelled(spec)))

    def options(self, given: ReadOptions | None) -> RerunOptions:
        """The earlier options, and the type, labels and format of each column in use. `given` overrides them."""
        used = {*_modelled(self.spec), *special_columns(self.spec).values()}
        new = given.model_dump(exclude_unset=True) if given else {}
        stated = new.pop("column_types", None) or {}
        retyped = {folded_name(name): kind for name, kind in stated.items()}
        columns = [
            column
            for column in self.profile.columns
            if column.name in used and retyped.get(folded_name(column.name), column.type) == column.type
        ]
        kept = {
            "column_types": {column.name: column.type for column in columns} | stated,
            "earlier": self.profile.model_copy(update={"columns": columns, "notices": [], "first_rows": []}),
        }
        return RerunOptions.model_validate(reading_options(self.profile) | new | kept)

    def drift(self, table: Table) -> tuple[list[ColumnDrift], list[Notice]]:
        found = column_drift(self.profile, self.quantiles, table, _modelled(self.spec))
        return found, drift_notices(found, self.profile)


def reading_options(profile: Profile) -> dict[str, Any]:
    """The options that a table was read with. Release 1.0 kept only their effects."""
    reading = profile.reading
    if reading.options is not None:
        return dict(reading.options)
    options: dict[str, Any] = {"missing": reading.missing, "not_missing": reading.not_missing}
    options = {key: value for key, value in options.items() if value}
    are_exact = [column.spelling.exact_levels for column in profile.columns if column.type == "category"]
    return options | ({"merge_levels": False} if are_exact and all(are_exact) else {})


def options_apart(spec: AnySpec, given: ReadOptions | None) -> tuple[AnySpec, ReadOptions | None]:
    """The spec without the reading options that it carries, and those options with `given` over them."""
    if spec.options is None:
        return spec, given
    merged = spec.options.model_dump(exclude_unset=True) | (given.model_dump(exclude_unset=True) if given else {})
    return spec.model_copy(update={"options": None}), ReadOptions.model_validate(merged)


def spec_to_save(spec: Spec, profile: Profile) -> Spec:
    """The spec with the reading options, so that it repeats the job on the same file."""
    options = reading_options(profile)
    return spec.model_copy(update={"options": ReadOptions.model_validate(options)}) if options else spec


def require_read_as_stated(spec: Spec, profile: Profile) -> None:
    """A stored dataset has been read already."""
    stated = spec.options.model_dump(mode="json", exclude_defaults=True) if spec.options else {}
    if differing := [key for key, value in stated.items() if reading_options(profile).get(key) != value]:
        remedy = "Upload the file with these options, or leave them out."
        raise InvalidInput(f"options.{differing[0]}", f"the dataset was not read with this option. {remedy}")


def spec_for(spec: AnySpec, table: Table) -> AnySpec:
    """A column that was excluded need not be there again."""
    present = set(map(folded_name, table.data.column_names))
    return spec.model_copy(update={"exclude": [name for name in spec.exclude if folded_name(name) in present]})


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """The earlier job stated the column types, so the fault of a misfit is the new table's."""
    try:
        yield
    except InvalidInput as error:
        if error.field != "column_types":
            raise
        raise InvalidInput(field, f"it does not have the columns of the earlier job: {error.message}") from None


def _modelled(spec: Spec) -> list[str]:
    return [spec.target, *(spec.features or ())]
