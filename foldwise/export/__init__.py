"""A model in files that run where Foldwise is not installed, and the card that describes it."""

from foldwise.export.card import model_card
from foldwise.export.export import EXPORT_REVISION, export_model
from foldwise.schemas.model_card import MODEL_FORMATS, ModelCard, ModelFormat

__all__ = ["EXPORT_REVISION", "MODEL_FORMATS", "ModelCard", "ModelFormat", "export_model", "model_card"]
