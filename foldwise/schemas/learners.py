"""Moved."""

from foldwise.schemas.workbench import LearnerInfo, ParameterInfo

__all__ = ["LearnerInfo", "ParameterInfo"]
