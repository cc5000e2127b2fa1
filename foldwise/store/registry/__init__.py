"""Named models: their immutable versions, the aliases that name those, and retraining."""
