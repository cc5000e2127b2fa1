"""What a user reads is in plain words, and not in the symbols of the theory."""

import ast
import json
import re
from pathlib import Path

import typer
from foldwise.app.main import create_app

from foldwise.cli import app
from foldwise.process.settings import Settings

ROOT = Path(__file__).parent.parent
# A lone g counts as a word in a sentence, and not as a unit, a format or a file's name.
SYMBOL = re.compile(
    r"\bE_(?:in|cv|val|out|test)\b|\bm\*(?![\w*])|(?:^|(?<=[ (]))g(?:'s\b|⁻| [a-z])|(?<=[a-z] )g[.,:;]?(?: |$)"
)


def sources(*patterns):
    return [
        path for folder in ("foldwise", "app", "worker") for each in patterns for path in (ROOT / folder).rglob(each)
    ]


def with_symbols(texts):
    return [text for text in texts if SYMBOL.search(text)]


def test_no_message_has_a_symbol():
    def messages(path):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        return [f"{text} ({path.name})" for text in constants if isinstance(text, str) and SYMBOL.search(text)]

    assert not [message for path in sources("*.py") for message in messages(path)]


def test_no_page_has_a_symbol():
    lines = (line.strip() for path in sources("*.html", "*.js") for line in path.read_text().splitlines())
    assert not with_symbols(lines)


def test_neither_the_apis_guide_nor_the_commands_help_has_a_symbol(tmp_path):
    document = create_app(Settings(data_dir=tmp_path), "none").openapi()
    described = re.findall(r'"(?:description|summary)": ("(?:[^"\\]|\\.)*")', json.dumps(document))
    commands = typer.main.get_command(app).commands.values()
    assert len(described) > 100
    assert not with_symbols([*map(json.loads, described), *(command.help or "" for command in commands)])
