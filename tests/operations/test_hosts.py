"""Hosts that are not ours: macOS's way of starting processes, read-only installations, other projects' variables."""

import os
import subprocess
import sys
import tomllib

import httpx
import pytest
from packaging.requirements import Requirement

from tests.app.calls import succeed
from tests.operations.installing import ROOT
from tests.services import environment, foldwise_server

STRAY = {
    "CELERY_RESULT_BACKEND": "another_project.backend",
    "CELERY_BROKER_READ_URL": "memory://",
    "CELERY_LOADER": "another_project.Loader",
}


@pytest.mark.service
@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_a_job_runs_under_each_start_method_and_beside_another_celery_project(tmp_path, start_method):
    # What billiard does for itself on macOS.
    (tmp_path / "sitecustomize.py").write_text(
        f"import billiard.context as c; c._default_context._default_context = c._concrete_contexts[{start_method!r}]"
    )
    env = environment(data_dir=tmp_path / "data") | STRAY | {"PYTHONPATH": str(tmp_path)}
    with foldwise_server("serve", tmp_path, env, "--workers", 1) as server:
        with httpx.Client(base_url=server.start().url, timeout=90) as http:
            succeed(http)
        spawned = any("--billiard-fork" in member.cmdline() for member in server.family())
    assert spawned == (start_method == "spawn")
    assert '"error"' not in server.log.read_text()


@pytest.mark.slow
def test_compiled_loops_run_where_no_cache_can_be_written(tmp_path):
    # Root may write to any folder, but nobody can make one inside a file.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loops.py").write_text(
        "from foldwise.numerics.compiling import njit\nprint(njit(cache=True)(lambda x: x + 1)(41))"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    env["HOME"] = str(tmp_path / "__pycache__")
    assert subprocess.check_output([sys.executable, tmp_path / "loops.py"], env=env, text=True) == "42\n"


@pytest.mark.parametrize(
    ("system", "machine", "release", "has_wheel"),
    [
        ("darwin", "x86_64", "24.1.0", False),
        ("darwin", "arm64", "22.6.0", False),
        ("darwin", "arm64", "23.0.0", True),
        ("linux", "x86_64", "4.20.1-generic", True),
    ],
)
def test_onnxruntime_is_required_only_where_it_has_a_wheel(system, machine, release, has_wheel):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (marker,) = [each.marker for each in map(Requirement, listed) if each.name == "onnxruntime"]
    host = {"sys_platform": system, "platform_machine": machine, "platform_release": release}
    assert marker.evaluate(host) == has_wheel
