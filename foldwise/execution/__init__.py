"""Fits packed into units, running a unit, and reading what units have stored."""
