"""Ids to disk and back."""

from storytok.shards.reader import Shards

__all__ = ["Shards"]
