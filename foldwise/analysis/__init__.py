"""All that is computed from out-of-fold predictions."""
