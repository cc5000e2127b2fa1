"""The job spec, and its blocks expanded into candidates."""

from foldwise.spec.blocks import expand
from foldwise.spec.job import Spec
from foldwise.spec.schemes import Holdout, LeaveOneOut, MonteCarlo, Predefined, Scheme, TimeSeries, VFold

__all__ = [
    "Holdout",
    "LeaveOneOut",
    "MonteCarlo",
    "Predefined",
    "Scheme",
    "Spec",
    "TimeSeries",
    "VFold",
    "expand",
]
