"""ONNX graphs, which steps, learners and g each write their own part of."""

from foldwise.onnx_graph.builder import MICROSOFT, ML, Graph, NoOnnxForm

__all__ = ["MICROSOFT", "ML", "Graph", "NoOnnxForm"]
