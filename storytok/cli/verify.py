"""`storytok verify`"""

import click
import msgspec

from storytok.cli.flags import (
    dataset_argument,
    json_option,
)
from storytok.cli.printing import print_json
from storytok.errors import StorytokError
from storytok.paths import redacted
from storytok.text.escaping import printable


@click.command()
@dataset_argument
@json_option
def verify(dataset: str, as_json: bool) -> None:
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
