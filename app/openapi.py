"""What FastAPI cannot see in the routes, added to the OpenAPI document."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from foldwise.candidates.block_schema import block_schema
from foldwise.candidates.values import Range
from foldwise.metrics.registry import METRICS
from foldwise.schemas.api import JobState, Problem, UploadSpec
from foldwise.schemas.read_options import ReadOptions

from .gate import PUBLIC_PATHS
from .guide import add_guide

_LOCATED = ("upload_dataset", "upload_and_submit_job", "submit_job")
_SCHEME = {
    "type": "http",
    "scheme": "bearer",
    "description": "The key in the file `key` of the service's data folder, or one from `foldwise keys create`.",
}


def complete_openapi(app: FastAPI) -> None:
    """Have the app complete its document, when that is first asked for."""
    generate = app.openapi
    app.openapi = cache(lambda: _completed(generate()))  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    # These travel as problem documents, events, JSON inside a form's field, or values in a block.
    unseen = [(model, "validation") for model in (Problem, JobState, UploadSpec, ReadOptions, Range)]
    _, extra = models_json_schema(unseen, ref_template="#/components/schemas/{model}")  # type: ignore[arg-type]
    schemas = {**extra["$defs"], **components["schemas"]}
    components["schemas"] = dict(sorted((_with_choices(schemas) | {"Block": block_schema()}).items()))
    components["securitySchemes"] = {"key": _SCHEME}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if operation["operationId"] in _LOCATED:
                made = next(answer for status, answer in operation["responses"].items() if status.startswith("2"))
                made["headers"] = {"Location": {"description": "Its address.", "schema": {"type": "string"}}}
            for content in operation["responses"].get("200", {}).get("content", {}).values():
                if "itemSchema" in content:  # FastAPI's word for a stream's events is not in OpenAPI 3.1.
                    content["x-itemSchema"] = content.pop("itemSchema")
            operation["security"] = [] if path in PUBLIC_PATHS else [{"key": []}]
    add_guide(document)
    return document


def _with_choices(schema: Any) -> Any:
    """A schema with the registries' keys and metrics, which `foldwise.schemas` does not know."""
    if isinstance(schema, list):
        return [_with_choices(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if schema.get("title") == "Block":
        return {"$ref": "#/components/schemas/Block"}
    if schema.get("title") == "MetricName":
        return {key: value for key, value in schema.items() if key != "title"} | {"enum": list(METRICS)}
    return {key: _with_choices(value) for key, value in schema.items()}
