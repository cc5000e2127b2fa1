"""Squared error: ridge, the lasso and leave-one-out, from normal equations that the folds share."""
