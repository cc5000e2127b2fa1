"""g in files that run where Foldwise is not installed, and the card that describes it."""

from foldwise.export.card import ModelCard, model_card
from foldwise.export.export import export_model
from foldwise.export.formats import MODEL_FORMATS, ModelFormat

__all__ = ["MODEL_FORMATS", "ModelCard", "ModelFormat", "export_model", "model_card"]
