"""A request that FastAPI has refused, explained part by part: each parameter, form field and body."""

import json
from collections import defaultdict
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData, UploadFile

from foldwise.errors import InvalidInput
from foldwise.field_errors import Complaint, explain

from .forms import body_fields


def explain_request(error: RequestValidationError, request: Request) -> list[InvalidInput]:
    """What is wrong with it."""
    is_form = isinstance(error.body, FormData)
    parts: dict[tuple[str, str], list[Complaint]] = defaultdict(list)
    for complaint in error.errors():
        source, *location = complaint["loc"]
        name = location.pop(0) if source != "body" or (is_form and location) else "body"
        parts[source, name].append({**complaint, "loc": location})
    models = body_fields(request.scope["route"].endpoint)
    found = []
    for (source, name), complaints in parts.items():
        if source != "body":
            found += explain(complaints, None, None, name)
        elif is_form:
            found += _of_form_field(complaints, error.body.get(name), models.get(name), name)
        elif isinstance(error.body, bytes):
            found.append(InvalidInput(name, "it did not come as JSON. Send it with `Content-Type: application/json`."))
        else:
            found += explain(complaints, error.body, next(iter(models.values())), name)
    return found


def _of_form_field(complaints: list[Complaint], sent: Any, model: Any, name: str) -> list[InvalidInput]:
    if name == "file" and isinstance(sent, str):
        return [InvalidInput(name, "it came as text. Attach the file itself, as `curl -F file=@table.csv` does.")]
    if any(complaint["loc"] for complaint in complaints):
        if isinstance(sent, UploadFile):
            sent.file.seek(0)
            sent = sent.file.read(2**20)
        sent = json.loads(sent)
    # A spec's fields have the same names whether it comes in a form or alone.
    return [
        each if name in ("spec", each.field) else InvalidInput(f"{name}.{each.field}", each.message)
        for each in explain(complaints, sent, model, name)
    ]
