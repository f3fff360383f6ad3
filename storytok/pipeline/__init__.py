"""The one place that joins the stages."""

from storytok.pipeline.building import build

__all__ = ["build"]
