"""`storytok finetune`"""

import shlex
import sys
import time
from typing import Any

import click

from storytok.cli.flags import dataset_argument
from storytok.text.escaping import printable

_REPORT_EVERY = 25  # steps


@click.command()
@click.argument("model", help="A causal model's name on the Hugging Face Hub, or its folder.")
@dataset_argument
@click.option("-o", "--out", metavar="FOLDER", required=True, help="A new or empty folder.")
@click.option("--steps", type=int, help="Default: 1000.")
@click.option("--batch-size", type=int, help="Rows in a step. Default: 2.")
@click.option("--seq-len", type=int, help="Tokens in a row. Default: 512.")
@click.option("--learning-rate", type=float, help="Default: by the model's size.")
@click.option(
    "--lora",
    type=int,
    metavar="[RANK]",
    is_flag=False,
    flag_value=16,
    help="Train adapters, of rank 16 by default, in place of the whole model.",
)
@click.option("--chat", is_flag=True, help="Lay stories out in the model's own chat template.")
@click.option("--balance", metavar="KIND", help="Draw this kind's rare values more often.")
@click.option("--seed", type=int, help="Default: 0.")
def finetune(model: str, dataset: str, out: str, **options: Any) -> None:
    """Teach a pretrained model a dataset's stories, controls and briefs."""
    from storytok import finetuning

    losses, start = [], time.monotonic()

    def report(step: int, loss: float) -> None:
        losses.append(loss)
        if step == 1 or step % _REPORT_EVERY == 0:
            mean, minutes = sum(losses) / len(losses), (time.monotonic() - start) / 60
            print(f"step {step}  loss {mean:.3f}  {minutes:.1f} min", file=sys.stderr, flush=True)
            losses.clear()

    given = {name: value for name, value in options.items() if value is not None}
    steps = len(finetuning.finetune(model, dataset, out, on_step=report, **given))
    command = shlex.join(["storytok", "write", out])
    print(printable(f"Trained for {steps:,} steps. For a story: {command}"))
