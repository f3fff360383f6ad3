"""`storytok report`"""

from typing import Annotated

import typer

from storytok.cli.common import Dataset
from storytok.errors import StorytokError
from storytok.paths import as_path, redacted, write_whole
from storytok.text.escaping import printable


def report(
    dataset: Dataset,
    out: Annotated[str, typer.Option("-o", "--out", help="The page to write.")] = "report.html",
    split: Annotated[str, typer.Option(help="Where to draw samples from.")] = "train",
) -> None:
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
