"""The same decisions through the service, its client, the command line and every export."""

import json

import httpx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import foldwise
from foldwise.cli import app
from tests.app.calls import body, problem
from tests.decisions.tables import COSTS, LOGISTIC, fraud, prices
from tests.export.loading import exports_of

FRAUD = {
    "target": "y",
    "costs": COSTS,
    "threshold": "tune",
    "calibrate": True,
    "ensemble": True,
    "interval": 0.95,
    "also": ["roc_auc"],
    "validation": {"folds": 3},
    "candidates": [{**LOGISTIC, "C": 0.003}, {"learner": "knn", "n_neighbors": 25}],
}
PRICES = {"target": "y", "interval": 0.9, "validation": {"folds": 3}, "candidates": [{"learner": "ridge"}]}


@pytest.fixture(scope="module")
def local():
    return foldwise.select(fraud(500, shift=-1)[0], FRAUD)


@pytest.mark.service
def test_a_service_decides_as_select_does(service_url, local):
    table, test = fraud(500, shift=-1)[0], fraud(50, 1, shift=-1)[0]
    with foldwise.Client(service_url) as client, httpx.Client(base_url=service_url, timeout=60) as http:
        job = client.wait(client.submit(table, FRAUD))
        assert job.result.threshold == pytest.approx(local.result.threshold)
        assert job.result.metrics["roc_auc"].value == pytest.approx(local.result.metrics["roc_auc"].value)
        pd.testing.assert_frame_equal(client.predict(job, test), said := local.predict(test))
        pd.testing.assert_frame_equal(client.g_held_out(job), local.g_held_out())
        assert [point.error for point in client.thresholds(job)] == pytest.approx([p.error for p in local.thresholds()])
        answer = body(http.post(f"/v1/jobs/{job.id}/predictions", json={"rows": test.to_dict("records")}))
        assert ["yes" in labels for labels in answer["sets"]] == said["in_set:yes"].tolist()

        job, rows = client.wait(client.submit(prices(300), PRICES)), prices(5, 1)
        answer = body(http.post(f"/v1/jobs/{job.id}/predictions", json={"rows": rows.to_dict("records")}))
        np.testing.assert_allclose(pd.DataFrame(answer["intervals"]), client.predict(job, rows)[["low", "high"]])
        assert "two classes" in problem(http.get(f"/v1/jobs/{job.id}/thresholds"), 422)["detail"]


@pytest.mark.slow
def test_every_format_but_json_carries_all_of_it(local, tmp_path):
    test = fraud(200, 1, shift=-1)[0]
    assert local.result.calibration.method != "none"
    exports = exports_of(local, tmp_path)
    assert set(exports) == {"joblib", "skops", "onnx"}
    for predict in exports.values():
        np.testing.assert_array_equal(predict(test)[0], local.predict(test).prediction)


@pytest.mark.slow
def test_the_command_line_has_a_flag_for_each(local, tmp_path):
    fraud(500, shift=-1)[0].to_csv(data := tmp_path / "fraud.csv", index=False)
    spec = json.dumps({key: FRAUD[key] for key in ("target", "validation", "candidates")})
    flags = ["--costs", json.dumps(COSTS), "--threshold", "tune", "--calibrate", "--ensemble", "--interval", "0.95"]

    def run(*arguments):
        done = CliRunner().invoke(app, [*map(str, arguments), "--json"], env={"FOLDWISE_URL": None})
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    ran = run("run", data, "--spec", spec, *flags, "--also", "roc_auc", "--workers", 1, "--out", tmp_path / "out")
    assert ran["result"]["threshold"] == pytest.approx(local.result.threshold)
    assert set(ran["result"]["metrics"]) == {"cost", "roc_auc"}
    said = pd.DataFrame(run("predict", tmp_path / "out", data)["items"])
    np.testing.assert_array_equal(said[["prediction", "in_set:yes"]], local.predict(data)[["prediction", "in_set:yes"]])
