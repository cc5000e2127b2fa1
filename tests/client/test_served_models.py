"""The g that a service serves predicts, where there is no Foldwise, what its `/predictions` route does."""

import io
import json

import httpx
import pandas as pd

import foldwise
from tests.export.elsewhere import assert_same, run_snippets
from tests.shared_data import shared_path

TELCO = ["tenure", "MonthlyCharges", "TotalCharges", "Contract", "InternetService", "PaymentMethod"]
JOBS = {
    "published/islr_auto.csv": {
        "target": "mpg",
        "features": ["horsepower"],
        "candidates": [{"learner": "linear_regression", "transform": "polynomial", "degree": [1, 2, 3, 4]}],
    },
    "wild/Telco-Customer-Churn.csv": {
        "target": "Churn",
        "features": TELCO,
        "metric": "log_loss",
        "candidates": [{"learner": "logistic_regression"}, {"learner": "random_forest", "n_estimators": 3}],
    },
    "wild/ames_housing.csv": {
        "target": "SalePrice",
        "candidates": [{"learner": "ridge", "alpha": {"from": 0.001, "to": 1000, "count": 25, "log": True}}],
    },
}
FORMATS = {"mpg": ["joblib"], "Churn": ["joblib", "skops", "onnx", "json"], "SalePrice": ["joblib"]}


def test_each_format_agrees_with_the_predictions_route_on_the_typed_table(service_url, tmp_path):
    expected = {}
    with foldwise.Client(service_url) as client, httpx.Client(base_url=service_url, timeout=120) as http:
        for job in [client.submit(shared_path(f"data/{file}"), spec) for file, spec in JOBS.items()]:
            (folder := tmp_path / client.wait(job).id).mkdir()
            typed = pd.read_parquet(io.BytesIO(http.get(f"/v1/datasets/{job.dataset_id}/table").content))
            typed[::8].to_parquet(folder / "table.parquet")
            card = client.card(job)
            for format in FORMATS[card.target]:
                client.export(job, folder / f"model.{format}")
                (folder / f"{format}.py").write_text(card.snippets[format], encoding="utf-8")
            table = pd.read_parquet(folder / "table.parquet", columns=[each.name for each in card.inputs])
            rows = json.loads(table.to_json(orient="records", double_precision=15))
            answer = http.post(f"/v1/jobs/{job.id}/predictions", json={"rows": rows}).raise_for_status().json()
            likely = answer["probabilities"] and [
                [row[label] for label in card.labels] for row in answer["probabilities"]
            ]
            expected[job.id] = (FORMATS[card.target], answer["predictions"], likely)
    answers = run_snippets(tmp_path)
    for job_id, (formats, predictions, probabilities) in expected.items():
        assert set(answers[job_id]) == set(formats)
        for answer in answers[job_id].values():
            assert_same(answer, predictions, probabilities)
