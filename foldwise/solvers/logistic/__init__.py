"""Logistic regression for a whole path of penalties, by quasi-Newton steps from a warm start."""
