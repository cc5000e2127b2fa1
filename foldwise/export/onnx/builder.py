"""An ONNX graph, built an operation at a time."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from foldwise.errors import InvalidInput

ML = "ai.onnx.ml"
DOUBLE, FLOAT, INT64 = TensorProto.DOUBLE, TensorProto.FLOAT, TensorProto.INT64

# Old enough for the runtimes that people have, and the first to hold a tree's thresholds in double precision.
_OPSETS = {"": 17, ML: 3}
_IR_VERSION = 8
# A protocol buffer holds under 2 GiB.
_MOST_BYTES = 2**30


class Graph:
    """A tensor is known by its name. Any other argument of an operation becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self._bytes = 0

    def input(self, name: str, dtype: np.dtype[Any], width: int) -> str:
        self._inputs.append(_declared(name, dtype, width))
        return name

    def output(self, name: str, tensor: str, dtype: np.dtype[Any], *width: int) -> None:
        self._nodes.append(helper.make_node("Identity", [tensor], [name]))
        self._outputs.append(_declared(name, dtype, *width))

    def op(self, kind: str, *arguments: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *arguments, **attributes)[0]

    def ops(self, kind: str, outputs: int, *arguments: Any, **attributes: Any) -> list[str]:
        """An operation with several outputs."""
        inputs = [each if isinstance(each, str) else self._constant(each) for each in arguments]
        names = [f"{kind}_{len(self._nodes)}_{output}" for output in range(outputs)]
        self._nodes.append(helper.make_node(kind, inputs, names, **attributes))
        return names

    def reserve(self, size: int) -> None:
        """Refuse a g that would not fit, before its largest parts are made."""
        self._bytes += size
        if self._bytes > _MOST_BYTES:
            raise InvalidInput("format", "this g would take over 1 GiB as ONNX. Use joblib or skops.")

    def serialized(self, version: str, metadata: dict[str, str]) -> bytes:
        model = helper.make_model(
            helper.make_graph(self._nodes, "g", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
            ir_version=_IR_VERSION,
            producer_name="foldwise",
            producer_version=version,
        )
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"constant_{len(self._constants)}"
        self.reserve(array.nbytes)
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def _declared(name: str, dtype: np.dtype[Any], *width: int) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), ["rows", *width])
