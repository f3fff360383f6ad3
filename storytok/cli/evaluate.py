"""`storytok evaluate`: score a tagger against corrected stories."""

import click

from storytok.cli.flags import Command, inputs_argument, json_option, with_settings
from storytok.cli.printing import print_json, print_table
from storytok.cli.slow_tagging import tag_slowly
from storytok.config import Config, ReadOptions, TagOptions
from storytok.errors import StorytokError
from storytok.text.escaping import printable


@click.command(cls=Command)
@inputs_argument
@json_option
@with_settings(TagOptions, ReadOptions)
def evaluate(inputs: list[str], as_json: bool, config: Config) -> None:
    """Tag corrected stories anew, and print the precision and recall of each kind."""
    from storytok.sources import read
    from storytok.tagging import Tagger
    from storytok.tagging.evaluation import kinds_to_score, score_kind

    # An untagged chapter is still read, since the others are tagged by their work.
    corrected = [story for story in read(inputs, config) if story.tags or story.part is not None]
    offered = list(Tagger(config).values())
    kinds = kinds_to_score(corrected, offered)
    if not kinds:
        raise StorytokError(
            "These stories carry no tags that the tagger could be scored on. Write some with "
            "`storytok tag --markup`, correct them, and give that file."
        )
    tagger = Tagger(TagOptions.load(config, tag=kinds))
    tagged = tag_slowly(tagger, [story.replace(tags=(), brief={}) for story in corrected])
    results = {kind: score_kind(kind, corrected, tagged) for kind in kinds}

    if as_json:
        by_kind = {
            kind: {
                "unit": result.unit,
                "scores": {value: score._asdict() for value, score in result.scores.items()},
                "baseline": result.baseline._asdict(),
            }
            for kind, result in results.items()
        }
        print_json({"stories": len(corrected), "kinds": by_kind, "failures": tagger.failures})
        return
    for kind, result in results.items():
        rows = [*result.scores.items(), ("always the commonest", result.baseline)]
        header = [
            f"{printable(kind)} ({result.unit})",
            "precision",
            "recall",
            "F1",
            "true",
            "given",
        ]
        print_table(header, [(value, *score) for value, score in rows])
        print()
    for what, count in tagger.failures.items():
        print(f"No usable answer for {count:,} {what}.")
    print(f"Scored on {len(corrected):,} stories.")
