"""What a model writes after a control: its sentiment, whether it is speech, and its length."""

from collections.abc import Callable, Collection, Sequence
from itertools import takewhile

import numpy as np
import torch
from transformers import LlamaForCausalLM, pipeline

from steering.intervals import Floats
from storytok import Shards, Tokenizer

JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
PASSAGE_TOKENS = 48  # about as long as a passage that the emotion tagger judges
MOST_TOKENS = 500
SPEECH_MARKS = ("“", "‘", '"', "'")
_SAMPLES_AT_ONCE = 100

Ids = list[int]
Judge = Callable[[list[str]], Floats]


def sentiment_judge() -> Judge:
    """Return a function that gives each text's chance of being positive."""
    classify = pipeline("text-classification", JUDGE, device="cpu", top_k=None, batch_size=8)

    def judge(texts: list[str]) -> Floats:
        answers = ({one["label"]: one["score"] for one in answer} for answer in classify(texts))
        return np.array([answer["POSITIVE"] for answer in answers])

    return judge


def opening_paragraphs(shards: Shards, stories: Sequence[int]) -> list[str]:
    """Return the first short paragraph without speech of each story that has one."""
    openings: list[str] = []
    for story in stories:
        paragraphs = shards.tokenizer.decode(shards[story]).split("\n\n")
        quiet = (one for one in paragraphs if not set(one) & set('“”‘"') and one[:1] != "'")
        openings += [f"{one}\n\n" for one in quiet if 60 <= len(one) <= 200][:1]
    return openings


def prompt(tok: Tokenizer, opening: str, kind: str, value: str) -> Ids:
    return [*tok.prompt(opening), tok.controls[kind][value]]


def write(
    model: LlamaForCausalLM, prompts: Sequence[Ids], tokens: int, ruled_out: Collection[int] = ()
) -> list[Ids]:
    """Sample what follows each prompt as the example does, up to and including EOS."""
    pad_id, eos_id = model.config.pad_token_id, model.config.eos_token_id
    samples = []
    for first in range(0, len(prompts), _SAMPLES_AT_ONCE):
        batch = prompts[first : first + _SAMPLES_AT_ONCE]
        width = max(map(len, batch))
        ids = torch.tensor([[pad_id] * (width - len(one)) + one for one in batch])
        written = model.generate(
            ids,
            attention_mask=(ids != pad_id).long(),
            max_new_tokens=tokens,
            do_sample=True,
            temperature=0.8,
            top_k=50,
            suppress_tokens=[pad_id, *ruled_out],
        )
        samples += written[:, width:].tolist()
    return [one[: one.index(eos_id) + 1] if eos_id in one else one for one in samples]


def passages(model: LlamaForCausalLM, tok: Tokenizer, prompts: Sequence[Ids]) -> list[str]:
    """Return a passage for each prompt, in which the model may not change the mood or stop."""
    ruled_out = [*tok.controls["emotion"].values(), tok.eos_id]
    return [tok.decode(ids) for ids in write(model, prompts, PASSAGE_TOKENS, ruled_out)]


def tagged_passages(shards: Shards, stories: Sequence[int], emotion: str) -> list[str]:
    """Return the text after the first such control in each story that has one."""
    tok = shards.tokenizer
    emotions = tok.controls["emotion"]
    ends, texts = set(emotions.values()), []
    for story in stories:
        for place in np.flatnonzero(shards[story] == emotions[emotion])[:1]:
            after = shards[story][place + 1 :][:PASSAGE_TOKENS].tolist()
            texts.append(tok.decode(list(takewhile(lambda token: token not in ends, after))))
    return texts


def opens_speech(model: LlamaForCausalLM, tok: Tokenizer, prompts: Sequence[Ids]) -> list[bool]:
    return [tok.decode(ids).lstrip().startswith(SPEECH_MARKS) for ids in write(model, prompts, 4)]


def lengths(model: LlamaForCausalLM, tok: Tokenizer, prompts: Sequence[Ids]) -> list[int]:
    """Return the tokens written before EOS, or MOST_TOKENS.

    A story that fills a row goes on as in training: after CONT and the controls in force.
    """
    stories = [list(one) for one in prompts]
    unfinished, rows, written = stories, prompts, 0
    while unfinished and written < MOST_TOKENS:
        room = max(1, model.config.max_position_embeddings - max(map(len, rows)))
        for story, more in zip(unfinished, write(model, rows, room), strict=True):
            story += more
        unfinished = [story for story in unfinished if story[-1] != tok.eos_id]
        rows = [[tok.cont_id, *controls_in_force(tok, story)] for story in unfinished]
        written += room
    return [
        min(len(story) - len(opening) - (story[-1] == tok.eos_id), MOST_TOKENS)
        for story, opening in zip(stories, prompts, strict=True)
    ]


def controls_in_force(tok: Tokenizer, ids: Ids) -> Ids:
    last = {tok.controls.by_id[one].kind: one for one in ids if one in tok.controls.by_id}
    return [last[kind] for kind in tok.controls if kind in last]
