"""From cells to numbers, dates, categories and text."""
