"""The encoder as one ONNX file, from strings [texts, 1] to vectors [texts, width].

A vector is the mean of its text's token states, scaled to length 1. Each text runs alone, so its vector does not
depend on the texts beside it. The folds, the final model and every export run this same file, and a model holds it.
"""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper, version_converter
from tokenizers import Tokenizer, Truncation

from foldwise.embeddings.source import MOST_TOKENS, NETWORK, TOKENIZER, Encoder, NoEncoder, find_encoder
from foldwise.embeddings.wordpiece import WordPiece
from foldwise.onnx_graph import Graph
from foldwise.onnx_graph.protobuf import OPSETS
from foldwise.onnx_graph.runtime import session_of

_FEWEST_WEIGHTS_TO_ROUND = 2**14
_TRIAL_TEXT = "Don't pay $20.50 for UNREADABLE co-ops:\tcafé Straße ΟΔΟΣ хорошо 東京 한국 🙂"


@lru_cache(maxsize=1)
def encoder_file(encoder: Encoder) -> bytes:
    """Raises `NoEncoder` unless this host has the very files that the plan recorded."""
    found, folder = find_encoder()
    if found.digest != encoder.digest:
        raise NoEncoder("the encoder's files have changed since the job was planned")
    try:
        tokenizer = WordPiece.of(json.loads((folder / TOKENIZER).read_bytes())).file()
        _require_same_tokens(tokenizer, folder)
        return _written(tokenizer, _network(folder), encoder.width)
    except (MemoryError, NoEncoder):
        raise
    except Exception as error:  # Each library has errors of its own for a file that it cannot read.
        raise NoEncoder(f"the encoder's files are not those of a BERT model ({type(error).__name__})") from error


def _written(tokenizer: bytes, network: onnx.ModelProto, width: int) -> bytes:
    graph = Graph()

    def vector(text: str) -> str:
        op = graph.op
        tokens = op("Reshape", graph.inline(tokenizer, op("Reshape", text, [1, 1])), [1, -1])
        ones, zeros = (op("Expand", value, op("Shape", tokens)) for value in (1, 0))
        given = {"input_ids": tokens, "attention_mask": ones, "token_type_ids": zeros}
        states = graph.inline(network.SerializeToString(), *(given[each.name] for each in network.graph.input))
        return op("Reshape", op("LpNormalization", op("ReduceMean", states, [1], keepdims=0), axis=1), [width])

    vectors = graph.row_by_row(graph.input("texts", object, 1), object, vector, np.float32)
    graph.output("vectors", vectors, np.float32, width)
    return graph.serialized()


def _network(folder: Path) -> onnx.ModelProto:
    """The network with its large matrices rounded to 8 bits, which makes every model a quarter of the size.

    It still computes in floats. Whole-number arithmetic would be quicker, but differs between processors.
    """
    model = onnx.load(folder / NETWORK)
    graph, nodes = model.graph, []
    for tensor in list(graph.initializer):
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.ndim == 2 and weights.size >= _FEWEST_WEIGHTS_TO_ROUND:
            scales = np.maximum(np.abs(weights).max(axis=int(np.argmin(weights.shape)), keepdims=True), 1e-20) / 127
            tensor.CopyFrom(numpy_helper.from_array(np.rint(weights / scales).astype(np.int8), f"{name}.bytes"))
            graph.initializer.append(numpy_helper.from_array(scales, f"{name}.scales"))
            nodes.append(helper.make_node("Cast", [f"{name}.bytes"], [f"{name}.floats"], to=onnx.TensorProto.FLOAT))
            nodes.append(helper.make_node("Mul", [f"{name}.floats", f"{name}.scales"], [name]))
    for node in reversed(nodes):
        graph.node.insert(0, node)
    return version_converter.convert_version(model, OPSETS[""])


def _require_same_tokens(tokenizer: bytes, folder: Path) -> None:
    """A `tokenizer.json` can hold rules that BERT's lacks. Its own library shows whether it does."""
    (ours,) = session_of(tokenizer).run(None, {"text": np.array([[_TRIAL_TEXT]], object)})
    reference = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
    if ours.tolist() != list(reference.encode(_TRIAL_TEXT, padding=None, truncation=Truncation(MOST_TOKENS)).ids):
        raise NoEncoder("the encoder's tokenizer has other rules than BERT's")
