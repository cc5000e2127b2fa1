"""Model selection in the caller's own process, with no service."""
