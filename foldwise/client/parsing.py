"""Reading the answers of a service that may be of a later release."""

import json
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError

Model = TypeVar("Model", bound=BaseModel)

_UNKNOWN_CHOICE = ("literal_error", "union_tag_invalid")


def parse_answer(model: type[Model], content: bytes) -> Model:
    """Unknown fields are left out, and an unknown choice, such as a new `scheme`, is kept as it was sent.

    Anything else that does not fit raises `ValidationError`.
    """
    try:
        return model.model_validate_json(content, extra="ignore")
    except ValidationError as error:
        if not _only_unknown_choices(error):
            raise
    answer: Model = _with_unknown_choices(model, json.loads(content))
    return answer


def _only_unknown_choices(error: ValidationError) -> bool:
    """Where a choice is one member of a union, as with `threshold`, the other members complain of its value too."""
    complaints = error.errors()
    unions = {each["loc"][:-1] for each in complaints if each["loc"] and str(each["loc"][-1]).startswith("literal[")}
    return all(each["type"] in _UNKNOWN_CHOICE or each["loc"][:-1] in unions for each in complaints)


def _with_unknown_choices(kind: Any, sent: Any) -> Any:
    with suppress(ValidationError):
        return TypeAdapter(kind).validate_python(sent, extra="ignore")
    origin, inner = get_origin(kind), [each for each in get_args(kind) if each is not NoneType]
    if origin is Annotated or (origin in (Union, UnionType) and len(inner) == 1):
        return _with_unknown_choices(inner[0], sent)
    if origin is list:
        return [_with_unknown_choices(inner[0], item) for item in sent]
    if origin is dict:
        return {key: _with_unknown_choices(inner[1], item) for key, item in sent.items()}
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        fields = {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
        return kind.model_construct(
            **{key: _with_unknown_choices(fields[key], sent[key]) for key in fields.keys() & sent}
        )
    return sent
