"""The encoder's graph against the tokenizer's own library, and where its files come from."""

import json
import socket
from contextlib import closing

import numpy as np
import pytest
from huggingface_hub import constants
from tokenizers import Tokenizer, Truncation

import foldwise
from foldwise.embeddings import source
from foldwise.embeddings.graph import encoder_file
from foldwise.embeddings.source import MOST_TOKENS, NoEncoder, find_encoder
from foldwise.embeddings.wordpiece import WordPiece
from foldwise.onnx_graph.runtime import session_of
from tests.embeddings.conftest import STATES, sentences, write_encoder
from tests.jobs import job_data_of
from tests.preprocessing.tables import shop
from tests.services import lacking

TEXTS = [
    *("", " \t\n", "Lovely, DREADFUL; lovelyly loveful", "Café CAFÉ ΟΔΟΣ", "東京x 한 🙂 a🙂b", "lo\u200bve\x07ly\xa0a"),
    *("a" * 100, "a" * 101, "love " * 300, "##ful a##b", "“x”—y…$5^2"),
]
REMARKS = sentences(150)


def tokens_by_library(folder):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    return [list(tokenizer.encode(text, padding=None, truncation=Truncation(MOST_TOKENS)).ids) for text in TEXTS]


def vectors(texts):
    return session_of(encoder_file(find_encoder()[0])).run(None, {"texts": np.array(texts, object)[:, None]})[0]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("lowercase", [True, False])
def test_the_graph_finds_the_tokens_that_the_library_does(tmp_path, lowercase):
    folder = write_encoder(tmp_path, lowercase=lowercase)
    session = session_of(WordPiece.of(json.loads((folder / "tokenizer.json").read_text())).file())
    found = [session.run(None, {"text": np.array([[text]], object)})[0].tolist() for text in TEXTS]
    assert found == tokens_by_library(folder)


def test_a_vector_is_the_mean_of_its_tokens_and_depends_on_no_other_text(folder):
    expected = unit(np.array([STATES[tokens].mean(axis=0) for tokens in tokens_by_library(folder)]))
    np.testing.assert_allclose(found := vectors(TEXTS), expected, atol=2e-3)
    np.testing.assert_array_equal(vectors(TEXTS[2:3]), found[2:3])


@pytest.mark.slow
def test_the_hub_s_model_gives_its_published_vectors(monkeypatch):
    monkeypatch.setenv("FOLDWISE_TEXT_ENCODER", "hub")
    try:
        encoder, folder = find_encoder()
    except NoEncoder:
        lacking(source.HUB_MODEL)
    assert encoder.model_copy(update={"digest": ""}) == source.expected_encoder()
    published, means = session_of((folder / "onnx/model.onnx").read_bytes()), []
    for tokens in (np.array([each]) for each in tokens_by_library(folder)):
        given = {"input_ids": tokens, "attention_mask": 0 * tokens + 1, "token_type_ids": 0 * tokens}
        means.append(published.run(None, given)[0][0].mean(axis=0))
    assert np.vecdot(vectors(TEXTS), unit(np.array(means))).min() > 0.99


@pytest.fixture
def silent_hub(tmp_path, monkeypatch):
    """A hub that takes connections and never answers, and a client that has nothing in its cache."""
    with closing(socket.create_server(("127.0.0.1", 0))) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)  # It was imported before Foldwise set that.
        monkeypatch.setattr(source, "_DOWNLOAD", source._Download())
        monkeypatch.setattr(source, "_ANSWER_SECONDS", 0.2)
        monkeypatch.setenv("FOLDWISE_TEXT_ENCODER", "hub")
        server.setblocking(False)
        yield server


def test_without_the_hub_a_job_goes_on_says_so_and_asks_only_once(silent_hub):
    for _ in range(2):
        plan = job_data_of(REMARKS).plan
        [message] = [notice.message for notice in plan.notices if notice.code == "no_embeddings"]
        assert "could not be downloaded (ReadTimeout)" in message
        assert plan.shape.kinds.encoder is None
    with pytest.raises(foldwise.InvalidInput, match=r"candidates: .*could not be downloaded"):
        job_data_of(REMARKS, candidates=[{"learner": "logistic_regression", "text": "embeddings"}])
    silent_hub.accept()[0].close()
    with pytest.raises(BlockingIOError):
        silent_hub.accept()


@pytest.mark.parametrize(
    ("setting", "keys"),
    [("off", {}), ("hub", {"time_budget": 2}), ("hub", {"rule": "one_se"}), ("hub", {"max_row_seconds": 1e-3})],
)
def test_a_job_that_would_not_use_them_leaves_the_network_alone(silent_hub, monkeypatch, setting, keys):
    monkeypatch.setenv("FOLDWISE_TEXT_ENCODER", setting)
    plan = job_data_of(REMARKS, **keys).plan
    assert plan.shape.kinds.encoder is None
    assert "no_embeddings" not in [notice.code for notice in plan.notices]
    with pytest.raises(BlockingIOError):
        silent_hub.accept()


def test_auto_does_not_embed_texts_of_a_few_words(folder):
    assert job_data_of(REMARKS).plan.shape.kinds.encoder
    assert not job_data_of(shop(150, 2)[["remark", "y"]]).plan.shape.kinds.encoder


def test_a_folder_that_is_no_encoder_is_refused_without_its_path(folder):
    (folder / "config.json").unlink()
    with pytest.raises(foldwise.InvalidInput, match=r"must hold a BERT model's config\.json") as raised:
        job_data_of(REMARKS, candidates=[{"learner": "logistic_regression", "text": "embeddings"}])
    assert str(folder) not in str(raised.value)


def test_a_tokenizer_with_other_rules_is_refused(folder):
    write_encoder(folder, handle_chinese_chars=False)
    with pytest.raises(NoEncoder, match="other rules"):
        encoder_file(find_encoder()[0])


def test_a_caller_cannot_name_a_model(folder):
    with pytest.raises(foldwise.InvalidInput, match="is unknown"):
        job_data_of(REMARKS, candidates=[{"learner": "logistic_regression", "text": str(folder)}])
