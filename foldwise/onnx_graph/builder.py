"""An ONNX graph, built an operation at a time.

graph = Graph()
x = graph.input("numbers", float, 2)
graph.output("predictions", graph.op("MatMul", x, [0.5, 2.0]), float)
graph.serialized()
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ML, MICROSOFT = "ai.onnx.ml", "com.microsoft"
INLINE = "Inline"
"""The kind of a node that stands for a whole file."""

# A protocol buffer holds under 2 GiB.
_MOST_BYTES = 2**30


class NoOnnxForm(Exception):
    """A model that cannot be written as ONNX. The message is a clause that says why."""


@dataclass(frozen=True)
class Port:
    """An input or output. With no `shape` it may have any."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str, ...] | None = None


@dataclass(frozen=True)
class Node:
    kind: str
    inputs: list[str]
    outputs: list[str]
    domain: str = ""
    attributes: dict[str, Any] = field(default_factory=dict)

    def with_nested(self) -> Iterator["Node"]:
        yield self
        for value in self.attributes.values():
            for node in value.nodes if isinstance(value, Body) else ():
                yield from node.with_nested()


@dataclass(frozen=True)
class Body:
    """The nodes of a whole graph, or of a loop inside one."""

    inputs: list[Port] = field(default_factory=list)
    outputs: list[Port] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)

    def pruned(self) -> "Body":
        """The same without the nodes that no output depends on."""
        kept, read = [], {port.name for port in self.outputs}
        for node in reversed(self.nodes):
            if not read.isdisjoint(node.outputs):
                kept.append(node)
                read.update(name for each in node.with_nested() for name in each.inputs)
        return Body(self.inputs, self.outputs, kept[::-1])

    def all_nodes(self) -> list[Node]:
        return [each for node in self.nodes for each in node.with_nested()]


class Graph:
    """A tensor is known by its name, a `str`. Any other argument of an operation becomes a constant.

    What no output depends on is left out of the file, so a part may offer more tensors than its caller uses.
    """

    def __init__(self) -> None:
        self._body = Body()
        self._constants: dict[str, NDArray[Any]] = {}
        self._numbers = count()
        self._bytes = 0

    def input(self, name: str, dtype: DTypeLike, width: int) -> str:
        """A new input [rows, width]. The dtype of strings is `object`."""
        self._body.inputs.append(Port(name, np.dtype(dtype), ("rows", width)))
        return name

    def output(self, name: str, tensor: str, dtype: DTypeLike, *width: int) -> None:
        """Make a tensor [rows, *width] an output."""
        self._body.nodes.append(Node("Identity", [tensor], [name]))
        self._body.outputs.append(Port(name, np.dtype(dtype), ("rows", *width)))

    def op(self, kind: str, *arguments: Any, domain: str = "", **attributes: Any) -> str:
        """The output of a new operation. An argument "" skips an optional input.

        An attribute that is a numpy array becomes a tensor; one that is a list stays a list.
        """
        return self.ops(kind, 1, *arguments, domain=domain, **attributes)[0]

    def ops(self, kind: str, outputs: int, *arguments: Any, domain: str = "", **attributes: Any) -> list[str]:
        """The outputs of a new operation that has several."""
        inputs = [each if isinstance(each, str) else self.constant(each) for each in arguments]
        names = [self._new_name(kind) for _ in range(outputs)]
        self._body.nodes.append(Node(kind, inputs, names, domain, attributes))
        return names

    def cast(self, tensor: str, dtype: DTypeLike) -> str:
        return self.op("Cast", tensor, to=np.dtype(dtype))

    def constant(self, value: Any) -> str:
        """A tensor that holds the value: the way to pass a string, or to use a large array twice."""
        array, name = np.asarray(value), self._new_name("constant")
        self.reserve(array.nbytes)
        self._constants[name] = array
        return name

    def in_batches(self, x: str, rows: int, compute: Callable[[str], str]) -> str:
        """`compute(x)`, from doubles [rows, any] to doubles [rows, any], run on at most so many rows at a time.

        It bounds the memory of a part that makes many numbers for each row.
        """
        given, width = self.op("Shape", x, end=1), self.op("Shape", x, start=1)
        some = self.op("Max", given, [1])  # A loop must run at least once.
        size = self.op("Min", some, [rows])
        padding = self.op("Sub", self.op("Add", some, self.op("Mod", self.op("Neg", some), size)), given)
        padded = self.op("Pad", x, self.op("Concat", [0, 0], padding, [0], axis=0))
        batches = self.op("Reshape", padded, self.op("Concat", [-1], size, width, axis=0))
        found = self.row_by_row(batches, float, compute, float)
        return self.op("Slice", self.op("Flatten", found, axis=2), [0], given, [0])

    def row_by_row(self, x: str, dtype: DTypeLike, compute: Callable[[str], str], gives: DTypeLike) -> str:
        """`compute` of each entry along the first axis, of which there must be one at least."""
        outer, row = self._body, Port(self._new_name("row"), np.dtype(dtype))
        self._body = inner = Body([row])
        try:
            inner.outputs.append(Port(compute(row.name), np.dtype(gives)))
        finally:
            self._body = outer
        return self.op("Scan", x, body=inner.pruned(), num_scan_inputs=1)

    def inline(self, model: bytes, *inputs: str) -> str:
        """The first output of a whole .onnx file, whose nodes become this graph's. It must have the same opsets."""
        self.reserve(len(model))
        return self.op(INLINE, *inputs, model=model)

    def reserve(self, size: int) -> None:
        """Count bytes towards the file's limit, so that a model too large is refused before its parts are made."""
        self._bytes += size
        if self._bytes > _MOST_BYTES:
            raise NoOnnxForm("it would take over 1 GiB")

    @property
    def domains(self) -> set[str]:
        """The operator sets, beyond ONNX's standard one, that a runtime must have."""
        return {node.domain for node in self._body.pruned().all_nodes()} - {""}

    def serialized(self, metadata: Mapping[str, str] | None = None) -> bytes:
        """The bytes of the .onnx file."""
        from foldwise.onnx_graph.protobuf import serialized  # A process that only fits need not import onnx.

        return serialized(self._body.pruned(), self._constants, metadata or {})

    def _new_name(self, kind: str) -> str:
        return f"{kind}_{next(self._numbers)}"
