"""A typed client for a Foldwise service."""

from foldwise.client.client import Client
from foldwise.client.errors import JobFailed, ServiceError, Unreachable

__all__ = ["Client", "JobFailed", "ServiceError", "Unreachable"]
