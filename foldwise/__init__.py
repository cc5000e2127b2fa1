"""Foldwise: model selection with exact validation and an honest error estimate."""
