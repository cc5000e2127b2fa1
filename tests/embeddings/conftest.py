"""A tiny encoder with random weights, in a folder that is laid out as the hub's model is."""

import json
import string

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.preprocessing.tables import shop
from tests.worker.conftest import api, make_api, work  # noqa: F401

WIDTH = 136
SIGNS = string.ascii_lowercase + string.digits + "αδοσ"
PIECES = [
    *("[PAD]", "[UNK]", "[CLS]", "[SEP]", "lovely", "love", "dread", "##ful", "##ly", "cafe", "東", "ᄒ", "##ᅡ", "##ᆫ"),
    *string.punctuation,
    *SIGNS,
    *(f"##{sign}" for sign in SIGNS),
]
STATES = np.random.default_rng(0).normal(size=(len(PIECES), WIDTH)).astype(np.float32)


def sentences(rows):
    frame = shop(rows, 2)
    return frame[["y"]].assign(remark="I found the whole visit " + frame.remark)


def write_encoder(folder, states=STATES, **rules):
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps({"hidden_size": WIDTH, "num_hidden_layers": 1}))
    cleaning = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True}
    words = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", **cleaning, **rules},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {"type": "WordPiece", **words, "vocab": {piece: token for token, piece in enumerate(PIECES)}},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["states", "input_ids"], ["last_hidden_state"])],
        "encoder",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("last_hidden_state", onnx.TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        [numpy_helper.from_array(states, "states")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 14)]), folder / "onnx/model.onnx")
    return folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The operator's choice of encoder."""
    monkeypatch.setenv("FOLDWISE_TEXT_ENCODER", str(tmp_path / "encoder"))
    return write_encoder(tmp_path / "encoder")
