"""What callers pass: Python arguments, names of columns, and the errors in their fields."""
