"""Sentence embeddings: where the pretrained encoder comes from, its ONNX graph, and the vectors of a job's texts."""
