"""Tagging a sample in this process, with its cost said first and its progress shown."""

import sys
from typing import TYPE_CHECKING

from storytok.story import Story, in_batches

if TYPE_CHECKING:
    from storytok.tagging import Tagger

_STEP_CHARACTERS = 100_000


def tag_slowly(tagger: "Tagger", stories: list[Story]) -> list[Story]:
    """Like `tagger.tag_all`."""
    from rich.console import Console
    from rich.progress import track

    if cost := tagger.estimate(stories):
        print(
            f"Up to {cost['requests']:,} requests, of about {cost['tokens']:,} tokens in all.",
            file=sys.stderr,
        )
    works: dict[object, list[int]] = {}
    for number, story in enumerate(stories):
        works.setdefault(number if story.part is None else story.work, []).append(number)
    batches = in_batches(
        works.values(), _STEP_CHARACTERS, size=lambda work: sum(len(stories[n].text) for n in work)
    )
    steps = [[number for work in batch for number in work] for batch in batches]

    tagged, console = list(stories), Console(stderr=True)
    for step in track(steps, "Tagging", console=console, disable=not console.is_terminal):
        for number, story in zip(step, tagger.tag_all([stories[n] for n in step]), strict=True):
            tagged[number] = story
    return tagged
