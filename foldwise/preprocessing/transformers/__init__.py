"""The transformers that turn typed columns into a learner's terms, in numpy and as ONNX nodes.

An exported model carries this folder's source. So it imports only numpy, pandas, SciPy, scikit-learn and, by relative
imports, itself. Sentence embeddings import onnxruntime once they run.
"""

from .base import Columns, Retained, Term, Transformer
from .compose import Chain, Features, share
from .matrix import Dense, Matrix
from .target import TargetScale

__all__ = [
    "Chain",
    "Columns",
    "Dense",
    "Features",
    "Matrix",
    "Retained",
    "TargetScale",
    "Term",
    "Transformer",
    "share",
]
