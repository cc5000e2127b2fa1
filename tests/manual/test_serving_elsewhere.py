"""The recipes for MLflow and for a container, each in a process that cannot import Foldwise."""

import json
import os
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.manual.pages import ROOT, examples
from tests.services import Server, free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def exported(here):
    """The page's first block has run. Gives rows, their predictions, and the variables of a host without Foldwise."""
    exec(examples("serving-elsewhere", "python")[0], made := {})
    (hidden := here / "hidden").mkdir()
    (hidden / "sitecustomize.py").write_text("import sys; sys.modules['foldwise'] = None")
    env = os.environ | {"PYTHONPATH": str(hidden), "MLFLOW_DISABLE_TELEMETRY": "true"}
    rows = made["wines"].drop(columns="target")[::10]
    return rows.to_dict("records"), made["selection"].predict(rows), env


def test_mlflow_saves_the_export_and_another_process_predicts_with_it(exported, here):
    rows, expected, env = exported
    subprocess.run([sys.executable, "-c", examples("serving-elsewhere", "python")[1]], env=env, check=True)
    (here / "model.joblib").unlink()
    load = "import mlflow.pyfunc, pandas; model = mlflow.pyfunc.load_model('mlflow-model')"
    program = f"{load}; print(model.predict(pandas.DataFrame({rows})).tolist())"
    assert json.loads(subprocess.check_output([sys.executable, "-c", program], env=env)) == list(expected.prediction)


def test_the_containers_command_serves_the_files_that_it_copies(exported, here):
    rows, expected, env = exported
    shutil.copytree(ROOT / "examples/model-container", here, dirs_exist_ok=True)
    lines = [line.split(maxsplit=1) for line in (here / "Dockerfile").read_text().splitlines()]
    (image := here / "image").mkdir()
    for name in (name for kind, rest in lines if kind == "COPY" for name in rest.split()[:-1] if name[0] != "-"):
        shutil.copy(name, image)
    port = str(free_port())
    native = {"python": sys.executable, "0.0.0.0": "127.0.0.1", "8000": port}
    command, url = [native.get(word, word) for word in json.loads(dict(lines)["CMD"])], f"http://127.0.0.1:{port}"
    with Server(command, here / "log", lambda: httpx.get(url), options={"cwd": image, "env": env}).start():
        answer = httpx.post(f"{url}/predictions", json={"rows": rows}, timeout=60).json()
        refusal = httpx.post(f"{url}/predictions", json={"rows": [rows[0] | {"alcohol": "lots"}]}, timeout=60)
    assert answer["predictions"] == list(expected.prediction)
    assert [each["2"] for each in answer["probabilities"]] == pytest.approx(list(expected["probability:2"]))
    assert (refusal.status_code, "alcohol" in refusal.text) == (422, True)
