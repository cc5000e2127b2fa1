"""Print all that programs rely on, for a release's snapshot: python scripts/interface.py > FILE

The Python names, commands, settings and learners are written as JSON Schemas too, so that one comparison guards all.
"""

import inspect
import json
import tempfile
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from foldwise.app.main import create_app
from pydantic import BaseModel
from typer.main import get_command

import foldwise
from foldwise.candidates.description import keys_of
from foldwise.cli import app
from foldwise.learners import LEARNERS, Parameter
from foldwise.process.settings import Settings

Schema = dict[str, Any]

# The manual names none of these: only `select` makes a `Selection`, and these base classes cannot be imported.
UNDOCUMENTED_CONSTRUCTORS = ("Selection",)
UNDOCUMENTED_BASES = ("Value", "SpecPart")


def interface() -> dict[str, Schema]:
    with tempfile.TemporaryDirectory() as folder:
        openapi = create_app(Settings(data_dir=Path(folder))).openapi()
    learners = {
        f"{learner.name} for {task}": _object({key.name: _key(key) for key in keys_of(learner, task)})
        for learner in LEARNERS.values()
        for task in learner.tasks
    }
    return {
        "openapi": openapi,
        "python": documented(_object({name: _python(getattr(foldwise, name)) for name in foldwise.__all__})),
        "commands": _command(get_command(app)),
        "settings": Settings.model_json_schema(),
        "learners": _object(learners),
    }


def documented(python: Schema) -> Schema:
    """The Python names, without what a snapshot sees and the manual does not promise."""
    kept = deepcopy(python)
    for name, thing in kept["properties"].items():
        members = thing.get("properties", {})
        if name in UNDOCUMENTED_CONSTRUCTORS:
            members.pop("__init__", None)
        if "bases" in members:
            members["bases"]["enum"] = [base for base in members["bases"]["enum"] if base not in UNDOCUMENTED_BASES]
    return kept


def _object(properties: dict[str, Schema], required: list[str] | None = None) -> Schema:
    return {"properties": properties, "required": required or []}


def _python(thing: Any) -> Schema:
    if not inspect.isclass(thing):
        return _signature(thing) if inspect.isfunction(thing) else {}
    ours = [base for base in thing.__mro__ if base.__module__.startswith("foldwise")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    members = {name: _python(getattr(thing, name, None)) for name in sorted(names) if not name.startswith("_")}
    if not issubclass(thing, BaseModel):
        members["__init__"] = _python(thing.__init__)
    return _object({**members, "bases": {"enum": [base.__name__ for base in ours]}})


def _signature(function: Any) -> Schema:
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    places = {
        each.name: {} if each.kind in (each.KEYWORD_ONLY, each.VAR_KEYWORD) else {"enum": [place]}
        for place, each in enumerate(parameters)
    }
    return _object(places, [each.name for each in named if each.default is each.empty])


def _command(command: Any) -> Schema:
    flags = {
        flag: _flag(parameter) for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)
    }
    children = {name: _command(child) for name, child in getattr(command, "commands", {}).items()}
    return _object({**flags, **children}, [parameter.opts[0] for parameter in command.params if parameter.required])


def _flag(parameter: Any) -> Schema:
    kind = parameter.type_descriptor.annotation
    bounds = {"minimum": parameter.min, "maximum": parameter.max}
    choices = {"enum": list(get_args(kind))} if get_origin(kind) is Literal else {}
    return {**choices, **{name: bound for name, bound in bounds.items() if bound is not None}}


def _key(key: Parameter) -> Schema:
    kinds: list[Schema] = [{"enum": list(key.choices)}] if key.choices else []
    kinds += [{"type": "integer", "minimum": key.integer[0], "maximum": key.integer[1]}] if key.integer else []
    kinds += [{"type": "number", "minimum": key.real.low, "maximum": key.real.high}] if key.real else []
    return {"anyOf": kinds}


def _without_prose(value: Any, named: bool = False) -> Any:
    """`named` says that the keys are the API's own names, of which `description` could be one."""
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if not isinstance(value, dict):
        return value
    prose = () if named else ("description", "summary", "title", "examples", "example")
    return {
        key: _without_prose(item, key == "properties" and not named) for key, item in value.items() if key not in prose
    }


if __name__ == "__main__":
    print(json.dumps(_without_prose(interface()), indent=1))
