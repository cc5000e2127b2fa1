"""`foldwise-client`, built from its sdist and installed with nothing but what it declares."""

import json
import shutil
import sys
import tomllib
import venv
from importlib.metadata import distribution, requires

import pytest
from packaging.requirements import Requirement

import foldwise
from tests.app.calls import RIDGE, table
from tests.operations.installing import ROOT, copy_source, linked, pip_environment, run, site_packages
from tests.services import environment

pytestmark = pytest.mark.packaging
PROJECT = tomllib.loads((ROOT / "foldwise-client/pyproject.toml").read_text())["project"]
CALLER = """
import json, sys
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))  # As on Windows.
import foldwise_client

url, spec, kind = sys.argv[1:]
with foldwise_client.Client(url) as client:
    data = __import__("pandas").read_csv("table.csv") if kind == "frame" else "table.csv"
    job = client.run(data, json.loads(spec))
    assert isinstance(job, foldwise_client.Job) and client.card(job).rows == 100
    client.predict_file(job, data, "predictions.csv")
    if kind == "frame":
        assert len(client.predict(job, data)) == len(client.held_out(job)) == 100
        assert client.leaderboard(job).e_cv[0] == job.result.best.e_cv
print(json.dumps([foldwise_client.__version__, client.url, job.result.best.e_cv]))
"""


def with_dependencies(requirements):
    needed = {each.name for each in map(Requirement, requirements) if each.marker is None or each.marker.evaluate()}
    return needed.union(*(with_dependencies(requires(name) or []) for name in needed))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("light")
    project = copy_source(folder / "source") / "foldwise-client"
    shutil.copytree(ROOT / project.name, project)
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, project, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def test_it_runs_jobs_in_under_40_mb_and_takes_frames_with_its_extra(wheel, service_url, tmp_path):
    home, needed = tmp_path / "venv", with_dependencies(PROJECT["dependencies"])
    venv.create(home, symlinks=True)
    (site_packages(home) / "lent.pth").write_text(str(linked(needed, tmp_path / "needed")))
    run(sys.executable, "-m", "pip", "--python", home, "install", wheel, env=pip_environment(tmp_path), cwd=tmp_path)
    files = [
        *home.rglob("foldwise_client*/**/*"),
        *(file.locate() for name in needed for file in distribution(name).files),
    ]
    assert sum(file.stat().st_size for file in files if file.is_file()) < 40e6

    table(seed=3).to_csv(tmp_path / "table.csv", index=False)
    e_cv = foldwise.select(tmp_path / "table.csv", RIDGE).result.best.e_cv
    extra = linked(with_dependencies(PROJECT["optional-dependencies"]["pandas"]), tmp_path / "extra")
    for kind, path in ("file", ""), ("frame", str(extra)):
        command = [home / "bin/python", "-c", CALLER, service_url, json.dumps(RIDGE), kind]
        printed = run(*command, env=environment() | {"PYTHONPATH": path}, cwd=tmp_path)
        assert json.loads(printed) == [foldwise.__version__, service_url, pytest.approx(e_cv)]
        assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 101


def test_the_schemas_and_the_client_of_the_full_distribution_load_nothing_of_the_engine(tmp_path):
    modules = [f"foldwise.schemas.{path.stem}" for path in (ROOT / "foldwise/schemas").glob("[!_]*.py")]
    program = f"import sys, foldwise.client, {', '.join(modules)}; print(*sys.modules)"
    loaded = run(sys.executable, "-c", program, cwd=tmp_path).split()
    ours = {name.split(".")[1] for name in loaded if name.startswith("foldwise.")}
    assert ours == {"caller_input", "client", "errors", "schemas"}
    assert not {"numpy", "pandas", "pyarrow", "sklearn"} & set(loaded)
