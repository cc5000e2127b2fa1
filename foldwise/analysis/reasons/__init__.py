"""Why g predicts what it does. Only its predictions are used, so this serves every learner, step and ensemble."""
