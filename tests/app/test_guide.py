import io
import json
import re

import pandas as pd
import pytest

from foldwise.tables.samples import SAMPLES
from tests.app.calls import as_file, body, get_job, problem, table, upload


@pytest.fixture(scope="module")
def document(http):
    return body(http.get("/openapi.json"))


def operations(document):
    return [(method, path, each) for path, methods in document["paths"].items() for method, each in methods.items()]


def test_every_named_example_runs_as_it_stands(http, document):
    job_ids, ran, own = [], 0, upload(http, table())
    flowers = pd.read_csv(io.BytesIO(http.get("/v1/datasets/sample_iris/file").content))
    unseen = upload(http, flowers.assign(sepal_width=flowers.sepal_width + 0.03))
    # Predictions need the jobs and the named model that other examples make.
    for method, path, operation in sorted(operations(document), key=lambda each: "/predictions" in each[1]):
        content = operation.get("requestBody", {}).get("content", {}).get("application/json")
        if content is None:
            continue
        assert content.get("examples"), f"{path} has no example"
        given = {each["name"]: each["example"] for each in operation.get("parameters", ()) if "example" in each}
        for name, example in content["examples"].items():
            url = path.format(**{"dataset_id": own["id"]} | given, job_id=job_ids and job_ids[0])
            ids = {"JOB_ID": job_ids and job_ids[0], "DATASET_ID": unseen["id"]}
            sent = {key: ids.get(str(value), value) for key, value in example["value"].items()}
            reply = http.request(method, url, json=sent)
            assert reply.is_success, f"{path}, {name}: {reply.text}"
            if reply.status_code == 202:
                assert get_job(http, reply.json(), given["wait"])["status"] == "succeeded", name
                job_ids.append(reply.json()["id"])
            ran += 1
    assert ran == json.dumps(document["paths"]).count('"summary"') - len(operations(document))


def test_the_guide_links_to_each_sample_and_each_has_its_target(http, document):
    links = re.findall(r"\]\((.+?)\)", document["info"]["description"])
    assert all(http.get(link.removeprefix(".")).is_success for link in links)
    for name, sample in SAMPLES.items():
        assert f"./v1/datasets/{name}/file" in links
        dataset = body(http.get(f"/v1/datasets/{name}"))
        assert (dataset["columns"][-1]["name"], dataset["notices"]) == (sample.target, [])
        assert sample.description.startswith(f"{dataset['rows']:,} ")


def test_every_route_parameter_and_field_has_a_description(document):
    described = {f"{method} {path}": each for method, path, each in operations(document)}
    for route, operation in list(described.items()):
        described |= {f"{route} {each['name']}": each for each in operation.get("parameters", ())}
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        for field, each in schema.get("properties", {}).items():
            described[f"{name}.{field}"] = schemas.get(each.get("$ref", "").rpartition("/")[2], {}) | each
    assert [name for name, each in described.items() if not each.get("description")] == []


def test_routes_stand_in_the_order_of_use(document):
    tags = [tag["name"] for tag in document["tags"]]
    firsts = {each["tags"][0]: path for _, path, each in reversed(operations(document))}
    assert set(firsts) == set(tags)
    assert [firsts[tag] for tag in tags[:5]] == [
        "/v1/jobs/upload",
        "/v1/datasets",
        "/v1/jobs",
        "/v1/jobs/{job_id}/report",
        "/v1/jobs/{job_id}/predictions",
    ]


@pytest.mark.parametrize(
    ("form", "remedy"),
    [
        ({"spec": "y"}, 'write {"target": "y"}'),
        ({"spec": '"y"'}, 'write {"target": "y"}'),
        ({"spec": "{'target': 'y'}"}, "straight double quotes"),
        ({"spec": '{"target": "y",}'}, 'as in {"target": "price"'),
        ({"spec": '{"target": "y"}', "options": "sheet=2"}, 'as in {"separator": ";"'),
    ],
)
def test_a_mistake_in_json_says_what_to_write(make_api, form, remedy):
    api = make_api()
    assert remedy in problem(api.post("/v1/jobs/upload", files=as_file(table()), data=form), 422)["detail"]
    reply = api.post("/v1/jobs", content="{target: y}", headers={"Content-Type": "application/json"})
    assert "straight double quotes" in problem(reply, 422)["detail"]
