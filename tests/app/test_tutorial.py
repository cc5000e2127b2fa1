import io
import json
import re

import pandas as pd
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from tests.app.calls import body
from tests.manual.pages import page
from tests.report.reports import parsed

TUTORIAL = page("tutorial")


def test_the_tutorials_requests_give_the_sentences_that_it_quotes(make_api, tmp_path):
    api, workbook = make_api(), io.BytesIO()
    (spec,) = map(json.loads, re.findall(r"```json\n(.*?)```", TUTORIAL, re.DOTALL))
    pd.read_csv(io.BytesIO(api.get("/v1/datasets/sample_breast_cancer/file").content)).to_excel(workbook, index=False)
    files = {"file": ("tumours.xlsx", workbook.getvalue())}

    dataset = body(api.post("/v1/datasets", files=files), 201)
    job = body(api.post("/v1/jobs", json=spec | {"dataset_id": dataset["id"]}), 202)
    drain(api.app.state.store, Slot(tmp_path))
    tested = body(api.get(f"/v1/jobs/{job['id']}"))["result"]["test"]
    answer = parsed(api.get(f"/v1/jobs/{job['id']}/report").text).by_id("answer").text
    predictions = api.post(f"/v1/jobs/{job['id']}/predictions/file", files=files)

    quoted = re.findall(r"^> (.*)", TUTORIAL, re.MULTILINE)
    assert [sentence in answer for sentence in quoted] == [True] * 4, answer
    assert round(tested["e_test"] * tested["rows"]) == 3
    assert len(body(api.get(f"/v1/jobs/{job['id']}/test-rows"))["rows"]) == 114
    assert len(pd.read_csv(io.BytesIO(predictions.content))) == 569
