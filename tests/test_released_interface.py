"""A program written against a release keeps working: nothing in its snapshot is removed or narrowed."""

import json
from copy import deepcopy
from pathlib import Path

import pytest
from sklearn.pipeline import Pipeline

import foldwise
from scripts.interface import documented, interface
from tests.jobs import mixed

SNAPSHOTS = sorted(Path(__file__).parent.glob("interfaces/*.json"))
LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
# Each has its upgrade step in the changelog.
ANNOUNCED = (
    "api.get /.",
    "list_reports for get / ",
    "settings.auth ",
    "api.get /v1/jobs/{job_id}/report/model.200.application/json.moves ",
)


class Comparison:
    """Yields each way in which a new schema takes less, or as an `answer` gives less, than an old one."""

    def __init__(self, old_root, new_root):
        self.old_root, self.new_root = old_root, new_root

    def breaks(self, old, new, place, answer=False):
        news = list(self.kinds(new, self.new_root))
        for kind in self.kinds(old, self.old_root):
            yield from min((list(self.kind_breaks(kind, other, place, answer)) for other in news), key=len)

    def kinds(self, schema, root):
        if "$ref" in schema:
            found = root
            for step in schema["$ref"].split("/")[1:]:
                found = found[step]
            yield from self.kinds(found, root)
        elif options := schema.get("anyOf") or schema.get("oneOf"):
            for option in options:
                yield from self.kinds(option, root)
        elif values := [schema["const"]] if "const" in schema else schema.get("enum"):
            yield from ({**schema, "type": TYPES[type(value)], "enum": [value]} for value in values)
        else:
            yield schema

    def kind_breaks(self, old, new, place, answer):
        if "type" in new and old.get("type") != new["type"] and (old.get("type"), new["type"]) != ("integer", "number"):
            yield f"{place} is no longer {old.get('type', 'free')}"
        if "enum" in new and any(value not in new["enum"] for value in old.get("enum", ["any other value"])):
            yield f"{place} has lost a value"
        raised = any(new[bound] > old.get(bound, -float("inf")) for bound in LOWER if bound in new)
        lowered = any(new[bound] < old.get(bound, float("inf")) for bound in UPPER if bound in new)
        if not answer and (raised or lowered or new.get("pattern") not in (None, old.get("pattern"))):
            yield f"{place} has a narrower range"
        before, after = set(old.get("required", [])), set(new.get("required", []))
        for name in before - after if answer else after - before:
            yield f"{place}.{name} is now {'optional' if answer else 'required'}"
        for name, schema in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.breaks(schema, new["properties"][name], f"{place}.{name}", answer)
            else:
                yield f"{place}.{name} is gone"
        for inner in ("items", "additionalProperties", "contentSchema"):
            if isinstance(old.get(inner), dict) and isinstance(new.get(inner), dict):
                yield from self.breaks(old[inner], new[inner], f"{place}[]", answer)


def names(openapi):
    """What a generated client names its classes and functions by."""
    paths = openapi["paths"].items()
    operations = {f"{each['operationId']} for {verb} {path}" for path, verbs in paths for verb, each in verbs.items()}
    return operations | {f"the schema {name}" for name in openapi["components"]["schemas"]}


def routes(openapi, answers):
    """Every route's request, or its answers, as one schema."""

    def contents(part):
        return {"properties": {kind: body.get("schema", {}) for kind, body in part.get("content", {}).items()}}

    def schema(operation):
        if answers:
            return {"properties": {status: contents(answer) for status, answer in operation["responses"].items()}}
        parameters = operation.get("parameters", [])
        inputs = {each["name"]: each["schema"] for each in parameters}
        required = [each["name"] for each in parameters if each.get("required")]
        return {"properties": {**inputs, "body": contents(operation.get("requestBody", {}))}, "required": required}

    paths = openapi["paths"].items()
    return {"properties": {f"{verb} {path}": schema(each) for path, verbs in paths for verb, each in verbs.items()}}


def breaks(old, new):
    found, api = [], Comparison(old["openapi"], new["openapi"])
    for answers in (False, True):
        found += api.breaks(routes(old["openapi"], answers), routes(new["openapi"], answers), "api", answers)
    found += [f"{name} is gone" for name in names(old["openapi"]) - names(new["openapi"])]
    old = old | {"python": documented(old["python"])}
    for part in old.keys() - {"openapi"}:
        found += Comparison(old[part], new[part]).breaks(old[part], new[part], part)
    return found


@pytest.fixture(scope="module")
def current():
    return json.loads(json.dumps(interface()))


def test_nothing_released_is_removed_or_narrowed(current):
    assert SNAPSHOTS
    found = [each for path in SNAPSHOTS for each in breaks(json.loads(path.read_text()), current)]
    assert [each for each in found if not each.startswith(ANNOUNCED)] == []


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        ("openapi|paths|/v1/learners", None, "/v1/learners is gone"),
        ("openapi|components|schemas|Result|properties|baseline", None, "baseline is gone"),
        ("openapi|components|schemas|VFold|properties|folds|maximum", 50, "folds has a narrower range"),
        ("openapi|components|schemas|Rows|required", ["rows", "more"], "more is now required"),
        ("openapi|paths|/v1/learners|get|operationId", "learners", "list_learners for get /v1/learners is gone"),
        ("openapi|components|schemas|UploadSpec", None, "the schema UploadSpec is gone"),
        ("python|properties|Client|properties|run", None, "Client.run is gone"),
        ("commands|properties|serve|properties|--port", None, "--port is gone"),
        ("settings|properties|log_level|enum", ["info"], "log_level has lost a value"),
        ("learners|properties|ridge for regression|properties|alpha", None, "alpha is gone"),
    ],
)
def test_the_guard_sees_a_break(current, path, value, words):
    changed = place = deepcopy(current)
    *steps, last = path.split("|")
    for step in steps:
        place = place[step]
    if value is None:
        del place[last]
    else:
        place[last] = value
    assert any(words in found for found in breaks(current, changed))


def test_instances_have_the_attributes_that_the_manual_names():
    selection = foldwise.select(mixed(), target="y", candidates=[{"learner": "ridge"}])
    assert selection.result.best == selection.candidates[0]
    assert (selection.spec.target, selection.dataset.rows) == ("y", 60)
    assert isinstance(selection.model, Pipeline)
    assert all(notice.code and notice.message for notice in selection.notices)
    with pytest.raises(foldwise.InvalidInput) as refusal:
        foldwise.select(mixed(), target="absent")
    assert str(refusal.value) == f"{refusal.value.field}: {refusal.value.message}"
    given = object()
    assert foldwise.JobFailed(given).job is foldwise.ServiceError(given).problem is given
    with foldwise.Client("http://127.0.0.1:8000/") as client:
        assert client.url == "http://127.0.0.1:8000"
