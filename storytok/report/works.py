"""The largest works of a dataset, with their casts."""

from dataclasses import dataclass, field

from storytok.kinds import CAST
from storytok.shards import Shards

MOST_WORKS = 40
_CAST_CHAPTERS = 30  # in which the cast is looked for
_BRIEF_TOKENS = 1024


@dataclass
class WorkRow:
    name: str
    stories: int = 0
    tokens: int = 0
    splits: list[str] = field(default_factory=list)
    cast: dict[str, str] = field(default_factory=dict)  # empty for a collection of tales
    chapters: list[tuple[Shards, int]] = field(default_factory=list)


def largest_works(splits: list[Shards]) -> tuple[list[WorkRow], int]:
    """Also returns how many works there are."""
    works: dict[str, WorkRow] = {}
    for shards in splits:
        for shard, first in enumerate(shards.first_story[:-1].tolist()):
            names, lengths = shards.names(shard), shards.shard_index(shard)["length"].tolist()
            rows = zip(names.work, names.part, lengths, strict=True)
            for number, (name, part, length) in enumerate(rows, first):
                if name is not None:
                    work = works.get(name) or works.setdefault(name, WorkRow(name))
                    work.stories, work.tokens = work.stories + 1, work.tokens + length
                    work.splits += [shards.split] * (shards.split not in work.splits)
                    if work.stories == 1 or (part is not None and work.stories <= _CAST_CHAPTERS):
                        work.chapters.append((shards, number))
    largest = sorted(works.values(), key=lambda work: -work.tokens)[:MOST_WORKS]
    for work in largest:
        if len(work.chapters) == min(work.stories, _CAST_CHAPTERS):
            for shards, number in work.chapters:
                story = shards.tokenizer.decode_story(shards[number][:_BRIEF_TOKENS])
                work.cast = story.brief.get(CAST, {}) | work.cast
            order = list(splits[0].tokenizer.controls.get("character", ()))
            work.cast = {control: work.cast[control] for control in order if control in work.cast}
    return largest, len(works)
