"""The version of storytok."""

__version__ = "0.2.0"
