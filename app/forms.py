"""The mark of a route that takes a file, and the fields of a route's body."""

from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from fastapi import Depends, Request, params
from pydantic import BaseModel
from starlette.types import Scope

from foldwise.errors import InvalidInput, shown, suggestion
from foldwise.schemas.read_options import ReadOptions

FORM_FIELD_BYTES = 2**20


@cache
def body_fields(endpoint: Any) -> dict[str, Any]:
    """The type of each argument of a route's function that comes in the body: a form's fields, or one JSON model."""
    fields = {}
    for name, hint in get_type_hints(endpoint, include_extras=True).items():
        kind, *marks = get_args(hint) if get_origin(hint) is Annotated else (hint,)
        is_model = not marks and name != "return" and isinstance(kind, type) and issubclass(kind, BaseModel)
        if is_model or any(isinstance(mark, params.Body) for mark in marks):
            fields[name] = kind
    return fields


async def _only_declared_fields(request: Request) -> None:
    """Refuse a form with an unknown or repeated field, which would be passed over in silence."""
    declared = list(body_fields(request.scope["route"].endpoint))
    form = await request.form()
    for name in form:
        if name not in declared:
            remedy = (
                "Put it in the JSON of `options`." if name in ReadOptions.model_fields else suggestion(name, declared)
            )
            raise InvalidInput("body", f"the form has no field {shown(name)}. {remedy}")
        if len(form.getlist(name)) > 1:
            raise InvalidInput(name, "it was sent more than once. Send one at a time.")


# In a route's `dependencies`, this gives its body the limit of an upload in place of that of JSON.
UPLOAD = Depends(_only_declared_fields)


def takes_file(scope: Scope) -> bool:
    """Whether the route of a request takes an upload. The route is known by the time that the body is read."""
    return UPLOAD in scope["route"].dependencies
