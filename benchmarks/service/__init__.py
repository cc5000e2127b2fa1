"""A running service under load and faults. Each module is a command of its own."""
