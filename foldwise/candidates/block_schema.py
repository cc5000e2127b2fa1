"""The JSON Schema of a block, made from the registry so that Swagger UI lists every key."""

from collections import defaultdict
from typing import Any

from foldwise.candidates.blocks import TRIALS
from foldwise.learners import LEARNERS, Parameter
from foldwise.preprocessing.registry import step_parameters

Schema = dict[str, Any]

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", type(None): "null"}


def block_schema() -> Schema:
    uses: dict[str, list[tuple[str, Parameter]]] = defaultdict(list)
    for key in step_parameters():
        uses[key.name].append(("any learner", key))
    for learner in LEARNERS.values():
        for key in learner.declared():
            uses[key.name].append((learner.name, key))
    learner_key = _one_or_many([{"type": "string", "enum": list(LEARNERS)}], "The learner; see `GET /v1/learners`.")
    trials_key = {"type": "integer", "minimum": 1, "description": TRIALS.description}
    return {
        "title": "Block",
        "description": "A product of candidates. Each key holds a value, a list or an inclusive range.",
        "type": "object",
        "required": ["learner"],
        "additionalProperties": False,
        "properties": {
            "learner": learner_key,
            TRIALS.name: trials_key,
            **{name: _key_schema(found) for name, found in uses.items()},
        },
    }


def _key_schema(uses: list[tuple[str, Parameter]]) -> Schema:
    keys = [key for _, key in uses]
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for learner, key in uses:
        users[key.description][learner] = None
    description = " ".join(f"For {', '.join(learners)}: {meaning}" for meaning, learners in users.items())
    kinds: list[Schema] = []
    if numeric := any(key.integer or key.real for key in keys):
        kinds.append({"type": "number" if any(key.real for key in keys) else "integer"})
    kinds += _choices(keys)
    items = [*kinds, {"type": "array", "items": {"type": "integer"}}] if keys[0].layers else kinds
    schema = _one_or_many(kinds, description, items)
    if numeric:
        schema["anyOf"].append({"$ref": "#/components/schemas/Range"})
    return schema


def _choices(keys: list[Parameter]) -> list[Schema]:
    """The choices in separate lists, since client generators refuse mixed types and words that differ by case."""
    lists = dict.fromkeys(tuple(choice for choice in key.choices if isinstance(choice, str)) for key in keys)
    types = dict.fromkeys(type(choice) for key in keys for choice in key.choices if not isinstance(choice, str))
    words: list[Schema] = [{"type": "string", "enum": list(each)} for each in lists if each]
    return words + [{"type": _JSON_TYPES[each]} for each in types]


def _one_or_many(kinds: list[Schema], description: str, items: list[Schema] | None = None) -> Schema:
    many = {"type": "array", "minItems": 1, "items": {"anyOf": items or kinds}}
    return {"description": description, "anyOf": [*kinds, many]}
