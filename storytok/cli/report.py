"""`storytok report`"""

import click

from storytok.cli.flags import dataset_argument
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted, write_whole
from storytok.text.escaping import printable


@click.command()
@dataset_argument
@click.option("-o", "--out", metavar="FILE", default="report.html", help="Default: report.html.")
@click.option("--split", default="train", help="Where to draw samples from. Default: train.")
def report(dataset: str, out: str, split: str) -> None:
    """Write one HTML page that shows what a dataset holds. It works offline."""
    from storytok.report.page import render
    from storytok.shards import Shards

    path = as_path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise StorytokError(
            f"The report is one page: name a file that ends in .html, not {redacted(out)}."
        )
    page = render(Shards(dataset, split))
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, page.encode())
    print(printable(redacted(out)))
