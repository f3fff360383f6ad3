"""The tagging stage, which follows the dropping of duplicates.

Most stories are tagged by the worker that then encodes their partition. Two sorts are tagged ahead,
in jobs whose results that worker picks up: the chapters of a work that lies in several partitions,
since a tagger must see them together, and every story when an annotator is slow, since one process
must own its model or server.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

import msgspec
import numpy as np
from numpy.typing import NDArray

from storytok.config import TagOptions
from storytok.pipeline.partitions import Partition, Run, is_chapter
from storytok.pipeline.progress import tracked
from storytok.pipeline.shuffle import Block, Bucket, Rows, Shuffle, first_with_same, table
from storytok.pipeline.store import Add, Span, Store, digest
from storytok.shards.manifest import Ledger
from storytok.story import Story

if TYPE_CHECKING:
    from storytok.tagging import Tagger

_JOB_CHARACTERS = 1_000_000
_SLOW_JOB_CHARACTERS = 50_000  # the progress bar moves by jobs
_MEMBER = np.dtype(
    [
        ("key", "<u8"),  # equal for stories that are to be tagged together
        ("story", "<i8"),
        ("partition", "<i8"),  # its first story
        ("run", "<i8", (2,)),
        ("characters", "<i8"),
    ]
)
# A partition's first story, one of its runs, and the positions of stories in the partition.
_Job = list[tuple[int, Span, list[int]]]
_Tagged = list[tuple[int, Story]]  # a position in a partition, and that story without its text
_JobResult = tuple[list[tuple[int, Span]], dict[str, int]]  # `_Tagged` by partition, and failures


class Pending(msgspec.Struct):
    """A partition that is ready for its last step."""

    partition: Partition
    kept: bytes  # a bit a story
    tagged: list[Span]  # `_Tagged`

    @property
    def key(self) -> str:
        return digest(self.partition.rows.file, self.kept, self.tagged)

    def mask(self) -> NDArray[np.bool_]:
        bits = np.frombuffer(self.kept, np.uint8)
        return np.unpackbits(bits, count=self.partition.count).view(bool)

    def stories(self, store: Store, tagger: "Tagger | None") -> list[Story]:
        """Return the kept stories with their tags. `tagger` is for those not tagged ahead."""
        stories, kept = self.partition.read_stories(store), np.flatnonzero(self.mask()).tolist()
        done = {at: story for frame in store.read_all(self.tagged, _Tagged) for at, story in frame}
        for at, story in done.items():
            stories[at] = story.replace(text=stories[at].text)
        if tagger and (rest := [at for at in kept if at not in done]):
            for at, story in zip(rest, tagger.tag_all([stories[at] for at in rest]), strict=True):
                stories[at] = story
        return [stories[at] for at in kept]


def is_slow(tagger: "Tagger") -> bool:
    return bool(tagger.needs != tagger.needs.CORES)


def tagger_digest(tagger: "Tagger | None", options: TagOptions) -> str:
    """A teacher function's code may have changed under its name, so it matches no other run."""
    functions = [object() for teacher in options.teachers if teacher.function]
    return digest(tagger.fingerprint, functions) if tagger else ""


def warm_up(tagger: "Tagger | None", lang: str) -> None:
    """Load compiled code and models once, before workers are forked, rather than in each."""
    if tagger and not is_slow(tagger):
        tagger.tag_all([Story("“Who is there?” asked Ann.\n\nNobody was.", lang=lang)])


def tag_ahead(
    shuffle: Shuffle, tagger: "Tagger | None", fingerprint: str, ledger: Ledger
) -> Iterator[Pending]:
    """Tag what must be tagged ahead, and return the new partitions for their last step."""
    tagged = defaultdict(list)
    for done, failures in _run_jobs(shuffle, tagger, fingerprint) if tagger else ():
        ledger.add(Ledger(unanswered=failures))
        for first_story, span in done:
            tagged[first_story].append(span)
    return (
        Pending(partition, np.packbits(kept).tobytes(), tagged[partition.first_story])
        for block in shuffle.blocks
        for partition, kept in block.by_partition(block.kept(shuffle.store))
        if partition.text
    )


def _run_jobs(shuffle: Shuffle, tagger: "Tagger", fingerprint: str) -> Iterator[_JobResult]:
    store, executor, slow = shuffle.store, shuffle.executor, is_slow(tagger)
    partitions = (partition for block in shuffle.blocks for partition in block.partitions)
    files = {one.first_story: one.rows.file for one in partitions if one.count}
    buckets = shuffle.by_hash("works", partial(_members, store, slow))
    planned = executor.map(partial(_plan, store, files, slow), enumerate(buckets))
    jobs = [job for some in planned for job in some]
    sizes, spans = [size for size, _ in jobs], [span for _, span in jobs]
    tag, total = partial(_tag_job, store, tagger, fingerprint), sum(sizes)
    if slow:
        _report_cost(store, tagger, spans)
        results = executor.map_in_one_process(tag, spans, gpu=tagger.needs == tagger.needs.GPU)
    else:
        results = executor.map(tag, spans)
    return tracked("Tagging", zip(sizes, results, strict=True), lambda: total)


def _members(store: Store, slow: bool, block: Block) -> Rows:
    rows, stories = block.rows(store), block.stories()
    counts = [partition.count for partition in block.partitions]
    partitions = np.repeat([partition.first_story for partition in block.partitions], counts)
    chapters = is_chapter(rows)
    # Other stories stay with their run, under the hash of its first.
    opens = (np.diff(rows["run"][:, 0], prepend=-1) != 0) | (stories == partitions)
    run_keys = rows["text_hash"][:, 0][opens][np.cumsum(opens) - 1]
    members = table(
        _MEMBER,
        key=np.where(chapters, rows["work_hash"], run_keys),
        story=stories,
        partition=partitions,
        run=rows["run"],
        characters=rows["characters"],
    )
    has_text = rows["run"][:, 1] > 0
    return np.asarray(members[block.kept(store) & has_text & (chapters | slow)])


def _plan(
    store: Store, files: dict[int, str], slow: bool, numbered: tuple[int, Bucket]
) -> list[tuple[int, Span]]:
    """Gather a bucket's works into jobs, and return the size of each and where it is stored."""
    number, bucket = numbered
    rows = store.array(bucket, _MEMBER)
    if not slow:
        is_elsewhere = rows["partition"] != rows["partition"][first_with_same(rows["key"])]
        rows = rows[np.isin(rows["key"], rows["key"][is_elsewhere])]
    if not len(rows):
        return []
    leaders = first_with_same(rows["key"])
    sizes = np.bincount(leaders, rows["characters"], len(rows))
    job_characters = _SLOW_JOB_CHARACTERS if slow else _JOB_CHARACTERS
    jobs = (np.cumsum(sizes) - sizes)[leaders] // job_characters
    order = np.argsort(jobs, kind="stable")
    with store.writing(f"jobs-{number}") as add:
        return [
            (int(job["characters"].sum()), add(_as_job(job, files)))
            for job in np.split(rows[order], np.unique(jobs[order], return_index=True)[1][1:])
        ]


def _as_job(rows: Rows, files: dict[int, str]) -> _Job:
    members = zip(*(rows[name].tolist() for name in ("partition", "run", "story")), strict=True)
    return [
        (partition, Span(files[partition], *run), [story - partition for _, _, story in of_run])
        for (partition, run), of_run in groupby(members, itemgetter(0, 1))
    ]


def _stories(store: Store, job: _Job) -> list[Story]:
    runs = store.read_all([span for _, span, _ in job], Run)
    return [
        run.stories[at - run.first]
        for (_, _, positions), run in zip(job, runs, strict=True)
        for at in positions
    ]


def _report_cost(store: Store, tagger: "Tagger", jobs: list[Span]) -> None:
    cost = Counter[str]()
    for span in jobs:
        cost.update(tagger.estimate(_stories(store, store.read(span, _Job))))
    if cost["requests"]:
        logging.getLogger("storytok").warning(
            f"Tagging takes about {cost['requests']:,} requests and {cost['tokens']:,} tokens, "
            "less any that were answered before. A stopped run keeps its answers."
        )


def _tag_job(store: Store, tagger: "Tagger", fingerprint: str, span: Span) -> _JobResult:
    job, failed_before = store.read(span, _Job), tagger.failures.copy()

    def tag() -> list[tuple[int, _Tagged]]:
        tagged = iter(tagger.tag_all(_stories(store, job)))
        by_partition: dict[int, _Tagged] = defaultdict(list)
        for partition, _, positions in job:
            by_partition[partition] += [(at, next(tagged).replace(text="")) for at in positions]
        return list(by_partition.items())

    def write(add: Add) -> list[tuple[int, Span]]:
        return [(partition, add(stories)) for partition, stories in answers or tag()]

    # A slow annotator keeps its own answers, and is asked again for those that it failed to give.
    answers = tag() if is_slow(tagger) else None
    spans = store.once(f"{digest(job, fingerprint, answers)}.tags", list[tuple[int, Span]], write)
    return spans, dict(tagger.failures - failed_before)
