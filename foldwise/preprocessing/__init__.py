"""The steps between a table's columns and the terms that a learner sees."""
