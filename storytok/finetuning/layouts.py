"""How a story and its brief are shown to a model: as stored, or in its own chat template."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from storytok.errors import StorytokError
from storytok.finetuning.models import load_pretrained
from storytok.finetuning.preparing import never_written
from storytok.finetuning.wording import request
from storytok.loading.batch import Batch
from storytok.loading.fill import IGNORE
from storytok.story import Story
from storytok.tokenizer import Tokenizer

Row = tuple[list[int], list[int]]  # ids, and unshifted labels

_REQUEST, _ANSWER = "STORYTOK_REQUEST", "STORYTOK_ANSWER"
_CONTEXT_TOKENS = 48  # of a long story's text, shown in the request for its next part
_ROOM_FOR_WORDS = 64  # a brief in words is about so much longer than one in controls
_SHORTEST_ROW = 16


class Layout:
    """The stored form: BOS, the brief, the story with its controls, EOS."""

    is_chat = False

    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.stop_id = tok, tok.eos_id
        self.is_text = np.array([bool(piece) for piece in tok.piece_bytes])

    def writable(self) -> list[int]:
        """Return the ids other than text that a model may write."""
        return [self.stop_id, *sorted(self.tok.controls.by_id.keys() - never_written(self.tok))]

    def prompt(self, story: Story) -> list[int]:
        """Return the ids up to the end of the story's text."""
        return self.tok.prompt(story)

    def loader_options(self, seq_len: int) -> dict[str, Any]:
        """Return the settings of a loader whose stories make rows of at most `seq_len`."""
        return {"seq_len": seq_len}

    def rows(self, batch: Batch, seq_len: int) -> Iterator[Row]:
        """Yield the rows of a padded batch that have a target, without their padding."""
        lengths = batch["attention_mask"].sum(1).tolist()
        for ids, labels, size in zip(batch["input_ids"], batch["labels"], lengths, strict=True):
            if (labels != IGNORE).any():
                yield ids[:size].tolist(), labels[:size].tolist()


class ChatLayout(Layout):
    """The brief in plain words as the user's turn, and the text alone as the answer."""

    is_chat = True

    def __init__(self, tok: Tokenizer) -> None:
        super().__init__(tok)
        if not has_own_template(tok):
            raise StorytokError(
                "The dataset's tokenizer has no chat template of a model's own. Build it with the "
                "instruct model's name as --tokenizer, or leave out --chat."
            )
        with tempfile.TemporaryDirectory() as folder:
            tok.save(folder)
            export = load_pretrained("AutoTokenizer", folder)
        turns = [{"role": "user", "content": _REQUEST}, {"role": "assistant", "content": _ANSWER}]
        before, rest = export.apply_chat_template(turns, tokenize=False).split(_REQUEST, 1)
        between, after = rest.split(_ANSWER, 1)
        if tok.vocabulary.dummy_prefix:  # each text brings its own space
            before, between = before.removesuffix(" "), between.removesuffix(" ")
        # Only the template's own text is read for special tokens: users' text stays text.
        self._before, self._between, self._after = (
            export.encode(text, add_special_tokens=False) for text in (before, between, after)
        )
        self.stop_id = next((id for id in self._after if not self.is_text[id]), tok.eos_id)
        if self.stop_id not in self._after:
            self._after.append(self.stop_id)

    def writable(self) -> list[int]:
        return [self.stop_id]

    def prompt(self, story: Story) -> list[int]:
        return self._asking(request(story)) + self.tok.encode(story.text)

    def loader_options(self, seq_len: int) -> dict[str, Any]:
        least = len(self._asking(request(Story(""), "-"))) + len(self._after)
        room = seq_len - least - min(_ROOM_FOR_WORDS, seq_len // 4)
        if room < _SHORTEST_ROW:
            raise StorytokError(
                f"The chat template takes {least} tokens, which leaves a row of {seq_len} too "
                f"little for a story. Use a --seq-len of at least {2 * (least + _SHORTEST_ROW)}."
            )
        return {"seq_len": room, "context": min(_CONTEXT_TOKENS, room // 4)}

    def rows(self, batch: Batch, seq_len: int) -> Iterator[Row]:
        for ids, labels in super().rows(batch, seq_len):
            yield self._row(np.array(ids), np.array(labels) != IGNORE, seq_len)

    def _asking(self, words: str) -> list[int]:
        return [*self._before, *self.tok.encode(words), *self._between]

    def _row(self, ids: np.ndarray, is_target: np.ndarray, seq_len: int) -> Row:
        tok = self.tok
        # What a chapter is shown of the one before it stands ahead of its BOS, and is left out.
        start = np.flatnonzero((ids == tok.bos_id) & ~is_target).max(initial=0)
        ids, is_target = ids[start:], is_target[start:]
        answer = ids[is_target & self.is_text[ids]].tolist()
        first = int(np.append(np.flatnonzero(is_target & self.is_text[ids]), len(ids))[0])
        shown = tok.decode_story(ids[:first])  # the brief, and any text before this part
        ends = bool(ids[-1] == tok.eos_id)
        after = self._after if ends else []
        for words in _ever_shorter_requests(shown):
            asking = self._asking(words)
            if len(asking) + len(answer) + len(after) <= seq_len:
                break
        learned = answer + after[: after.index(self.stop_id) + 1] if ends else answer
        row, labels = asking + answer + after, [IGNORE] * len(asking) + learned
        return row, labels + [IGNORE] * (len(row) - len(labels))


def _ever_shorter_requests(shown: Story) -> Iterator[str]:
    """An overlong brief is shortened, never the story."""
    fields = list(shown.brief.items())
    for count in range(len(fields), -1, -1):
        yield request(shown.replace(brief=dict(fields[:count])), shown.text)
    yield request(Story(""), shown.text)
    yield request(Story(""), " " if shown.text else "")


def has_own_template(tok: Tokenizer) -> bool:
    return bool(getattr(tok.vocabulary, "config", {}).get("chat_template"))


def layout_of(tok: Tokenizer, chat: bool) -> Layout:
    return ChatLayout(tok) if chat else Layout(tok)


def padded(rows: list[Row], pad_id: int) -> Batch:
    def table(lists: list[list[int]], filler: int) -> torch.Tensor:
        return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, lists)), True, filler)

    return Batch(
        input_ids=table([ids for ids, _ in rows], pad_id),
        labels=table([labels for _, labels in rows], IGNORE),
        attention_mask=table([[1] * len(ids) for ids, _ in rows], 0),
    )
