"""The language-model tier: a chat model reads a work, a window at a time."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec

from storytok.cast import as_cast
from storytok.config import TagOptions
from storytok.kinds import BRIEF_KINDS, CAST, INLINE_KINDS
from storytok.story import Story
from storytok.tagging.annotator import Annotations, Annotator, Batch, Needs, fingerprint_of, joined
from storytok.tagging.answers import remembered
from storytok.tagging.characters import Characters
from storytok.tagging.fast import FastTier
from storytok.tagging.llm.questions import MOST_IN_CAST, TASK, Answer, read_answer, request_for
from storytok.tagging.llm.tags import FALLBACK, SOURCE, Judged, annotations_of, stand_in
from storytok.tagging.llm.windows import Window, windows_of
from storytok.tagging.server import Request, Server, rough_tokens

FAILED = "windows of text, which the fast tier tagged instead"
_TOKENS_BESIDE_ENTRIES = 250  # of an answer: the cast, a title and a summary


class LanguageModel(Annotator):
    needs = Needs.SERVER
    takes_any_length = True
    fields = (CAST, "title", "summary")

    def __init__(self, server: Server, window_tokens: int, characters: Characters) -> None:
        self._server, self._window_tokens, self._characters = server, window_tokens, characters
        self._fast_tier = FastTier(), characters

    @classmethod
    def chosen_by(cls, options: TagOptions) -> Sequence[Annotator]:
        if options.tagging != "llm":
            return []
        server = Server(options.llm_url or "", options.llm_model or "", options.llm_key_env)
        return [cls(server, options.llm_window, Characters(options.cast))]

    @property
    def values(self) -> Mapping[str, Sequence[str]]:
        kinds = {**INLINE_KINDS, "mood": BRIEF_KINDS["mood"], "ending": BRIEF_KINDS["ending"]}
        return {kind: list(values) for kind, values in kinds.items()} | {**self._characters.values}

    @cached_property
    def fingerprint(self) -> str:
        fast = [annotator.fingerprint for annotator in self._fast_tier]
        return fingerprint_of(self._server.url, self._server.model, self._window_tokens, TASK, fast)

    def estimate(self, batch: Batch, wanted: Collection[str]) -> Mapping[str, int]:
        requests = tokens = 0
        for reader in self._readers(batch):
            for window in reader.windows:
                requests += 1
                tokens += rough_tokens(TASK + reader.numbered(window))
                tokens += 2 * window.answer_tokens + _TOKENS_BESIDE_ENTRIES
        return {"requests": requests, "tokens": tokens}

    def annotate(self, batch: Batch, wanted: Collection[str]) -> Annotations:
        readers = self._readers(batch)
        # A window needs the answers before it, so it is works that are read side by side.
        while busy := [reader for reader in readers if len(reader.answers) < len(reader.windows)]:
            for reader, answer in zip(busy, self._ask(busy), strict=True):
                reader.add(answer)
        return joined([self._finished(r, batch.lang) for r in readers], map(len, batch.works))

    def _readers(self, batch: Batch) -> list["_Reader"]:
        works = [[self._characters.with_cast(s, batch.lang) for s in work] for work in batch.works]
        return [_Reader(work, self._window_tokens) for work in works]

    def _ask(self, readers: list["_Reader"]) -> list[Answer | None]:
        questions = [reader.next_question() for reader in readers]
        keys = [json.dumps(request) for _, request in questions]
        by_key = dict(zip(keys, questions, strict=True))

        def ask(new: list[str]) -> Iterator[tuple[str, bytes]]:
            for key, reply in self._server.ask_all({key: by_key[key][1] for key in new}):
                if answer := read_answer(by_key[key][0], reply):  # a bad one is never stored
                    yield key, msgspec.msgpack.encode(answer)

        stored = remembered(json.dumps([self._server.url, self._server.model]), keys, ask)
        return [msgspec.msgpack.decode(one, type=Answer) if one else None for one in stored]

    def _finished(self, reader: "_Reader", lang: str) -> Annotations:
        failed = reader.answers.count(None)
        fast = self._by_fast_tier(Batch(lang, [reader.work])) if failed else Annotations()
        if failed < len(reader.answers):
            judged = []
            for window, answer in zip(reader.windows, reader.answers, strict=True):
                tags = {kind: column[window.chapter] for kind, column in fast.tags.items()}
                source = SOURCE if answer else FALLBACK
                judged.append(Judged(window, answer or stand_in(window, tags), source))
            fast = annotations_of(reader.work, judged)
        return Annotations(fast.tags, fast.fields, {FAILED: failed})

    def _by_fast_tier(self, batch: Batch) -> Annotations:
        tags: dict[str, Any] = {}
        fields: dict[str, Any] = {}
        for annotator in self._fast_tier:
            names = (*annotator.values, *annotator.fields)
            found = annotator.annotate(batch, [n for n in names if annotator.covers(n, batch.lang)])
            tags |= found.tags
            fields |= found.fields
        return Annotations(tags, fields)


class _Reader:
    """How far a work has been read, and what the model is told of it from window to window."""

    def __init__(self, work: list[Story], window_tokens: int) -> None:
        self.work, self._window_tokens = work, window_tokens
        self.windows = [w for n, s in enumerate(work) for w in windows_of(s, n, window_tokens)]
        self.answers: list[Answer | None] = []
        self._given = {member["name"]: member for story in work for member in as_cast(story.cast)}
        self._roles: dict[str, str] = {}
        self._appearances: Counter[str] = Counter()
        self._read, self._size = 0, sum(window.size for window in self.windows)
        self._summary = ""

    def numbered(self, window: Window) -> str:
        return window.numbered(self.work[window.chapter].text, self._window_tokens)

    def next_question(self) -> tuple[Window, Request]:
        done = len(self.answers)
        window = self.windows[done]
        context: dict[str, Any] = {"The author's cast": list(self._given.values())}
        if len(self.windows) > 1:
            same_chapter = self.windows[done - 1].chapter == window.chapter
            start, end = self._read / self._size, (self._read + window.size) / self._size
            # The busiest characters, and those of the last scenes.
            names = [name for name, _ in self._appearances.most_common(MOST_IN_CAST)]
            names += list(self._roles)[-MOST_IN_CAST:]
            context |= {
                "This part": f"from {start:.0%} to {end:.0%} of the whole story",
                "Cast so far": {name: self._roles[name] for name in names},
                "Summary so far" if same_chapter else "The chapter before": self._summary,
            }
        return window, request_for(window, self.numbered(window), context)

    def add(self, answer: Answer | None) -> None:
        self._read += self.windows[len(self.answers)].size
        self.answers.append(answer)
        if answer:
            self._summary = answer.summary
            for name, role in answer.cast:
                self._roles.pop(name, None)
                self._roles[name] = role
                self._appearances[name] += 1
