"""`storytok build`"""

from typing import Annotated

import typer

from storytok.cli.common import AsJson, Inputs, print_json, with_settings
from storytok.config import BuildOptions, Config, ReadOptions, RunOptions, TagOptions, TrainOptions


@with_settings(BuildOptions, TagOptions, TrainOptions, ReadOptions, RunOptions)
def build(
    inputs: Inputs,
    out: Annotated[str, typer.Option("-o", "--out", help="The dataset folder to write.")],
    as_json: AsJson = False,
    *,
    config: Config,
) -> None:
    """Turn stories into a dataset: learn a tokenizer, tag, encode and write shards."""
    from storytok import pipeline
    from storytok.cli.summary import figures, print_summary

    manifest = pipeline.build(inputs, out, config)
    if as_json:
        print_json(figures(manifest))
    else:
        print_summary(manifest, out)
