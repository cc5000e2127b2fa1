"""The data folder and the `foldwise run` folder of each release open whole. Never record them again to pass these."""

import io
import json
import shutil
from types import SimpleNamespace

import pandas as pd
import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from typer.testing import CliRunner

from benchmarks.caller import Caller
from foldwise.cli import app as commands
from foldwise.cli.folder import claimed
from foldwise.process.settings import Settings
from foldwise.store.db.migrate import migrate
from tests.operations.test_releases import assert_still_says
from tests.releases.record import NEW_ROWS, RELEASES, answers_by_name, columns_of, findings, new_rows, predicted_file

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(request.param / "stored.zip", folder)
    app = create_app(Settings(data_dir=folder / "data"), "none")
    migrate(app.state.store.database)
    with TestClient(app, base_url="http://127.0.0.1") as http, Caller("") as caller:
        caller.http = http
        said = json.loads((folder / "said.json").read_text())
        yield SimpleNamespace(release=request.param, folder=folder, said=said, caller=caller, store=app.state.store)


def test_stored_jobs_say_what_they_said(stored):
    caller = stored.caller
    for name, job in stored.said["jobs"].items():
        for path, answer in job["routes"].items():
            assert_still_says(caller.call("GET", path).json(), answer, 1e-12, path)
        for path, table in job["tables"].items():
            assert_still_says(columns_of(caller.call("GET", path).text), table, 1e-12, path)
        assert_still_says(findings(caller, job["id"], new_rows(stored.release)), job["findings"], 1e-9, name)


def test_stored_jobs_have_their_reports(stored):
    for name, job in stored.said["jobs"].items():
        page = stored.caller.call("GET", f"/v1/jobs/{job['id']}/report").text
        assert "<svg" in page, name
        assert job["findings"]["best"]["learner"] in page, name


def test_named_models_answer_as_they_did_and_a_stored_job_can_become_one(stored):
    caller, rows = stored.caller, new_rows(stored.release)
    if "models" in stored.said:  # Releases 1.0 and 1.1 had none.
        assert_still_says(answers_by_name(caller, rows), stored.said["models"], 1e-9)
    name, job = max(stored.said["jobs"].items(), key=lambda pair: len(pair[1]["card"]["inputs"]))
    caller.call("POST", "/v1/models/kept/versions", json={"job_id": job["id"]})
    assert_still_says(predicted_file(caller, "models/kept", rows), job["findings"]["predicted"], 1e-9, name)


def test_the_snippets_of_released_cards_load_todays_downloads(stored, tmp_path):
    for job in stored.said["jobs"].values():
        assert_snippets_load(job, stored.caller, tmp_path)


def assert_snippets_load(job, caller, folder):
    path, card, then = f"/v1/jobs/{job['id']}", job["card"], pd.DataFrame(job["findings"]["predicted"])
    free = (
        "notes",
        "snippets",
        "interval_snippet",
        "versions",
        "size_bytes",
        "prediction_seconds",
        "row_seconds",
        "requirements",
    )
    now = caller.call("GET", f"{path}/model/card").json()
    assert_still_says(now, {key: value for key, value in card.items() if key not in free})
    assert now["snippets"].keys() >= card["snippets"].keys()
    assert set(now["requirements"]) >= set(card.get("requirements", ()))

    typed = caller.call("GET", f"/v1/datasets/{job['routes'][path]['dataset_id']}/table").content
    rows = pd.read_parquet(io.BytesIO(typed)).head(NEW_ROWS)
    # A skops file now names Foldwise's own steps, which only today's snippet trusts.
    for format, snippet in (now["snippets"] | card["snippets"] | {"skops": now["snippets"]["skops"]}).items():
        file, program = folder / f"model.{format}", {"__name__": "snippet"}
        file.write_bytes(caller.call("GET", f"{path}/model", params={"format": format}).content)
        exec(snippet, program)
        predictions, probabilities = program["load"](str(file))(rows)
        if card["labels"]:
            assert probabilities == pytest.approx(then.filter(like="probability:").to_numpy(), abs=1e-7), format
            labels = {str(label): label for label in card["labels"]}
            assert list(predictions) == [labels[str(cell)] for cell in then.prediction], format
            if card.get("threshold") is None:
                assert list(predictions) == [card["labels"][at] for at in probabilities.argmax(axis=1)], format
        else:
            assert predictions == pytest.approx(then.prediction.to_numpy(), abs=1e-7), format


def test_jobs_stopped_while_racing_or_refining_end_as_their_twin_did(stored, tmp_path):
    drain(stored.store, Slot(tmp_path))
    for name, copies in stored.said["stopped"].items():
        for job_id, progress in copies.items():
            assert stored.caller.job(job_id)["status"] == "succeeded", progress
            found = findings(stored.caller, job_id, new_rows(stored.release))
            assert_still_says(found, stored.said["jobs"][name]["findings"], 1e-6, f"stopped at {progress}")


def test_the_folder_of_a_run_is_known_as_an_earlier_jobs(stored):
    with claimed(stored.folder / "run", "table") as folder:
        assert (folder / "card.json").exists()


def test_the_folder_of_a_run_predicts_what_it_predicted(stored):
    arguments = ["predict", str(stored.folder / "run"), str(stored.release / "table.csv")]
    done = CliRunner().invoke(commands, arguments, env={"FOLDWISE_URL": None}, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert_still_says(columns_of(done.stdout), stored.said["run"], 1e-9)
