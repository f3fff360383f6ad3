"""Whether a model obeys its controls and briefs."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from storytok.errors import StorytokError
from storytok.finetuning.models import load_model
from storytok.finetuning.preparing import recorded
from storytok.finetuning.probing import losses
from storytok.finetuning.probing.figures import Figure
from storytok.finetuning.probing.judges import Sentiment
from storytok.finetuning.probing.trials import Trials
from storytok.finetuning.sampling import Sampling
from storytok.finetuning.writer import Writer
from storytok.loading.options import whole_number
from storytok.paths import Location, redacted
from storytok.shards import Shards
from storytok.story import Story
from storytok.tokenizer import Tokenizer

ENGLISH_JUDGE = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_TRAINED_STORIES = 5000  # read to learn which values and names the model has seen
_STORY_TOKENS = 4096  # read of each
_log = logging.getLogger("storytok")


def probe(
    model: Location | Writer,
    dataset: Location,
    *,
    samples: int = 200,
    guidance: float = Sampling.guidance,
    judge: Location | None = None,
    untagged: Location | None = None,
    seed: int = 0,
    on_figure: Callable[[Figure], None] | None = None,
) -> list[Figure]:
    """Return figures for each kind and each brief field of the dataset that a model learned from.

    Args:
        samples: How many are written for each figure, and held-out stories read at most.
        guidance: Samples are written plainly and with this guidance. 1 for plain alone.
        judge: A sentiment classifier for the dataset's main language. English has a default.
        untagged: The same model trained without tags, to measure what tags cost.
        on_figure: Called with each figure as soon as it is known.
    """
    count, seed = whole_number("samples", samples, least=2), whole_number("seed", seed, least=0)
    Sampling(guidance)
    train, val = Shards(dataset), Shards(dataset, "val")
    writer = model if isinstance(model, Writer) else Writer(load_model(model), train.tokenizer)
    _check_trained_on(writer, train.tokenizer, dataset)
    baseline = None if untagged is None else Writer.load(untagged)
    if baseline and _text_pieces(baseline.tok) != _text_pieces(writer.tok):
        raise StorytokError("The untagged model has another vocabulary, so no loss compares.")
    trained = list(_stories(train, _TRAINED_STORIES, seed))
    held_out = [losses.shortened(writer, story) for story in _stories(val, 4 * count, seed)]
    if not held_out:
        _log.warning("The dataset holds no story out, so no loss is measured. Build with --val.")
    language = str(Counter(story.lang for story in trained).most_common(1)[0][0])
    sentiment = _sentiment(judge, language, trained)
    trials = Trials(writer, trained, held_out, sentiment, language, count, seed)
    steps = [trials.run(level) for level in sorted({1.0, guidance})]
    if held_out:
        steps.append(losses.costs_of_shuffling(writer, held_out[:count], seed))
        if baseline:
            steps.append(losses.cost_of_tags(writer, baseline, held_out[:count]))
    figures = []
    for figure in chain.from_iterable(steps):
        figures.append(figure)
        if on_figure:
            on_figure(figure)
    return figures


def _check_trained_on(writer: Writer, tok: Tokenizer, dataset: Location) -> None:
    if not tok.controls:
        raise StorytokError(f"{redacted(dataset)} has no controls or briefs to obey.")
    known = recorded(writer.model).get("controls", len(writer.tok.controls.by_id))
    if known < len(tok.controls.by_id) or _text_pieces(writer.tok) != _text_pieces(tok):
        raise StorytokError(
            f"The model was not trained with the tokenizer of {redacted(dataset)}. Name the "
            "dataset that it learned from."
        )


def _text_pieces(tok: Tokenizer) -> list[bytes]:
    return list(filter(None, tok.piece_bytes))


def _stories(shards: Shards, most: int, seed: int) -> Iterator[Story]:
    """Yield stories in random order. They are read in the stored one, a shard at a time."""
    chosen = np.random.default_rng(seed).choice(len(shards), min(most, len(shards)), replace=False)
    read = {
        n: shards.tokenizer.decode_story(shards[n][:_STORY_TOKENS]).replace(
            lang=shards.origin(n).lang
        )
        for n in sorted(chosen.tolist())
    }
    return (read[n] for n in chosen.tolist())


def _sentiment(judge: Location | None, language: str, trained: list[Story]) -> Sentiment | None:
    if not any(tag.value == "sad" for story in trained for tag in story.tags):
        return None
    if judge is None and language != "en":
        _log.warning(
            f"To judge moods in samples, name a sentiment model for {language} as --judge."
        )
        return None
    return Sentiment(judge or ENGLISH_JUDGE)
