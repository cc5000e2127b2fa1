"""Jobs and models that embed text."""

import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import inf

import numpy as np
import onnx
import pytest
import sklearn
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

import foldwise
from foldwise.embeddings.graph import encoder_file
from foldwise.embeddings.source import NoEncoder
from foldwise.embeddings.vectors import ArrayCache, TextVectors
from foldwise.model import Model
from foldwise.store import stored_jobs
from tests.app.calls import body, get_job, submit
from tests.embeddings.conftest import STATES, sentences, write_encoder
from tests.export.elsewhere import assert_same, run_snippets
from tests.jobs import job_data_of
from tests.preprocessing.tables import shop

RIDGE = {"learner": "ridge", "text": "embeddings"}
SPEC = {"target": "y", "validation": {"folds": 3}, "candidates": [RIDGE]}


def remarks(rows=150, seed=0):
    frame = shop(rows, seed=seed)[["remark", "size", "y"]]
    return frame.assign(title=shop(rows, seed=seed + 9).remark)


@pytest.fixture
def embedded(monkeypatch):
    """How often each text was embedded for validation or for a fit."""
    counts, embed = Counter(), TextVectors._embedded

    def counted(self, texts, chunks_left):
        vectors = embed(self, texts, chunks_left)
        counts.update(texts)
        return vectors

    monkeypatch.setattr(TextVectors, "_embedded", counted)
    return counts


def test_the_validation_error_is_that_of_a_clone_and_each_text_is_embedded_once(folder, embedded):
    frame = remarks().drop(columns="title")
    found = foldwise.select(frame, SPEC | {"candidates": [RIDGE | {"alpha": [0.1, 3]}], "nested": True})
    assert embedded == Counter(set(frame.remark.fillna("")))
    folds, scoring = KFold(3, shuffle=True, random_state=0), "neg_mean_squared_error"
    errors = -cross_val_score(clone(found.model), frame.drop(columns="y"), frame.y, cv=folds, scoring=scoring)
    assert found.result.best.e_cv == pytest.approx(errors.mean(), rel=1e-9)


def test_workers_that_share_a_cache_embed_each_text_once(folder, embedded, tmp_path):
    frame = remarks(400)

    def worker(_):
        job_data = job_data_of(frame, candidates=[RIDGE])
        job_data.text_vectors.share_through(ArrayCache(tmp_path))
        return job_data.text_vectors.of("remark", job_data.rows)

    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(worker, range(3))
    assert all(np.array_equal(first, other) for other in others)
    assert embedded == Counter(set(frame.remark.fillna("")))


def test_embedding_that_is_too_slow_for_the_budget_is_given_up(folder, embedded):
    job_data = job_data_of(remarks(400), candidates=[RIDGE])
    job_data.text_vectors.prepare(["remark"], 1e-9, lambda: None)
    with pytest.raises(NoEncoder, match="time_budget"):
        job_data.text_vectors.of("remark", job_data.rows)
    assert embedded.total() <= 64
    job_data.text_vectors.prepare(["remark"], inf, lambda: None)
    assert len(job_data.text_vectors.of("remark", job_data.rows)) == 400


def test_an_encoder_that_changes_during_a_job_is_not_used(folder):
    job_data = job_data_of(remarks(), candidates=[RIDGE])
    write_encoder(folder, -STATES)
    encoder_file.cache_clear()
    with pytest.raises(NoEncoder, match="changed"):
        job_data.text_vectors.of("remark", job_data.rows)


@pytest.mark.slow
def test_auto_tries_them_and_repeats_to_the_bit(folder):
    frame = sentences(150)
    first, second = (foldwise.select(frame, target="y", effort="quick", validation={"folds": 2}) for _ in range(2))
    assert {each.status for each in first.candidates if each.params.get("text") == "embeddings"} == {"ok"}
    assert first.candidates == second.candidates


@pytest.mark.slow
def test_a_model_and_its_exports_need_no_encoder_but_their_own(folder, tmp_path):
    trees = {"learner": "lightgbm", "n_estimators": 20, "min_child_samples": 5, "text": "embeddings", "scale": "none"}
    found, rows = foldwise.select(remarks(), SPEC | {"candidates": [RIDGE, trees], "ensemble": True}), remarks(40, 1)
    assert len(found.result.ensemble.members) == 2
    expected, card = found.predict(rows).prediction.tolist(), found.card()
    shutil.rmtree(folder)
    assert any("sentence encoder" in note for note in card.notes)
    assert any(line.startswith("onnxruntime==") for line in card.requirements)
    (exports := tmp_path / "exports/model").mkdir(parents=True)
    rows.to_parquet(exports / "table.parquet")
    for format in ("joblib", "skops", "onnx"):
        found.export(exports / f"model.{format}")
        (exports / f"{format}.py").write_text(card.snippets[format], encoding="utf-8")
    onnx.checker.check_model(exports / "model.onnx")
    assert (exports / "model.onnx").read_bytes().count(b"/states.bytes") == 2, "it is declared and read once"
    for answer in run_snippets(exports.parent)["model"].values():
        assert_same(answer, expected, None)


def test_a_service_predicts_the_same_after_an_upgrade_without_the_encoder(folder, api, make_api, work, monkeypatch):
    job, store = submit(api, SPEC, remarks()), api.app.state.store
    work()
    assert get_job(api, job)["status"] == "succeeded"
    assert list(store.blobs.cache.folder.glob("jobs/*/*.vectors-*.npy"))
    rows = {"rows": remarks(9, 1).dropna().to_dict("records")}
    before = body(api.post(address := f"/v1/jobs/{job['id']}/predictions", json=rows))
    body(api.post("/v1/models/remarks/versions", json={"job_id": job["id"]}), 201)
    [registered] = store.blobs.folder.glob("models/*/*.foldwise")
    assert Model.load(registered).predict_records(rows["rows"])[0].predictions == before["predictions"]

    for gone in (folder, store.blobs.cache.folder / "jobs"):
        shutil.rmtree(gone)
    encoder_file.cache_clear()
    stored_jobs.forget_job_data(store, job["id"])
    monkeypatch.setenv("FOLDWISE_TEXT_ENCODER", "off")
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    api = make_api()
    assert api.post(address, json=rows).status_code == 503
    work()
    assert body(api.post(address, json=rows)) == before
