"""A request that FastAPI has refused, explained part by part: each parameter, form field and body."""

import json
from collections import defaultdict
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import FormData, UploadFile

from foldwise.caller_input.field_errors import Complaint, explain
from foldwise.errors import InvalidInput

from .forms import body_fields

_MOST_COMPLAINTS = 1_000
_EXAMPLES = {"spec": '{"target": "price", "auto": true}', "options": '{"separator": ";", "missing": ["?"]}'}


def explain_request(error: RequestValidationError, request: Request) -> list[InvalidInput]:
    """An error for each bad field of a request."""
    is_form = isinstance(error.body, FormData)
    parts: dict[tuple[str, str], list[Complaint]] = defaultdict(list)
    for complaint in error.errors()[:_MOST_COMPLAINTS]:
        source, *location = complaint["loc"]
        name = location.pop(0) if source != "body" or (is_form and location) else "body"
        parts[source, name].append({**complaint, "loc": location})
    models = body_fields(request.scope["route"].endpoint)
    found = []
    for (source, name), complaints in parts.items():
        # A column's name in quotes is valid JSON, and still no spec.
        is_text = name == "spec" and not complaints[0]["loc"] and isinstance(complaints[0]["input"], str)
        if complaints[0]["type"] == "json_invalid" or (is_text and complaints[0]["type"] == "model_attributes_type"):
            found.append(_not_json(name, error.body.get(name) if is_form else None, complaints[0]))
        elif source != "body":
            found += explain(complaints, None, None, name)
        elif is_form:
            found += _of_form_field(complaints, error.body.get(name), models.get(name), name)
        elif isinstance(error.body, bytes):
            found.append(InvalidInput(name, "it did not come as JSON. Send it with `Content-Type: application/json`."))
        else:
            found += explain(complaints, error.body, next(iter(models.values())), name)
    return found


def _not_json(name: str, sent: Any, complaint: Complaint) -> InvalidInput:
    """The error for text that is no JSON: where the parser stopped, and what to write."""
    if name == "spec" and isinstance(sent, str) and not sent.lstrip().startswith(("{", "[")) and ":" not in sent:
        spec = json.dumps({"target": sent.strip().strip("'\"")[:100]}, ensure_ascii=False)
        return InvalidInput(name, f"it is not valid JSON for a spec. To predict that column, write {spec}")
    example = _EXAMPLES.get(name, '{"key": "text", "list": [1, 2], "flag": true}')
    remedy = 'Put keys and text in straight double quotes ("), with a comma between entries and none after the last'
    return InvalidInput(
        name,
        f"it is not valid JSON: {complaint.get('ctx', {}).get('error', 'it is only text')}. {remedy}, as in {example}",
    )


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
