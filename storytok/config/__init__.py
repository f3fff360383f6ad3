"""Typed settings: one group a stage, and `Config`, which holds them all."""

from dataclasses import dataclass

from storytok.config.building import BuildOptions, RunOptions
from storytok.config.cleaning import CleanOptions
from storytok.config.options import Options
from storytok.config.reading import ReadOptions
from storytok.config.tagging import TagOptions
from storytok.config.training import TrainOptions

__all__ = [
    "BuildOptions",
    "CleanOptions",
    "Config",
    "Options",
    "ReadOptions",
    "RunOptions",
    "TagOptions",
    "TrainOptions",
]


@dataclass(frozen=True, kw_only=True)
class Config(RunOptions, BuildOptions, TrainOptions, TagOptions, ReadOptions):
    """Every setting. `Config.load("recipe.yaml", val=0.05)` reads a file and overrides keys."""
