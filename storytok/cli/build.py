"""`storytok build`"""

import signal
import sys

import click

from storytok.cli.flags import Command, inputs_argument, json_option, with_settings
from storytok.cli.printing import print_json
from storytok.config import BuildOptions, Config, ReadOptions, RunOptions, TagOptions, TrainOptions


@click.command(cls=Command)
@inputs_argument
@click.option("-o", "--out", metavar="FOLDER", required=True, help="The dataset folder to write.")
@json_option
@with_settings(BuildOptions, TagOptions, TrainOptions, ReadOptions, RunOptions)
def build(inputs: list[str], out: str, as_json: bool, config: Config) -> None:
    """Turn stories into a dataset: learn a tokenizer, tag, encode and write shards."""
    from storytok import pipeline
    from storytok.cli.summary import figures, print_summary

    try:
        manifest = pipeline.build(inputs, out, config)
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from the finished work.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    if as_json:
        print_json(figures(manifest))
    else:
        print_summary(manifest, out)
