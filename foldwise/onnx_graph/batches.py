"""A whole graph run on a few rows at a time.

Text is padded to the longest of the rows that run together, and makes many numbers for each character. In batches, its
memory does not grow with the caller's table.
"""

from copy import copy
from dataclasses import replace

from foldwise.onnx_graph.builder import Body, Graph, Port

_ROWS = 32


def in_batches(graph: Graph, rows: int = _ROWS) -> Graph:
    """A graph with the same inputs and outputs, which is a `Scan` over the finished one."""
    body, outer = graph._body.pruned(), copy(graph)
    outer._body = Body(body.inputs)
    op = outer.op
    given = op("Shape", body.inputs[0].name, end=1)
    some = op("Max", given, [1])  # A loop must run at least once.
    count = op("Div", op("Add", some, rows - 1), rows)
    size = op("Div", op("Add", some, op("Sub", count, 1)), count)
    padding, batches = op("Sub", op("Mul", count, size), given), []
    # The last batch is filled up with blank rows. ONNX Runtime's `Gather` would copy only each row's first string.
    for port in body.inputs:
        width = [int(_widths(port)[0])]
        blank = op("Expand", [0.0 if port.dtype.kind == "f" else ""], op("Concat", padding, width, axis=0))
        batches.append(op("Reshape", op("Concat", port.name, blank, axis=0), op("Concat", count, size, width, axis=0)))
    inner = _renamed(body, {port.name: f"batch_of_{port.name}" for port in (*body.inputs, *body.outputs)})
    found = outer.ops("Scan", len(body.outputs), *batches, body=inner, num_scan_inputs=len(batches))
    for port, tensor in zip(body.outputs, found, strict=True):
        joined = op("Reshape", tensor, op("Concat", [-1], op("Shape", tensor, start=2), axis=0))
        outer.output(port.name, op("Slice", joined, [0], given, [0]), port.dtype, *map(int, _widths(port)))
    return outer


def _widths(port: Port) -> tuple[int | str, ...]:
    return (port.shape or ())[1:]


def _renamed(body: Body, names: dict[str, str]) -> Body:
    """A name may stand only once in a file, so the loop's inputs and outputs need their own."""

    def ports(given: list[Port]) -> list[Port]:
        return [replace(port, name=names.get(port.name, port.name)) for port in given]

    nodes = [
        replace(
            node,
            inputs=[names.get(name, name) for name in node.inputs],
            outputs=[names.get(name, name) for name in node.outputs],
            attributes={
                name: _renamed(value, names) if isinstance(value, Body) else value
                for name, value in node.attributes.items()
            },
        )
        for node in body.nodes
    ]
    return Body(ports(body.inputs), ports(body.outputs), nodes)
