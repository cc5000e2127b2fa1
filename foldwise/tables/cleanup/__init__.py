"""Which cells are the table: its header, its names, and the rows that are data."""
