"""Train the example model with and without tags, and measure whether the controls steer it."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import torch
from steering import losses, samples
from steering.intervals import auc, estimate, ratio
from steering.runs import Runs
from transformers import LlamaForCausalLM

from storytok import Shards, Tokenizer

MOST_STORIES_OF_A_WORK = 60
MOST_ROWS_OF_A_STORY = 8
SAMPLES = 200  # for each control and place
LONG_SAMPLES = 100

Findings = Iterator[tuple[str, str]]
Openings = dict[str, list[str]]  # the text before the control, by the name of the place


def shuffled_controls(model: LlamaForCausalLM, rows: losses.Rows) -> Findings:
    groups = {kind: list(values.values()) for kind, values in rows.tok.controls.items()}
    # Telling speech from narration is easy, so this one leaves the narrator in place.
    groups["speakers alone"] = [rows.tok.controls["character"][one] for one in _speakers(rows.tok)]
    true = losses.token_losses(model, rows)
    for name, controls in groups.items():
        cost = losses.cost_of_shuffling(model, rows, true, controls)
        yield f"Nats a text token added by shuffling {name}", f"{cost:+.4f}"


def sentiment(
    model: LlamaForCausalLM, tok: Tokenizer, openings: Openings, judge: samples.Judge
) -> Findings:
    for place, texts in openings.items():
        scores = []
        for emotion in ("happy", "sad"):
            prompts = [samples.prompt(tok, text, "emotion", emotion) for text in texts]
            scores.append(judge(samples.passages(model, tok, prompts)))
        yield f"Sentiment AUC, `<happy>` against `<sad>`, {place}", f"{estimate(auc, *scores):.3f}"


def sentiment_of_tags(shards: Shards, stories: list[int], judge: samples.Judge) -> Findings:
    """The judge on real text, which tells a weak tagger from a weak model."""
    happy, sad = (samples.tagged_passages(shards, stories, one) for one in ("happy", "sad"))
    pairs = min(len(happy), len(sad), SAMPLES // 2)
    rng = np.random.default_rng(0)
    scores = (judge(rng.permutation(texts)[:pairs].tolist()) for texts in (happy, sad))
    yield "The same AUC on held-out passages with those tags", f"{estimate(auc, *scores):.3f}"


def speech(model: LlamaForCausalLM, tok: Tokenizer, openings: Openings) -> Findings:
    for place, texts in openings.items():
        turns = zip(texts, cycle(_speakers(tok)))
        for control, prompts in {
            "a speaker's control": [samples.prompt(tok, text, "character", s) for text, s in turns],
            "no control": [tok.prompt(text) for text in texts],
        }.items():
            share = estimate(np.mean, samples.opens_speech(model, tok, prompts))
            yield f"Samples that open speech after {control}, {place}", f"{share:.1%}"


def length(model: LlamaForCausalLM, tok: Tokenizer, openings: Openings) -> Findings:
    for place, texts in openings.items():
        for section in ("intro", "resolution"):
            prompts = [samples.prompt(tok, text, "structure", section) for text in texts]
            mean = estimate(np.mean, samples.lengths(model, tok, prompts[:LONG_SAMPLES]))
            yield f"Tokens after `<{section}>`, up to {samples.MOST_TOKENS}, {place}", f"{mean:.0f}"


def hidden_controls(
    model: LlamaForCausalLM, untagged: LlamaForCausalLM, rows: losses.Rows
) -> Findings:
    bare = rows.hidden()
    baseline = losses.text_losses(untagged, bare)
    mean = estimate(ratio, baseline, bare.by_story(bare.is_text))
    yield "Nats a text token of the untagged model", f"{mean:.3f}"
    for name, own in {
        "hidden": losses.text_losses(model, bare),
        "hidden and ruled out": losses.text_losses(model, bare, rows.tok.controls.by_id),
    }.items():
        change = estimate(ratio, own - baseline, baseline)
        yield f"Loss with all controls {name}, against the untagged model", f"{change:+.2%}"


def _speakers(tok: Tokenizer) -> list[str]:
    return [value for value in tok.controls["character"] if value != "narrator"]


def prove(runs: Runs, judge: samples.Judge) -> None:
    untagged = runs.dataset("untagged", no_tag=True)
    tagged = runs.dataset("tagged", tokenizer=untagged)
    baseline, model = runs.model(untagged), runs.model(tagged)

    shards = Shards(tagged, "val")
    tok, seq_len = shards.tokenizer, model.config.max_position_embeddings
    stories = losses.held_out_stories(shards, MOST_STORIES_OF_A_WORK)
    rows = losses.held_out_rows(tagged, stories, seq_len, MOST_ROWS_OF_A_STORY)
    mixed = np.random.default_rng(0).permutation(stories).tolist()
    openings = {
        "at a story's start": [""] * SAMPLES,
        "after a paragraph": samples.opening_paragraphs(shards, mixed)[:SAMPLES],
    }
    print("\n| Question | Result (95% interval), stories |\n|---|---|")
    for findings in (
        shuffled_controls(model, rows),
        hidden_controls(model, baseline, rows),
        speech(model, tok, openings),
        length(model, tok, openings),
        sentiment(model, tok, openings, judge),
        sentiment_of_tags(shards, stories, judge),
    ):
        torch.manual_seed(0)
        for question, result in findings:
            print(f"| {question} | {result} |", flush=True)


if __name__ == "__main__":
    prove(Runs(__doc__), samples.sentiment_judge())
