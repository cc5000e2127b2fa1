"""A model in files that run where Foldwise is not installed, and the card that describes it."""

from typing import Any

from foldwise.export import card, export
from foldwise.export.best_alone import best_alone
from foldwise.export.export import EXPORT_REVISION
from foldwise.schemas.model_card import MODEL_FORMATS, ModelCard, ModelFormat

__all__ = ["EXPORT_REVISION", "MODEL_FORMATS", "ModelCard", "ModelFormat", "best_alone", "export_model", "model_card"]


def model_card(model: Any, *old: Any) -> ModelCard:
    return card.model_card(model, *old) if old else card.model_card(*model.job, model.old)


def export_model(model: Any, *rest: Any) -> None:
    if hasattr(model, "job"):
        export.export_model(model.job[0], model.old, *rest[:2])
    else:
        export.export_model(model, *rest)
