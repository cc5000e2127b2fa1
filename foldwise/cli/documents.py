"""Specs and reading options, as people type them: JSON or YAML."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from foldwise.errors import InvalidInput, shown


class _Loader(yaml.SafeLoader):
    """YAML 1.2's scalars. Under 1.1, which PyYAML follows, 1e-3 is text, the label `no` is false and 010 is 8."""

    yaml_implicit_resolvers = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _unique([(key.value, None) for key, _ in node.value if isinstance(key, yaml.ScalarNode)])
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9]*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), None)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as a dict. Both formats would keep the last of two equal keys, and say nothing."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise yaml.YAMLError(f"the key {shown(key)} stands twice")
        found[key] = value
    return found


def read_document(given: str | None, field: str) -> dict[str, Any]:
    """The keys and values in a file, or in the argument itself if it starts with `{`."""
    if given is None:
        return {}
    if not given.lstrip().startswith("{") and not Path(given).exists():
        raise InvalidInput(field, f"there is no file {shown(given, 200)}. Give a file, or JSON that starts with {{.")
    content = given if given.lstrip().startswith("{") else Path(given).read_bytes()
    try:
        document = _parsed(content)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(getattr(error, "problem", None) or error).split())
        mark = getattr(error, "problem_mark", None)
        place = f" (line {mark.line + 1}, column {mark.column + 1})" if mark else ""
        raise InvalidInput(field, f"it is neither JSON nor YAML that can be used: {reason}{place}.") from None
    if not isinstance(document, dict):
        raise InvalidInput(field, f"it holds {shown(document)}. Write keys and values, such as `target: price`.")
    return document


def _parsed(content: str | bytes) -> Any:
    # PyYAML refuses JSON that is indented with tabs.
    with suppress(json.JSONDecodeError):
        return json.loads(content, object_pairs_hook=_unique)
    return yaml.load(content, _Loader)
