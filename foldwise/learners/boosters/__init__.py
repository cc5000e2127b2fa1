"""The gradient boosting libraries. Each is imported only when one of its candidates is fitted."""
