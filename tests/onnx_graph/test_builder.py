import numpy as np
import onnx
import pytest

from foldwise.onnx_graph import ML, Graph, NoOnnxForm
from foldwise.onnx_graph.runtime import session_of


@pytest.mark.parametrize("rows", [0, 1, 3, 4, 9])
def test_batches_give_what_one_pass_gives(rows):
    graph, weights = Graph(), np.arange(6.0).reshape(2, 3)
    found = graph.in_batches(graph.input("x", float, 2), 4, lambda batch: graph.op("MatMul", batch, weights))
    graph.output("y", found, float, 3)
    x = np.arange(2.0 * rows).reshape(rows, 2)
    onnx.checker.check_model(graph.serialized(), full_check=True)
    np.testing.assert_array_equal(session_of(graph.serialized()).run(None, {"x": x})[0], x @ weights)


def test_what_no_output_needs_is_left_out():
    graph = Graph()
    x = graph.input("x", object, 1)
    graph.op("LabelEncoder", x, domain=ML, keys_strings=["a"], values_int64s=[1])
    graph.op("Equal", x, ["unused"])
    graph.output("y", graph.cast(graph.op("Equal", x, graph.constant("é")), float), float, 1)
    assert graph.domains == set()
    assert b"unused" not in graph.serialized()
    assert session_of(graph.serialized()).run(None, {"x": np.array([["é"], ["e"]], object)})[0].tolist() == [[1], [0]]


def test_a_graph_too_large_for_a_file_is_refused():
    with pytest.raises(NoOnnxForm, match="1 GiB"):
        Graph().constant(np.broadcast_to(0.0, 2**28))
