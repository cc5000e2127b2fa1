"""The final model as a value of its own: it needs no job, plan or training table."""

from foldwise.model.model import Model
from foldwise.model.requirements import ChangedLibraries

__all__ = ["ChangedLibraries", "Model"]
