"""`storytok inspect`"""

from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from storytok.cli.flags import dataset_argument, json_option
from storytok.cli.printing import console, print_json
from storytok.errors import StorytokError
from storytok.text.escaping import printable

if TYPE_CHECKING:
    from storytok.shards import Shards


@click.command()
@dataset_argument
@click.option("--story", metavar="ID", help="Show a story, by its id or number.")
@click.option("--batch", type=click.IntRange(min=0), help="Show a batch, by its number.")
@click.option("--split", default="train", help="Where to find the story or batch. Default: train.")
@click.option("--batch-size", default=2, help="Rows in that batch. Default: 2.")
@click.option("--seq-len", default=256, help="Tokens in a row. Default: 256.")
@click.option("--packing", default="stories", help="stories (the default), stream or padded.")
@json_option
def inspect(
    dataset: str, story: str | None, batch: int | None, split: str, as_json: bool, **rows: Any
) -> None:
    """Show a dataset's summary, one story with its controls, or a packed batch."""
    from storytok.cli.summary import figures, print_summary
    from storytok.shards import Shards

    if story is not None and batch is not None:
        raise StorytokError("Pass either --story or --batch.")
    if batch is not None:
        return _show_batch(dataset, split, batch, rows, as_json)
    shards = Shards(dataset, split)
    if story is not None:
        _show_story(*_find(shards, story), as_json)
    elif as_json:
        print_json(figures(shards.manifest))
    else:
        print_summary(shards.manifest, dataset)


def _find(shards: "Shards", story: str) -> tuple["Shards", int]:
    """An id is looked for in every split, and wins over a number that is spelled the same."""
    from storytok.shards import Shards

    others = [split for split in shards.manifest.splits if split != shards.split]
    for split in [shards, *(Shards(shards.files.given, other) for other in others)]:
        for shard, first in enumerate(split.first_story[:-1].tolist()):
            if story in (ids := split.names(shard).id):
                return split, first + ids.index(story)
    if not (story.isdecimal() and int(story) < len(shards)):
        raise StorytokError(
            f"No story has the id {story!r}. The {shards.split} split has {len(shards):,} "
            "stories, numbered from 0."
        )
    return shards, int(story)


def _show_story(shards: "Shards", number: int, as_json: bool) -> None:
    from storytok.report.terminal import story_text

    ids, origin = shards[number], shards.origin(number)
    if as_json:
        story = shards.tokenizer.decode_story(ids)
        tags = [{"kind": tag.kind, "value": tag.value, "start": tag.start} for tag in story.tags]
        place = {"split": shards.split, "number": number, "origin": origin}
        return print_json(
            place | {"brief": story.brief, "text": story.text, "tags": tags, "ids": ids.tolist()}
        )
    known = {"id": origin.id, "lang": origin.lang, "work": origin.work, "part": origin.part}
    facts = ", ".join(f"{name} {value}" for name, value in known.items() if value is not None)
    heading = f"{shards.split} story {number}: {len(ids):,} tokens, {facts}"
    console().print(
        printable(f"{heading}\nfrom {origin.source}, line {origin.line}\n"),
        style="dim",
        soft_wrap=True,
    )
    console().print(story_text(ids, shards.tokenizer), soft_wrap=True)


def _show_batch(dataset: str, split: str, number: int, rows: dict[str, Any], as_json: bool) -> None:
    from storytok.loading import StoryLoader
    from storytok.report.terminal import MASKED, batch_text

    loader = StoryLoader(dataset, split, control_dropout=0, brief_dropout=0, **rows)
    if number >= len(loader):
        raise StorytokError(f"There is no batch {number}: an epoch has {len(loader):,}, from 0.")
    batch = next(islice(loader, number, None))
    if as_json:
        return print_json(
            {key: ids.tolist() for key, ids in batch.items() if hasattr(ids, "tolist")}
        )
    shape = " × ".join(map(str, batch["input_ids"].shape))
    heading = f"{split} batch {number} of {len(loader):,}: {shape}, {batch.num_targets:,} targets"
    console().print(f"{heading}; {MASKED[0]}masked{MASKED[1]} tokens are not", style="dim")
    console().print(batch_text(batch, loader.tokenizer), soft_wrap=True, end="")
