"""Which cells are the table: its header, its names, and the rows that are data.

These rules are frozen. Answer a new oddity with a notice and an option.
"""
