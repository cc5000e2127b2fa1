"""A built graph as the protocol buffer of an .onnx file."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import AttributeProto, GraphProto, ModelProto, TensorProto, helper, numpy_helper

from foldwise.onnx_graph.builder import INLINE, MICROSOFT, ML, Body, Node

# The first in which trees add their leaves in double precision.
OPSETS = {"": 21, ML: 5, MICROSOFT: 1}
_IR_VERSION = 10


def serialized(body: Body, constants: Mapping[str, NDArray[Any]], metadata: Mapping[str, str]) -> bytes:
    read = {name for node in body.all_nodes() for name in node.inputs}
    model = ModelProto(ir_version=_IR_VERSION, producer_name="foldwise", producer_version=version("foldwise"))
    _write_body(model.graph, body)
    model.opset_import.extend(helper.make_opsetid(each, OPSETS[each]) for each in sorted({"", *_domains(model.graph)}))
    model.graph.initializer.extend(_tensor(array, name) for name, array in constants.items() if name in read)
    helper.set_model_props(model, dict(metadata))
    return bytes(model.SerializeToString())


def _write_body(graph: GraphProto, body: Body) -> None:
    graph.name = body.outputs[0].name
    for written, ports in ((graph.input, body.inputs), (graph.output, body.outputs)):
        for port in ports:
            element_type = helper.np_dtype_to_tensor_dtype(port.dtype)
            written.append(helper.make_tensor_value_info(port.name, element_type, port.shape))
    for node in body.nodes:
        if node.kind == INLINE:
            _write_inline(graph, node)
            continue
        attributes = graph.node.add(
            op_type=node.kind, input=node.inputs, output=node.outputs, domain=node.domain
        ).attribute
        for name, value in node.attributes.items():
            _write_attribute(attributes.add(name=name), value)


def _write_inline(graph: GraphProto, node: Node) -> None:
    inner = ModelProto.FromString(node.attributes["model"]).graph
    _add_prefix(inner, f"{node.outputs[0]}/")
    for given, port in zip(node.inputs, inner.input, strict=True):
        graph.node.add(op_type="Identity", input=[given], output=[port.name])
    graph.node.extend(inner.node)
    graph.node.add(op_type="Identity", input=[inner.output[0].name], output=node.outputs)
    graph.initializer.extend(inner.initializer)


def _add_prefix(graph: GraphProto, prefix: str) -> None:
    """A name may stand only once in a file. `onnx.compose` misses the outer names that a loop reads."""
    for named in (*graph.input, *graph.output, *graph.initializer, *graph.value_info):
        named.name = prefix + named.name
    for node in graph.node:
        node.ClearField("name")
        for names in (node.input, node.output):
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            _add_prefix(attribute.g, prefix)


def _domains(graph: GraphProto) -> Iterator[str]:
    for node in graph.node:
        yield node.domain
        for attribute in node.attribute:
            yield from _domains(attribute.g)


def _write_attribute(attribute: AttributeProto, value: Any) -> None:
    if isinstance(value, Body):
        attribute.type = AttributeProto.GRAPH
        _write_body(attribute.g, value)
    elif isinstance(value, np.dtype):
        attribute.type, attribute.i = AttributeProto.INT, helper.np_dtype_to_tensor_dtype(value)
    elif isinstance(value, list) and set(map(type, value)) == {int}:
        # `make_attribute` checks each element in Python, which takes seconds for a forest.
        attribute.type = AttributeProto.INTS
        attribute.ints.extend(value)
    else:
        plain = _tensor(value) if isinstance(value, np.ndarray) else value
        attribute.CopyFrom(helper.make_attribute(attribute.name, plain))


def _tensor(array: NDArray[Any], name: str | None = None) -> TensorProto:
    return numpy_helper.from_array(array.astype(object) if array.dtype.kind == "U" else array, name)
