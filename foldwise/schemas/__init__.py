"""What is sent, stored or documented. These modules import pydantic, and nothing of the engine."""
