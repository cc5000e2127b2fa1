"""A model as one ONNX graph in double precision, and ONNX Runtime as its engine."""
