"""Which columns a job reads, and as what."""

from foldwise.errors import InvalidInput, shown
from foldwise.learners import learner_of
from foldwise.preprocessing.registry import inactive_steps, other_steps, with_step_defaults
from foldwise.resampling.column_kinds import ColumnKinds
from foldwise.schemas.base import Params
from foldwise.schemas.datasets import Column, ColumnType, Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import Predefined, TimeSeries
from foldwise.schemas.spec import Spec


def with_exact_names(spec: Spec, profile: Profile) -> Spec:
    """The spec with each column spelt as the dataset spells it."""

    def exact(name: str | bool | None, field: str) -> str | bool | None:
        return profile.column(name, field).name if isinstance(name, str) else name

    scheme = spec.validation
    if isinstance(scheme, TimeSeries):
        scheme = scheme.model_copy(update={"time_column": exact(scheme.time_column, "validation.time_column")})
    elif isinstance(scheme, Predefined):
        scheme = scheme.model_copy(update={"column": exact(scheme.column, "validation.column")})
    known = {column.name for column in profile.columns}
    lists = {
        field: names and [name if name in known else profile.column(name, field).name for name in dict.fromkeys(names)]
        for field, names in (("features", spec.features), ("exclude", spec.exclude))
    }
    singles = {field: exact(getattr(spec, field), field) for field in ("target", "weight_column", "group_column")}
    named = spec.model_copy(update={"validation": scheme, **lists, **singles})
    for field, name in special_columns(named).items():
        if name == named.target:
            raise InvalidInput(field, f"{shown(name)} is the target. Name another column.")
    if named.target in (named.features or ()):
        raise InvalidInput("features", f"{shown(named.target)} is the target, so it cannot be a feature. Remove it.")
    return named


def special_columns(spec: Spec) -> dict[str, str]:
    """The split, group, time and weight columns, by the field that names each."""
    named = {
        "weight_column": spec.weight_column,
        "group_column": spec.group_column,
        "validation.time_column": getattr(spec.validation, "time_column", None),
        "validation.column": getattr(spec.validation, "column", None),
    }
    return {field: name for field, name in named.items() if isinstance(name, str)}


def choose_features(spec: Spec, profile: Profile, used_types: set[ColumnType]) -> tuple[list[Column], list[Notice]]:
    """The features in the dataset's order, and a notice for each column that is left out unasked.

    `used_types` are the types of column, beyond numbers and categories, that some candidate makes features of.
    """
    roles = {name: field for field, name in special_columns(spec).items()}
    time = getattr(spec.validation, "time_column", None)
    if time and "date" in used_types and profile.column(time, "validation.time_column").type == "date":
        del roles[time]  # Its weekday and month are known of the future too, and are often a forecast's best features.
    named, unwanted = set(spec.features or ()), {spec.target, *spec.exclude}
    features, notices = [], []
    for column in profile.columns:
        name = column.name
        if name in unwanted or (name not in named and (spec.features is not None or name in roles)):
            continue
        if column.is_id and name not in named:
            message = f"{shown(name)} is an ID, which says nothing of new rows, so it is left out. "
            notices.append(Notice(code="id_column", message=message + "Name it in `features` to use it.", column=name))
        elif reason := (f"it is the `{roles[name]}`." if name in roles else _why_unusable(column, used_types)):
            notices.append(Notice(code="column_left_out", message=f"{shown(name)} is left out: {reason}", column=name))
        else:
            features.append(column)
    return features, notices


def _why_unusable(column: Column, used_types: set[ColumnType]) -> str | None:
    if column.distinct + (column.type != "number" and column.missing > 0) < 2:
        return "it has the same value in every row." if column.distinct else "it is empty."
    if column.type in used_types:
        return None
    if column.type == "date":
        return 'it holds dates, and every candidate drops those. To use them, give one "dates": "parts".'
    if column.type == "text" and not column.is_id:
        return (
            'it is free text, which every candidate drops. To use it, give one "text": "tfidf" or "svd". '
            "If its values are levels, upload it with `column_types` naming it a category."
        )
    return None


def merged_levels(candidates: list[Params], kinds: ColumnKinds) -> list[Notice]:
    """A notice for each category of which some candidate keeps only the commonest levels."""
    stated = {tuple(other_steps(params).items()) for params in candidates if learner_of(params).reads_features}
    filled = (with_step_defaults(dict(steps)) for steps in stated)
    caps = {keys["max_levels"] for keys in filled if "max_levels" not in inactive_steps(keys)} - {None}
    return [
        Notice(
            code="rare_levels_merged",
            message=f"{shown(name)} has {count:,} levels, and all but the {min(caps) - 1:,} commonest are merged into "
            'one. To keep them apart, give a candidate "categories": "target", or "max_levels": null.',
            column=name,
        )
        for name, count in kinds.level_counts.items()
        if caps and count > min(caps)
    ]


def dropped_identifiers(candidates: list[Params], kinds: ColumnKinds) -> list[Notice]:
    """A notice for each category of which some candidate does not learn the rare phone numbers and addresses."""
    stated = {params.get("rare_identifiers") for params in candidates if learner_of(params).reads_features}
    return [
        Notice(
            code="rare_levels_merged",
            message=f"{shown(name)} has rare levels that hold a long number or an address ({count:,} of them). They "
            "count as unseen, so that the model does not hold them. To learn from them, give a candidate "
            '"rare_identifiers": "keep".',
            column=name,
        )
        for name, count in kinds.identifying.items()
        if stated != {"keep"}
    ]
