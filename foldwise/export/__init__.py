"""g in files that run where Foldwise is not installed, and the card that describes it."""

from foldwise.export.card import ModelCard, model_card
from foldwise.export.formats import MODEL_FORMATS, ModelFormat
from foldwise.export.verified import export_model

__all__ = ["MODEL_FORMATS", "ModelCard", "ModelFormat", "export_model", "model_card"]
