"""`storytok probe`"""

import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from storytok.cli.flags import dataset_argument
from storytok.cli.printing import print_json, print_table
from storytok.text.escaping import printable

if TYPE_CHECKING:
    from storytok.finetuning.probing.figures import Figure


@click.command()
@click.argument("model", help="A model's folder, or its name on the Hub.")
@dataset_argument
@click.option("--samples", type=int, help="For each figure. Default: 200.")
@click.option("--guidance", type=float, help="Tried beside plain sampling. Default: 2.")
@click.option("--judge", metavar="MODEL", help="A sentiment classifier. English has a default.")
@click.option("--untagged", metavar="MODEL", help="The same model trained without tags.")
@click.option("--seed", type=int, help="Default: 0.")
@click.option("--show", type=click.IntRange(0), default=0, help="Print so many samples a figure.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures and all samples as JSON.")
def probe(model: str, dataset: str, show: int, as_json: bool, **options: Any) -> None:
    """Measure whether a model obeys each kind of control and each field of a brief."""
    from storytok import finetuning

    start = time.monotonic()

    def report(figure: "Figure") -> None:
        minutes = (time.monotonic() - start) / 60
        print(printable(f"measured {_label(figure)}  {minutes:.1f} min"), file=sys.stderr)

    given = {name: value for name, value in options.items() if value is not None}
    figures = finetuning.probe(model, dataset, on_figure=report, **given)
    if as_json:
        print_json({"figures": figures})
        return
    for figure in figures:
        for sample in figure.samples[:show]:
            heading = f"{figure.name}: {sample.ordered}, guidance {figure.guidance:g}"
            print(printable(f"--- {heading}, score {sample.score:.2f}\n{sample.text.strip()}\n"))
    print_figures(figures)


def print_figures(figures: Sequence["Figure"]) -> None:
    order = list(dict.fromkeys(figure.name for figure in figures))
    sampled = sorted(
        (figure for figure in figures if figure.guidance), key=lambda one: order.index(one.name)
    )
    held_out = [figure for figure in figures if not figure.guidance]
    if sampled:
        header = ["Samples", "guidance", "figure (95% interval)", "chance", "count"]
        print_table(header, ([_label(f), f"{f.guidance:g}", *_cells(f, ".2f")] for f in sampled))
    if held_out:
        print(end="\n" if sampled else "")
        header = ["Held-out stories", "figure (95% interval)", "chance", "count"]
        print_table(header, ([_label(figure), *_cells(figure, "+.4f")] for figure in held_out))
    if not figures:
        print("The dataset's stories have no controls or briefs that differ.")


def _label(figure: "Figure") -> str:
    return f"{figure.name}: {figure.measure}"


def _cells(figure: "Figure", spec: str) -> list[object]:
    return [format(figure.estimate, spec), figure.chance, figure.count]
