"""pydantic's complaints, as the field, the value and the remedy."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from foldwise.errors import InvalidInput, shown, suggestion

Complaint = Mapping[str, Any]
Location = Sequence[str | int]
Model = TypeVar("Model", bound=BaseModel)

_MOST_FIELDS = 10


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
    """A location also holds the names of a union's members, which are no part of what was sent."""
    steps, location = [], complaint["loc"]
    for step in location:
        if _has(value, step):
            steps.append(step)
            value = value[step]
    if complaint["type"] == "missing":
        steps += location[-1:]
    return ".".join(str(step)[:60] for step in steps)


def _has(value: Any, step: str | int) -> bool:
    if isinstance(value, list | tuple):
        return isinstance(step, int) and step < len(value)
    return isinstance(value, dict) and step in value


def _message(complaints: list[Complaint], model: Any) -> str:
    first = complaints[0]
    kind, value, context = first["type"], first.get("input"), first.get("ctx", {})
    if kind == "missing":
        return "it is required. Add it."
    if kind == "extra_forbidden":
        *place, key = first["loc"]
        return f"there is no such key. {suggestion(str(key), _keys_at(place, model))}"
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


def _keys_at(place: Location, root: Any) -> list[str]:
    """The keys that are known at a location."""
    models = list(_models_in(root))
    for step in place:
        fields = [model.model_fields[step] for model in models if step in model.model_fields]
        tagged = [m for m in models if any(step in get_args(field.annotation) for field in m.model_fields.values())]
        models = [model for field in fields for model in _models_in(field.annotation)] or tagged or models
    return list(dict.fromkeys(field.alias or name for model in models for name, field in model.model_fields.items()))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)
