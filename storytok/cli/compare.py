"""`storytok compare`"""

import dataclasses
import logging
import sys
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, get_args, get_type_hints

import click

from storytok.cli.comparison import Entry, chart_writer, print_comparison
from storytok.cli.flags import (
    Command,
    json_option,
    with_settings,
)
from storytok.cli.printing import print_json
from storytok.cli.texts import (
    labelled_stories,
    text_option,
    texts_argument,
    tokenizers_option,
)
from storytok.config import Config, ReadOptions, TrainOptions
from storytok.config.reading import listed
from storytok.errors import StorytokError
from storytok.paths import redacted
from storytok.story import Story

if TYPE_CHECKING:
    from storytok.tokenizer.measures import TextsByLanguage

_ALGORITHMS = get_args(get_type_hints(TrainOptions)["algorithm"])
_SPANNING = "span_words"  # bpe with pieces that span words
_SIZES = ("1000", "5000", "10000")
_HELD_OUT_CHARACTERS = 1_000_000  # of each language
_ONE_IN = 10


@click.command(cls=Command)
@texts_argument
@click.option(
    "--algorithm",
    "algorithms",
    multiple=True,
    help=f"Some of {', '.join(_ALGORITHMS)}, {_SPANNING}.",
)
@click.option("--vocab-size", "sizes", multiple=True, help=f"Default: {','.join(_SIZES)}.")
@tokenizers_option
@click.option("-o", "--out", metavar="FILE", help="Draw a chart: .svg, .png or .pdf.")
@text_option
@json_option
@with_settings(ReadOptions)
def compare(
    texts: Sequence[str],
    algorithms: Sequence[str],
    sizes: Sequence[str],
    tokenizers: Sequence[str],
    out: str | None,
    as_text: bool,
    as_json: bool,
    config: Config,
) -> None:
    """Train a grid of algorithms and sizes, or load tokenizers, and try them on unseen stories."""
    from storytok.tokenizer import Tokenizer
    from storytok.tokenizer.measures import TextsByLanguage, measure

    trains = algorithms or sizes or not tokenizers
    grid = _grid(algorithms or _ALGORITHMS, sizes or _SIZES, config) if trains else []
    write_chart = chart_writer(out) if out else None
    loaded = {redacted(name): Tokenizer.load(name) for name in tokenizers}
    held_out = TextsByLanguage(_HELD_OUT_CHARACTERS)
    stories = (one for _, own in labelled_stories(texts, as_text, config) for one in own)
    training = _deal(stories, held_out, config, trains=bool(grid))
    entries = []
    for name, options in grid:
        if sys.stderr.isatty():
            print(f"Training {name} at {options.vocab_size:,} ids", file=sys.stderr)
        logging.getLogger("storytok").addFilter(_silence)  # the table shows sizes and losses
        try:
            tok = Tokenizer.train(training, config=options)
        finally:
            logging.getLogger("storytok").removeFilter(_silence)
        entries.append(Entry(name, tok.vocab_size, measure(tok, held_out.texts)))
    for name, tok in loaded.items():
        entries.append(Entry(name, tok.vocab_size, measure(tok, held_out.texts)))
    if write_chart:
        write_chart(entries)
    (print_json if as_json else print_comparison)(entries)


def _silence(record: logging.LogRecord) -> bool:
    return False


def _grid(
    algorithms: Iterable[str], sizes: Iterable[str], config: Config
) -> list[tuple[str, TrainOptions]]:
    base = dataclasses.replace(TrainOptions.load(config), span_words=False)
    grid = []
    for name in listed(tuple(algorithms)):
        chosen = {"algorithm": "bpe", _SPANNING: True} if name == _SPANNING else {"algorithm": name}
        for size in listed(tuple(sizes)):
            grid.append((name, TrainOptions.load(base, vocab_size=size, **chosen)))
    return grid


def _deal(
    stories: Iterable[Story], held_out: "TextsByLanguage", config: Config, *, trains: bool
) -> list[Story]:
    """Hold out a tenth of each language, and return a bounded sample of the rest to learn from."""
    from storytok.text.language import language_of
    from storytok.tokenizer.training.sample import draw_sample

    def rest() -> Iterator[Story]:
        seen: Counter[str] = Counter()
        for story in stories:
            lang = language_of(story)
            seen[lang] += 1
            wanted = not trains or seen[lang] % _ONE_IN == 2  # the first is always learned from
            if not (wanted and held_out.offer(lang, story.text)):
                yield story.replace(lang=lang)

    training = []
    if trains:
        # In proportion, since each training balances the languages for itself.
        most = 2 * config.sample_bytes
        sample = draw_sample(rest(), sample_bytes=most, temperature=1, seed=config.seed)
        training = [Story(text, lang=one.lang) for one in sample for text in one.texts]
    else:
        deque(rest(), maxlen=0)
    if not held_out.texts:
        raise StorytokError(
            "There is no story to hold out. Give at least two in one language; --separator or "
            "--chapters cuts one file into several."
            if trains
            else "There is no text to measure."
        )
    return training
