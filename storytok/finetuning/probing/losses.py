"""Held-out loss on stories' text, with their controls and fields true, shuffled or hidden."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from storytok import kinds
from storytok.finetuning.layouts import padded
from storytok.finetuning.models import most_tokens, output_layer
from storytok.finetuning.preparing import recorded
from storytok.finetuning.probing.figures import Figure, Floats, estimate, ratio
from storytok.finetuning.writer import Writer
from storytok.loading.fill import IGNORE
from storytok.story import Story, Tag
from storytok.text.length import count_words

_USUAL_ROW = 512


def shortened(writer: Writer, story: Story) -> Story:
    """Return as much of a story's start as fits a row, with room for another's brief."""
    limit = min(recorded(writer.model).get("seq_len", _USUAL_ROW), _row_limit(writer))
    pieces = writer.tok.pieces(story.text[: 20 * limit])
    if len(pieces) <= limit * 3 // 4 and len(story.text) <= 20 * limit:
        return story
    end = pieces[: limit * 3 // 4][-1].start
    tags = [tag for tag in story.tags if tag.start < end]
    return story.replace(text=story.text[:end], tags=tags, meta={"cut": True})


@torch.no_grad()
def text_losses(
    writer: Writer, stories: Sequence[Story], *, among_text: bool = False
) -> tuple[Floats, Floats]:
    """Return each story's nats on its text and its end, and how many tokens those are.

    With `among_text`, controls are ruled out, as they are when only text is sampled.
    """
    layout, model, nats, counts = writer.layout, writer.model, [], []
    ruled_out = list(writer.tok.controls.by_id) if among_text else []
    with output_layer(model):
        for story in stories:
            ids = layout.prompt(story) + ([] if story.meta.get("cut") else [layout.stop_id])
            first = len(layout.prompt(story.replace(text="", tags=_opening_tags(story))))
            labels = [
                id if at >= first and (layout.is_text[id] or id == layout.stop_id) else IGNORE
                for at, id in enumerate(ids)
            ]
            limit = _row_limit(writer)
            batch = padded([(ids[-limit:], labels[-limit:])], writer.tok.pad_id).to(model.device)
            logits = model(input_ids=batch["input_ids"], use_cache=False).logits[0, :-1].float()
            logits[:, ruled_out] = -torch.inf
            targets = batch["labels"][0, 1:]
            nats.append(float(torch.nn.functional.cross_entropy(logits, targets, reduction="sum")))
            counts.append(int((targets != IGNORE).sum()))
    return np.array(nats), np.array(counts, float)


def costs_of_shuffling(writer: Writer, stories: Sequence[Story], seed: int) -> Iterator[Figure]:
    """For each kind and field, the loss that is added when its values are dealt out again."""
    rng = np.random.default_rng(seed)
    true, counts = text_losses(writer, stories)
    used = {tag.kind for story in stories for tag in story.tags}
    variants = {
        kind: _tags_shuffled(stories, kind, rng) for kind in writer.tok.controls if kind in used
    }
    for field in dict.fromkeys(field for story in stories for field in story.brief):
        name = f"{field} (field)" if field in variants else field
        variants[name] = _field_shuffled(stories, field, rng)
    for name, shuffled in variants.items():
        prompt = writer.layout.prompt
        changed = [n for n, story in shuffled.items() if prompt(story) != prompt(stories[n])]
        if len(changed) > 1:
            added = text_losses(writer, [shuffled[n] for n in changed])[0] - true[changed]
            figure = estimate(ratio, added, counts[changed])
            yield Figure(name, "nats a token added by shuffling", None, figure, 0.0, len(changed))


def cost_of_tags(writer: Writer, untagged: Writer, stories: Sequence[Story]) -> Iterator[Figure]:
    """The loss with everything hidden, as a change from that of a model trained without tags."""
    texts = [Story(story.text, meta=story.meta) for story in stories if count_words(story.text)]
    baseline = text_losses(untagged, texts, among_text=True)[0]
    for among_text, measure in (
        (False, "change in loss from the untagged model"),
        (True, "the same with controls ruled out"),
    ):
        change = text_losses(writer, texts, among_text=among_text)[0] - baseline
        yield Figure(
            "all hidden", measure, None, estimate(ratio, change, baseline), 0.0, len(texts)
        )


def _row_limit(writer: Writer) -> int:
    return most_tokens(writer.model) or 1 << 20


def _opening_tags(story: Story) -> list[Tag]:
    return [tag for tag in story.tags if tag.start == 0]


def _tags_shuffled(
    stories: Sequence[Story], kind: str, rng: np.random.Generator
) -> dict[int, Story]:
    """The value that holds without a control keeps its places: else speech would give it away."""

    def moves(tag: Tag) -> bool:
        return tag.kind == kind and tag.value != kinds.OPENING_VALUES.get(kind)

    values = iter(rng.permutation([t.value for story in stories for t in story.tags if moves(t)]))
    return {
        n: story.replace(
            tags=[Tag(kind, str(next(values)), t.start) if moves(t) else t for t in story.tags]
        )
        for n, story in enumerate(stories)
    }


def _field_shuffled(
    stories: Sequence[Story], field: str, rng: np.random.Generator
) -> dict[int, Story]:
    having = [n for n, story in enumerate(stories) if field in story.brief]
    return {
        n: stories[n].replace(brief={**stories[n].brief, field: stories[other].brief[field]})
        for n, other in zip(having, rng.permutation(having), strict=True)
    }
