import numpy as np
import onnx
import pytest

from foldwise.onnx_graph import Graph
from foldwise.onnx_graph.batches import in_batches
from foldwise.onnx_graph.runtime import session_of


@pytest.mark.parametrize("rows", [0, 1, 4, 5, 11])
def test_a_graph_in_batches_has_the_same_inputs_outputs_and_answers(rows):
    graph = Graph()
    numbers, texts = graph.input("numbers", float, 2), graph.input("texts", object, 1)
    graph.output("doubled", graph.in_batches(numbers, 3, lambda x: graph.op("Add", x, x)), float, 2)
    graph.output("labels", graph.op("Reshape", graph.op("StringConcat", texts, ["!"]), [-1]), object)
    whole, batched = graph.serialized(), in_batches(graph, 4).serialized()
    onnx.checker.check_model(batched, full_check=True)
    for side in ("input", "output"):
        assert getattr(onnx.load_from_string(whole).graph, side) == getattr(onnx.load_from_string(batched).graph, side)
    feed = {
        "numbers": np.arange(2.0 * rows).reshape(-1, 2),
        "texts": np.arange(rows).astype(str).astype(object)[:, None],
    }
    doubled, labels = session_of(batched).run(None, feed)
    np.testing.assert_array_equal(doubled, 2 * feed["numbers"])
    assert list(labels) == [f"{row}!" for row in range(rows)]
