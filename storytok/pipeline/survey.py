"""A first pass over the input, for the controls that it names and text to learn a tokenizer on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import msgspec
import xxhash

from storytok.config import Config, ReadOptions
from storytok.pipeline.accounts import Account, Accounts
from storytok.pipeline.tasks import Task, Tasks, chunks_of, reading_digest
from storytok.pipeline.work import Work, digest
from storytok.sources import read_chunk
from storytok.story import Story, control_name

# The trainer draws its own sample, balanced by language, from up to this many times its size.
_OVERSAMPLING = 16

Value = tuple[str, str]  # with its kind in front


class _Findings(msgspec.Struct):
    account: Account
    values: list[Value]
    sample: str  # its name in the work folder


@dataclass(frozen=True)
class Survey:
    work: Work
    values: list[Value]  # in order of appearance
    samples: list[str]

    def sample(self) -> Iterator[Story]:
        for name in self.samples:
            yield from self.work.read(name, list[Story])


def values_named_by(story: Story) -> Iterator[Value]:
    for tag in story.tags:
        yield tag.kind, tag.value
    for member in story.cast:
        if control := member.get("control"):
            yield "character", control_name(control)


def survey(tasks: Tasks, config: Config, work: Work, *, with_sample: bool) -> Survey:
    share = 0.0
    if with_sample:
        size = sum(task.size for task in tasks)
        share = min(1.0, _OVERSAMPLING * config.sample_bytes / max(1, size))
    accounts, values, samples = Accounts(config), dict[Value, None](), []
    for task, found in tasks.run(
        "Reading", partial(_look, ReadOptions.load(config), config.seed, work, share)
    ):
        accounts.add(task, found.account)
        values |= dict.fromkeys(found.values)
        samples.append(found.sample)
    accounts.check_has_stories()
    return Survey(work, list(values), samples)


def _look(options: ReadOptions, seed: int, work: Work, share: float, task: Task) -> _Findings:
    key = digest(task.key, reading_digest(options), share, seed)

    def look() -> _Findings:
        account, stories = Account(), []
        for chunk in chunks_of(task, work):
            reading = read_chunk(chunk, options)
            account.add(chunk.source, reading)
            stories += reading.stories
        values = dict.fromkeys(value for story in stories for value in values_named_by(story))
        sample = [
            Story(story.text, lang=story.lang)
            for story in (stories if share else ())
            if share == 1 or xxhash.xxh3_64_intdigest(story.text.encode(), seed) < share * 2**64
        ]
        work.write(f"{key}.sample", sample)
        return _Findings(account, list(values), f"{key}.sample")

    return work.once(f"{key}.survey", _Findings, look, beside=f"{key}.sample")
