"""ONNX Runtime, set up as Foldwise runs it. Some Macs lack it, so import this module only where it is needed."""

import os

# Unless this is set before the import, ONNX Runtime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def session_of(model: bytes) -> onnxruntime.InferenceSession:
    """A session that uses one thread, and so adds in the same order on every host."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
