"""The lock files, the wheel, and Foldwise installed where its checkout is out of sight."""

import ast
import json
import sys
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions

import httpx
import pandas as pd
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from tests.app.calls import body, items
from tests.operations.installing import PACKAGES, ROOT, copy_source, lend_dependencies, locked, pip_environment, run
from tests.services import environment, foldwise_server, program
from tests.shared_data import shared_path

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
AUTO = {
    "target": "mpg",
    "features": ["horsepower"],
    # The cars are in order of their year, and would be validated forward.
    "validation": {"scheme": "vfold"},
    "candidates": [{"learner": "linear_regression", "transform": "polynomial", "degree": [1, 2, 3, 4]}],
}


def pins(name):
    return {canonicalize_name(each.name): str(each.specifier).removeprefix("==") for each in locked(name)}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("source"))


@pytest.fixture(scope="module")
def pip_env(tmp_path_factory):
    return pip_environment(tmp_path_factory.mktemp("pip"))


@pytest.fixture(scope="module")
def git_url(source):
    git = [program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run(*git, "init")
    run(*git, "add", *PACKAGES, "pyproject.toml", "README.md")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "The source")
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def wheel(source, pip_env, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, source, env=pip_env)
    (built,) = folder.glob("*.whl")
    return built


def test_the_lock_files_meet_what_the_project_declares():
    runtime, development = pins("requirements.lock"), pins("requirements-dev.lock")
    assert runtime.items() <= development.items()
    for declared, pinned in (PROJECT["dependencies"], runtime), (PROJECT["optional-dependencies"]["dev"], development):
        for needed in map(Requirement, declared):
            assert canonicalize_name(needed.name) in pinned, f"{needed.name} is not locked: run `make lock`"
            assert pinned[canonicalize_name(needed.name)] in needed.specifier, f"{needed}: run `make lock`"


def test_all_that_the_source_imports_is_locked():
    imported = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    providers, pinned = packages_distributions(), pins("requirements.lock")
    extra = [canonicalize_name(Requirement(each).name) for each in PROJECT["optional-dependencies"]["embeddings"]]
    pinned |= {name: pins("requirements-dev.lock")[name] for name in extra}
    outside = imported - sys.stdlib_module_names - {"foldwise"}
    assert "sklearn" in outside
    assert not {name for name in outside if not pinned.keys() & map(canonicalize_name, providers.get(name, []))}


def test_the_wheel_holds_every_source_and_template_file_and_no_other(source, wheel):
    in_tree = {
        f"{installed}/{path.relative_to(source / package).as_posix()}"
        for package, installed in PACKAGES.items()
        for path in (source / package).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == in_tree


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_installed_outside_the_checkout_it_serves_the_auto_job(origin, request, pip_env, tmp_path):
    auto, home = shared_path("data/published/islr_auto.csv"), tmp_path / "venv"
    venv.create(home, symlinks=True)
    lend_dependencies(home)
    install = [sys.executable, "-m", "pip", "--python", home, "install", "--no-compile"]
    run(*install, request.getfixturevalue(origin), env=pip_env, cwd=tmp_path)

    # A caller's own `app` and `worker`, in the folder where the service starts, must not be taken for ours.
    for name in ("app.py", "worker.py"):
        (tmp_path / name).write_text("raise SystemExit('not Foldwise')")
    server = foldwise_server("serve", tmp_path, environment(), "--workers", 1, "--data-dir", "data")
    server.command[0] = str(home / "bin" / "foldwise")
    with server, httpx.Client(base_url=server.start().url, timeout=90) as http:
        upload = {"files": {"file": (auto.name, auto.read_bytes())}, "data": {"spec": json.dumps(AUTO)}}
        job = body(http.post("/v1/jobs/upload", params={"wait": 60}, **upload), 202)
        assert job["status"] == "succeeded", job
        errors = {each["params"]["degree"]: each["e_cv"] for each in items(http, f"/v1/jobs/{job['id']}/candidates")}
        if origin == "wheel":
            assert "<svg" in http.get(f"/v1/jobs/{job['id']}/report").text
            assert "swagger" in http.get("/docs").text

    cars, folds = pd.read_csv(auto), KFold(10, shuffle=True, random_state=0)
    for degree in 1, 2, 3, 4:
        peer = make_pipeline(StandardScaler(), PolynomialFeatures(degree, include_bias=False), LinearRegression())
        scores = cross_val_score(peer, cars[["horsepower"]], cars.mpg, cv=folds, scoring="neg_mean_squared_error")
        assert errors[degree] == pytest.approx(-scores.mean(), rel=1e-9)
