"""`storytok verify`"""

from typing import Annotated

import msgspec
import typer

from storytok.cli.common import AsJson, print_json, printable
from storytok.errors import StorytokError
from storytok.paths import redacted


def verify(
    dataset: Annotated[str, typer.Argument(help="A dataset folder or URL.")],
    as_json: AsJson = False,
) -> None:
    """Check every file of a dataset, and name those that are damaged."""
    from storytok.shards import verifying

    verdict, where = verifying.verify(dataset), redacted(dataset).rstrip("/")
    if as_json:
        print_json({"sound": not verdict.faults, **msgspec.structs.asdict(verdict)})
    if verdict.faults:
        lines = [f"  {where}/{name} {fault}" for name, fault in verdict.faults.items()]
        advice = "Restore these from a copy, or build again with --overwrite."
        raise StorytokError("\n".join([f"{where} is damaged:", *lines, advice]))
    if not as_json:
        counts = f"{verdict.stories:,} stories and {verdict.tokens:,} tokens"
        print(printable(f"{where} is sound: {counts} in {verdict.files:,} files."))
