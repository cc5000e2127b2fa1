"""The example package, built as a wheel and found by its entry point in processes of their own."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from foldwise.process.settings import Settings
from foldwise.testing import check_learner
from tests.app.calls import get_job, table

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/foldwise-huber"
SERVICE = """
import json, sys
from pathlib import Path
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from foldwise.process.settings import Settings
from foldwise.store.db.migrate import migrate
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from tests.app.calls import get_job, submit, table

app = create_app(Settings(data_dir=sys.argv[1]), "none")
migrate(app.state.store.database)
with TestClient(app, base_url="http://127.0.0.1") as http:
    spec = {"target": "y", "validation": {"folds": 3}, "candidates": [{"learner": "huber", "epsilon": [1.1, 2]}]}
    job = submit(http, spec, table(seed=0))
    drain(app.state.store, Slot(Path(sys.argv[1]).parent))
    rows = table(seed=0).drop(columns="y").head(5).to_dict("records")
    broken = {"dataset_id": job["dataset_id"], "candidates": [{"learner": "broken"}]}
    found = {
        "listed": [each["name"] for each in http.get("/v1/learners").json()["items"]],
        "job": get_job(http, job),
        "predictions": http.post(f"/v1/jobs/{job['id']}/predictions", json={"rows": rows}).json()["predictions"],
        "queued": submit(http, spec | {"seed": 1}, table(seed=0)),
        "broken": http.post("/v1/jobs", json=spec | broken).text,
    }
print(json.dumps(found))
"""


def test_the_example_passes_the_kit_before_it_is_installed():
    check_learner(runpy.run_path(EXAMPLE / "foldwise_huber.py")["Huber"]())


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """What a service with the example and two faulty plug-ins did, and its data directory."""
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(EXAMPLE, folder / "source")
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    (faulty := folder / "faulty-1.0.dist-info").mkdir()
    (faulty / "METADATA").write_text("Name: faulty\nVersion: 1.0\n")
    (faulty / "entry_points.txt").write_text("[foldwise.learners]\nbroken = absent:A\nridge = foldwise_huber:Huber\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*folder.glob("*.whl"), folder, ROOT]))}
    done = subprocess.run(
        [sys.executable, "-c", SERVICE, folder / "data"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), folder / "data"


@pytest.mark.packaging
def test_one_file_and_one_registration_give_a_g_that_predicts(served):
    found, _ = served
    assert (found["listed"][-1], found["listed"].count("ridge")) == ("huber", 1)
    assert found["job"]["result"]["best"]["params"]["learner"] == "huber"
    rows = table(seed=0).head(5)
    assert found["predictions"] == pytest.approx(list(2 * rows.a - rows.b + (rows.kind == "red")), abs=0.7)


@pytest.mark.packaging
def test_a_plugin_that_does_not_load_stops_only_the_jobs_that_name_it(served):
    assert "'broken' of faulty==1.0 did not load: No module named 'absent'" in served[0]["broken"]


@pytest.mark.packaging
def test_a_worker_without_the_plugin_says_what_to_install(served):
    found, data = served
    app = create_app(Settings(data_dir=data), "none")
    with TestClient(app, base_url="http://127.0.0.1") as http:
        drain(app.state.store, Slot(data.parent))
        failed = get_job(http, found["queued"])
        assert get_job(http, found["job"])["result"] == found["job"]["result"]
    assert failed["status"] == "failed"
    assert "Install foldwise-huber==0.1.0 on every host" in failed["error"]
