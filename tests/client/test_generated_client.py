"""The OpenAPI document is valid, and a client generated from it runs a job."""

import json
from pathlib import Path

import httpx
import pytest

from tests.app.calls import RIDGE, table
from tests.operations.installing import run
from tests.services import program

CALLER = """
import json, sys
from generated import Client
from generated.api.datasets import upload_dataset
from generated.api.jobs import submit_job
from generated.api.results import list_candidates
from generated.api.predictions import predict_rows
from generated.models import BodyUploadDataset, JobSpec, Rows
from generated.types import File

with Client(sys.argv[1], timeout=90) as client, open("table.csv", "rb") as file:
    dataset = upload_dataset.sync(client=client, body=BodyUploadDataset(file=File(file, "table.csv")))
    spec = JobSpec.from_dict(json.loads(sys.argv[2]) | {"dataset_id": dataset.id})
    job = submit_job.sync(client=client, body=spec, wait=60)
    candidates = list_candidates.sync(job.id, client=client).items
    answer = predict_rows.sync(job.id, client=client, body=Rows.from_dict(json.loads(sys.argv[3])))
print(json.dumps([job.id, job.result.best.e_cv, len(candidates), answer.predictions]))
"""


@pytest.fixture
def document(service_url, tmp_path):
    path = tmp_path / "openapi.json"
    path.write_bytes(httpx.get(f"{service_url}/openapi.json", timeout=90).content)
    return path


def test_the_document_is_valid(document):
    assert run(program("openapi-spec-validator"), document).strip().endswith("OK")


def test_a_generated_client_has_every_route_and_runs_a_job(document, service_url, tmp_path):
    config = {
        "post_hooks": [],
        "content_type_overrides": {"application/vnd.apache.parquet": "application/octet-stream"},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    options = ["--meta", "none", "--config", "config.json", "--output-path", "generated", "--fail-on-warning"]
    run(program("openapi-python-client"), "generate", "--path", document, *options, cwd=tmp_path)
    operations = [each for verbs in json.loads(document.read_text())["paths"].values() for each in verbs.values()]
    functions = {path.stem for path in tmp_path.glob("generated/api/*/*.py")} - {"__init__"}
    assert functions == {each["operationId"] for each in operations}

    table().to_csv(tmp_path / "table.csv", index=False)
    spec = RIDGE | {"candidates": [*RIDGE["candidates"], {"learner": "knn", "n_neighbors": {"from": 1, "to": 2}}]}
    rows = {"rows": [{"a": 1, "b": 0, "kind": "red"}]}
    # The generated code needs attrs, which the generator has beside it.
    python = Path(program("openapi-python-client")).resolve().with_name("python")
    printed = run(python, "-c", CALLER, service_url, json.dumps(spec), json.dumps(rows), cwd=tmp_path)
    job_id, e_cv, candidates, predictions = json.loads(printed)
    with httpx.Client(base_url=service_url, timeout=90) as http:
        assert (e_cv, candidates) == (http.get(f"/v1/jobs/{job_id}").json()["result"]["best"]["e_cv"], 5)
        assert predictions == http.post(f"/v1/jobs/{job_id}/predictions", json=rows).json()["predictions"]
