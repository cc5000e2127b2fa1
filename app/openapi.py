"""What FastAPI cannot see in the routes, added to the OpenAPI document."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from foldwise.schemas.api import JobState, Problem, UploadSpec
from foldwise.schemas.read_options import ReadOptions

from .gate import PUBLIC_PATHS
from .guide import add_guide

_LOCATED = ("upload_dataset", "upload_and_submit_job", "submit_job")
_SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "An API key, from `foldwise keys create`."},
    "browser": {"type": "http", "scheme": "basic", "description": "Any user name, and the API key as the password."},
}


def complete_openapi(app: FastAPI) -> None:
    """The document is built when it is first asked for."""
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate()))  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    # These travel as problem documents, events, or JSON inside a form's field.
    unseen = [(model, "validation") for model in (Problem, JobState, UploadSpec, ReadOptions)]
    _, extra = models_json_schema(unseen, ref_template="#/components/schemas/{model}")  # type: ignore[arg-type]
    components["schemas"] = dict(sorted({**extra["$defs"], **components["schemas"]}.items()))
    components["securitySchemes"] = _SCHEMES
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if operation["operationId"] in _LOCATED:
                made = next(answer for status, answer in operation["responses"].items() if status.startswith("2"))
                made["headers"] = {"Location": {"description": "Its address.", "schema": {"type": "string"}}}
            operation["security"] = [] if path in PUBLIC_PATHS else [{name: []} for name in _SCHEMES]
    add_guide(document)
    return document
