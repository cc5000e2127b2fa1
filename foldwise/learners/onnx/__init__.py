"""The arithmetic that the learners' ONNX parts share.

The usual converters compute in single precision, so rows near a tree's threshold take the other branch. These parts
compute in the learner's own precision.
"""

from foldwise.learners.onnx.answers import Answers, Matrix, of_means, of_scores

__all__ = ["Answers", "Matrix", "of_means", "of_scores"]
