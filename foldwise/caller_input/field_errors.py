"""pydantic's complaints, as the field, the value and the remedy."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.spec import Spec

Complaint = Mapping[str, Any]
Location = Sequence[str | int]
Model = TypeVar("Model", bound=BaseModel)

_MOST_FIELDS = 10
# What scikit-learn calls these keys.
_OUR_NAMES = {
    "cv": "folds",
    "n_splits": "folds",
    "n_repeats": "repeats",
    "test_size": "size",
    "random_state": "seed",
    "scoring": "metric",
    "groups": "group_column",
    "sample_weight": "weight_column",
    "param_grid": "candidates",
    "estimator": "learner",
}
_OFFSETS = {"offset", "offset_column", "exposure", "exposure_column", "base_margin", "init_score"}
_RATE_REMEDY = (
    "To model a rate with an exposure, make the target the count divided by the exposure, name the exposure as "
    '`weight_column`, and use the metric "poisson_deviance". A prediction times its exposure is then a count.'
)


def validated(model: type[Model], value: Any, whole: str = "spec") -> Model:
    """`value` as a model, or else the first thing that is wrong with it, as `InvalidInput`."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise explain(error.errors(), value, model, whole)[0] from None


def explain(complaints: Sequence[Complaint], sent: Any, model: Any, whole: str = "spec") -> list[InvalidInput]:
    """One error a field, from the `errors()` of validating `sent` as `model`. `whole` names what has no field."""
    by_field: dict[str, list[Complaint]] = {}
    for complaint in complaints[: _MOST_FIELDS * 10]:
        by_field.setdefault(_field(complaint, sent), []).append(complaint)
    # Where one member of a union got further into the value, the others' complaints are beside the point.
    deepest = [name for name in by_field if not any(other.startswith(f"{name}.") for other in by_field)]
    return [InvalidInput(name or whole, _message(by_field[name], model)) for name in deepest[:_MOST_FIELDS]]


def _field(complaint: Complaint, value: Any) -> str:
    """The field's dotted path, without the names of a union's members, which are no part of what was sent."""
    segments, location = [], complaint["loc"]
    for segment in location:
        if _has(value, segment):
            segments.append(segment)
            value = value[segment]
    if complaint["type"] == "missing":
        segments += location[-1:]
    return ".".join(str(segment)[:60] for segment in segments)


def _has(value: Any, segment: str | int) -> bool:
    if isinstance(value, list | tuple):
        return isinstance(segment, int) and segment < len(value)
    return isinstance(value, dict) and segment in value


def _message(complaints: list[Complaint], model: Any) -> str:
    first = complaints[0]
    kind, value, context = first["type"], first.get("input"), first.get("ctx", {})
    if kind == "missing":
        return "it is required. Add it."
    if kind == "extra_forbidden":
        *place, key = first["loc"]
        return f"there is no such key. {_remedy_for_key(str(key), value, model, place)}"
    if kind == "int_from_float" and first["loc"][-1] == "size" and _is_share(value):
        return f"{shown(value)} is no count of rows. Give a share as `fraction`."
    if kind == "json_invalid":
        return f"it is not valid JSON: {context.get('error')}."
    if kind == "union_tag_invalid":
        choices = [tag.strip(" '") for tag in context["expected_tags"].split(",")]
        key, tag = context["discriminator"].strip("'"), context["tag"]
        return f"there is no {key} {shown(tag)}. {suggestion(tag, choices)}"
    if kind == "value_error":
        return str(first["msg"]).removeprefix("Value error, ")
    if kind in ("model_type", "model_attributes_type"):
        return f"{shown(value)} will not do. It should be an object of keys and values."
    if first["msg"].startswith("Input should be "):
        wanted = dict.fromkeys(str(each["msg"]).removeprefix("Input should be ") for each in complaints)
        return f"{shown(value)} will not do. It should be {', or '.join(wanted)}."
    return f"{shown(value)} will not do. {first['msg']}."


def _remedy_for_key(key: str, value: Any, root: Any, place: Location = ()) -> str:
    """What to do about a key that `root` does not have at `place`: move it, rename it, or both."""
    if key in _OFFSETS:
        return _RATE_REMEDY
    here = [name for model in _models_at(place, root) for name in _keys(model)]
    ours = _OUR_NAMES.get(key, key)
    ours = "fraction" if ours == "size" and _is_share(value) else ours
    if ours in here:
        return f"Did you mean {shown(ours)}?"
    return where_key_belongs(ours, root) or suggestion(key, dict.fromkeys(here))


def where_key_belongs(key: str, root: Any) -> str | None:
    """A sentence that gives a key's place in `root`, if it has one."""
    for model in _models_in(root):
        if key in _keys(model):
            return f"Put `{key}` at the top level."
        for name, field in model.model_fields.items():
            parts = list(_models_in(field.annotation))
            if owners := [part for part in parts if key in _keys(part)]:
                return f"Put it at `{name}.{key}`{_schemes_needed(owners, parts, name)}."
        if issubclass(model, Spec) and key == "learner":
            return 'Put it in a block of `candidates`, as in "candidates": [{"learner": "ridge"}].'
    return None


def _schemes_needed(owners: list[type[BaseModel]], parts: list[type[BaseModel]], name: str) -> str:
    if len(owners) == len(parts):
        return ""
    tags = [tag for owner in owners for tag in get_args(owner.model_fields["scheme"].annotation)]
    return f", with `{name}.scheme` {' or '.join(map(shown, tags))}"


def _is_share(value: Any) -> bool:
    return isinstance(value, float) and 0 < value < 1


def _keys(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_at(place: Location, root: Any) -> list[type[BaseModel]]:
    models = list(_models_in(root))
    for segment in place:
        fields = [model.model_fields[segment] for model in models if segment in model.model_fields]
        tagged = [m for m in models if any(segment in get_args(field.annotation) for field in m.model_fields.values())]
        models = [model for field in fields for model in _models_in(field.annotation)] or tagged or models
    return models


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
