"""g, the final model: fitting it, predicting with it and testing it."""
