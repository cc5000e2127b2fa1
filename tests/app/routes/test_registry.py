"""Named models over HTTP: versions, aliases, deleting and retraining. The units run in this process."""

import io
from functools import partialmethod

import joblib
import numpy as np
import pandas as pd
import pytest

from foldwise.model import Model, requirements
from foldwise.store import owners
from foldwise.store.queue import follow_ups, leases
from foldwise.store.registry import lookup, retraining
from tests.app.calls import RIDGE, as_file, body, items, problem, submit, table
from tests.operations.test_releases import assert_still_says, unpack
from tests.store.test_backups import work

MODEL = "/v1/models/price"


def trained(api, frame=None, spec=RIDGE):
    job = submit(api, spec, frame)
    work(api.app.state.store)
    return body(api.get(f"/v1/jobs/{job['id']}"))


def add(api, job, model=MODEL, **options):
    return body(api.post(f"{model}/versions", json={"job_id": job["id"]}, **options), 201)


def forget(api, job):
    for address in f"/v1/jobs/{job['id']}", f"/v1/datasets/{job['dataset_id']}":
        assert api.delete(address).status_code == 204


def start_retraining(api, frame, **options):
    reply = api.post(f"{MODEL}/retrainings", files=as_file(frame), **options)
    assert body(reply, 202)["status"] == "running"
    return reply.headers["location"]


def retrained(api, frame):
    address = start_retraining(api, frame)
    work(api.app.state.store)
    return body(api.get(address))


def test_a_version_is_its_jobs_model_and_outlives_the_job_and_the_dataset(make_api):
    api, frame = make_api(), table().assign(customer=[f"Person {n}" for n in range(100)])
    job = trained(api, frame, RIDGE | {"exclude": ["customer"]})
    said = body(api.post(f"/v1/jobs/{job['id']}/predictions", json={"rows": frame.to_dict("records")}))["predictions"]
    first, retried = (add(api, job, headers={"Idempotency-Key": "once"}) for _ in range(2))
    forget(api, job)

    assert first == retried == body(api.get(f"{MODEL}/versions/live"))
    assert (first["version"], first["job_id"], first["e_out"]) == (1, job["id"], job["result"]["e_out"])
    assert body(api.get(MODEL))["versions"] == [first]
    assert body(api.get(f"{MODEL}/card"))["e_out"] == first["e_out"]
    assert body(api.get(f"{MODEL}/spec")) == job["spec"]
    assert joblib.load(io.BytesIO(api.get(f"{MODEL}/file").content)).predict(frame) == pytest.approx(said)
    stored = list(api.app.state.store.blobs.folder.glob("*/*/*"))
    assert (sum(path.stat().st_size for path in stored), len(stored)) == (first["bytes"], 3)
    assert [path.name for path in stored if b"Person 7" in path.read_bytes()] == []


def test_after_an_upgrade_a_version_is_served_from_its_graph_or_else_is_named(make_api, monkeypatch):
    api, rows = make_api(), {"rows": table(5).to_dict("records")}
    add(api, trained(api))
    with monkeypatch.context() as patched:
        patched.setattr(Model, "save", partialmethod(Model.save, with_graph=False))
        add(api, trained(api))
    before = body(api.post(f"{MODEL}/predictions", json=rows))["predictions"]

    installed = requirements.installed_version
    monkeypatch.setattr(requirements, "installed_version", lambda name: "99" if name == "numpy" else installed(name))
    api = make_api()
    assert body(api.post(f"{MODEL}/predictions", json=rows))["predictions"] == pytest.approx(before)
    assert api.get(f"{MODEL}/file", params={"format": "onnx"}).is_success
    assert "(now 99)" in problem(api.get(f"{MODEL}/file"), 422)["detail"]
    assert "(now 99)" in problem(api.post(f"{MODEL}/predictions", params={"version": 2}, json=rows), 409)["detail"]
    (message,) = lookup.why_versions_cannot_load(api.app.state.store)
    assert message.startswith("Version 2 of price")


def test_the_job_of_an_earlier_release_becomes_a_version_with_the_same_predictions(make_api, tmp_path):
    stored = unpack("1.0.0", "sqlite", tmp_path)
    api = make_api("keys", data_dir=tmp_path / "data")
    api.headers["Authorization"] = f"Bearer {stored['key']}"
    for job_id, said in stored["finished"].items():
        version = add(api, {"id": job_id})["version"]
        now = body(api.post(f"{MODEL}/predictions", params={"version": version}, json={"rows": stored["rows"]}))
        assert_still_says(now, said["predicted"], tolerance=1e-5)


def test_aliases_are_moved_with_a_record_and_keep_their_versions(make_api):
    api = make_api("keys")
    ann, bob = (owners.create_key(api.app.state.store.database, owner) for owner in ("ann", "bob"))
    api.headers["Authorization"] = f"Bearer {ann}"
    job = trained(api)
    assert [add(api, job)["version"] for _ in range(2)] == [1, 2]
    for alias, version in ("next", 2), ("live", 2), ("live", 2), ("live", 1):
        body(api.put(f"{MODEL}/aliases/{alias}", json={"version": version, "reason": "a\0test"}))
    assert [(each["name"], each["aliases"]) for each in items(api, "/v1/models")] == [("price", {"live": 1, "next": 2})]

    assert "next" in problem(api.delete(f"{MODEL}/versions/2"), 409)["detail"]
    assert api.delete(f"{MODEL}/aliases/next").status_code == api.delete(f"{MODEL}/versions/2").status_code == 204
    assert add(api, job)["version"] == 3
    moves = items(api, f"{MODEL}/alias-moves", limit=2)
    assert [(each["alias"], each["previous_version"], each["version"]) for each in moves] == [
        ("next", 2, None),
        ("live", 2, 1),
        ("live", 1, 2),
        ("next", None, 2),
        ("live", None, 1),
    ]
    assert {each["moved_by"] for each in moves} == {ann.split("_")[1]}

    bobs = {"Authorization": f"Bearer {bob}"}
    for method, path in ("GET", ""), ("GET", "/file"), ("GET", "/alias-moves"), ("DELETE", "?force=true"):
        problem(api.request(method, MODEL + path, headers=bobs), 404)
    problem(api.post(f"{MODEL}/versions", json={"job_id": job["id"]}, headers=bobs), 404)
    assert "live (version 1)" in problem(api.delete(MODEL), 409)["detail"]
    assert api.delete(MODEL, params={"force": True}).status_code == 204
    assert (items(api, "/v1/models"), list(api.app.state.store.blobs.folder.glob("models/*"))) == ([], [])


def test_bad_requests_are_refused_and_store_nothing(make_api):
    api = make_api()
    job, waiting = trained(api), submit(api)
    problem(api.post(f"{MODEL}/versions", json={"job_id": waiting["id"]}), 409)
    for name in "a%20b", "a%00", "a%0A", ".hidden", "x" * 101:
        problem(api.post(f"/v1/models/{name}/versions", json={"job_id": job["id"]}), 422)
        problem(api.get(f"/v1/models/{name}"), 404)
    assert items(api, "/v1/models") == []
    size = add(api, job)["bytes"]
    for alias, version, status in ("7", 1, 422), ("live", True, 422), ("live", 10**30, 422), ("live", 2, 404):
        problem(api.put(f"{MODEL}/aliases/{alias}", json={"version": version}), status)
    for version in "2", "nope", "\0", "9" * 30, "١":
        problem(api.get(f"{MODEL}/card", params={"version": version}), 404)
    problem(api.post(f"{MODEL}/retrainings", files=as_file(table().drop(columns="a"))), 422)

    forget(api, job)
    work(api.app.state.store)
    tight = make_api(max_storage_bytes=size)
    assert problem(tight.post(f"{MODEL}/versions", json={"job_id": waiting["id"]}), 403)["type"].endswith("quota")
    assert len(list(api.app.state.store.blobs.folder.glob("models/*"))) == 1


def test_a_better_model_is_promoted_although_the_earlier_job_is_gone(make_api):
    api, old, new = make_api(), table(seed=1), table(200, seed=2).assign(y=lambda rows: rows.y + 3 * rows.b)
    add(api, job := trained(api, old))
    forget(api, job)
    done = retrained(api, pd.concat([old, new]))
    compared = done["job"]["result"]["against_earlier"]
    assert (done["status"], done["version"], compared["rows"]) == ("promoted", 2, 200)
    earlier = joblib.load(io.BytesIO(api.get(f"{MODEL}/file", params={"version": 1}).content))
    assert compared["second_error"] == pytest.approx(np.mean((earlier.predict(new) - new.y) ** 2))
    assert (
        f"against {compared['second_error']:.3g} " in items(api, f"{MODEL}/alias-moves")[0]["reason"] in done["reason"]
    )
    assert body(api.get(MODEL))["aliases"] == {"live": 2}


@pytest.mark.parametrize(
    ("spoil", "why"),
    [
        (lambda old, new: old, "trained on"),
        (lambda old, new: new.assign(y=new.y.sample(frac=1, random_state=0).to_numpy()), "casts doubt"),
        (lambda old, new: new.assign(a=new.y), "casts doubt"),
    ],
    ids=["no new rows", "shuffled labels", "a leak"],
)
def test_without_a_sound_comparison_the_alias_stays(make_api, spoil, why):
    api, old = make_api(), table(seed=1)
    add(api, trained(api, old))
    done = retrained(api, spoil(old, table(200, seed=2)))
    assert (done["status"], done["version"], body(api.get(MODEL))["aliases"]) == ("not_promoted", 2, {"live": 1})
    assert why in done["reason"]


def test_a_worse_model_is_kept_as_a_version_and_the_next_is_compared_with_live_again(make_api):
    api, spec = make_api(), {"target": "y", "candidates": [{"learner": "knn", "n_neighbors": 20}]}
    add(api, trained(api, table(1000, seed=1), spec))
    for version in 2, 3:
        done = retrained(api, table(60, seed=version))
        assert (done["status"], done["version"], done["job"]["rerun"]["version"]) == ("not_promoted", version, 1)
        assert done["reason"].endswith("So the new model is worse.")


def test_a_rollback_during_a_retraining_stands(make_api):
    api = make_api()
    job = trained(api)
    add(api, job), add(api, job)
    address = start_retraining(api, table(200).assign(y=lambda rows: rows.y + 3 * rows.b))
    body(api.put(f"{MODEL}/aliases/live", json={"version": 2}))
    work(api.app.state.store)
    assert "has been moved since" in body(api.get(address))["reason"]
    assert body(api.get(MODEL))["aliases"] == {"live": 2}


@pytest.mark.parametrize(
    "dies_in",
    [(retraining, "insert_version"), (retraining, "point_alias"), (follow_ups, "finish")],
    ids=lambda at: at[1],
)
def test_a_retraining_adds_one_version_wherever_its_worker_dies(make_api, monkeypatch, dies_in):
    api, frame = make_api(), table(200).assign(y=lambda rows: rows.y + 3 * rows.b)
    store = api.app.state.store
    add(api, trained(api))
    address, retried = (start_retraining(api, frame, headers={"Idempotency-Key": "March"}) for _ in range(2))
    claims, claim = [], leases.claim

    def die(*arguments):
        raise SystemExit

    with monkeypatch.context() as patched:
        patched.setattr(leases, "claim", lambda *arguments: claims.append(claim(*arguments)) or claims[-1])
        patched.setattr(*dies_in, die)
        with pytest.raises(SystemExit):
            work(store)
    leases.report_crash(store, claims[-1].lease)
    work(store)

    model = body(api.get(MODEL))
    assert (retried, body(api.get(address))["status"], model["aliases"]) == (address, "promoted", {"live": 2})
    assert len(model["versions"]) == len(list(store.blobs.folder.glob("models/*"))) == 2


def test_a_retraining_that_adds_no_version_says_why(make_api):
    api = make_api()
    add(api, trained(api))
    cancelled, too_large = (start_retraining(api, table()) for _ in range(2))
    body(api.post(f"/v1/jobs/{cancelled.rpartition('/')[2]}/cancel"))
    work(make_api(max_storage_bytes=1).app.state.store)
    for address, why in (cancelled, "cancelled"), (too_large, "the limit is 1"):
        done = body(api.get(address))
        assert (done["status"], done["version"]) == ("failed", None)
        assert why in done["reason"]
