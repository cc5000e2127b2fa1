"""The examples in the pages on Python and the command line run as written, and their tables name all there is."""

import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import foldwise as package
from foldwise.cli import app
from foldwise.cli.exits import Exit
from foldwise.schemas.model_card import ModelCard
from tests.manual.pages import examples, page, run_examples


def test_the_python_examples_run(service_url, here, monkeypatch):
    monkeypatch.setenv("FOLDWISE_URL", service_url)
    names = run_examples("python")
    assert names["model"].predict(names["test"]) == pytest.approx(names["predictions"].prediction.to_numpy())
    assert (here / "model.onnx").exists()


def test_the_shell_examples_run(foldwise, service_url, here):
    script = "".join(examples("command-line", "sh")).replace("http://127.0.0.1:8000", service_url)
    commands = re.findall(r"^(?:foldwise |export |job=).*\n", script, re.M)
    setup = "".join(line for line in script.splitlines(keepends=True) if line not in commands)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", setup], env=os.environ | {"PATH": path}, check=True)
    env, job = {"LOKY_MAX_CPU_COUNT": "1"}, ""
    for line in map(str.strip, commands):  # In this process, which has loaded the libraries already.
        program, *words = shlex.split(line.removeprefix("job=$(").removesuffix(")").replace("$job", job))
        if program == "export":
            env.update([words[0].split("=")])
        else:
            printed = foldwise(*words, **env).stdout
            job = printed.strip() if line.startswith("job=") else job
    assert (here / "automatic/model.joblib").exists()
    assert len((here / "predictions.csv").read_text().splitlines()) == 179
    assert (here / f"{job}-results/model.skops").exists()


def test_every_method_flag_exit_code_and_card_field_is_documented():
    for kind in (package.Client, package.Selection):
        methods = [name for name, _ in inspect.getmembers(kind, inspect.isfunction) if name[0] != "_"]
        assert [name for name in methods if f"`{name}(" not in page("python")] == []
    commands = typer.main.get_command(app).commands
    for name in ("run", "predict", "list", "watch", "download", "cancel", "example"):
        flags = [flag for each in commands[name].params for flag in each.opts if flag.startswith("--")]
        assert [flag for flag in flags if f"`{flag}`" not in page("command-line")] == []
    assert all(f"| {code.value} |" in page("command-line") for code in Exit)
    assert [name for name in ModelCard.model_fields if f"`{name}`" not in page("exports")] == []
