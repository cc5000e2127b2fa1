"""`select` as scikit-learn estimators."""
