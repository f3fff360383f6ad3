"""`storytok count`"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import click
import msgspec

from storytok.cli.flags import (
    Command,
    json_option,
    with_settings,
)
from storytok.cli.printing import print_json, print_table
from storytok.cli.texts import (
    labelled_stories,
    text_option,
    texts_argument,
    tokenizer_names,
    tokenizers_option,
)
from storytok.config import Config, ReadOptions
from storytok.paths import redacted
from storytok.story import in_batches

if TYPE_CHECKING:
    from storytok.tokenizer import Tokenizer

_BATCH_CHARACTERS = 8_000_000


class Count(msgspec.Struct):
    input: str
    tokens: dict[str, int]  # by tokenizer
    stories: int = 0
    characters: int = 0
    bytes: int = 0


@click.command(cls=Command)
@texts_argument
@tokenizers_option
@text_option
@json_option
@with_settings(ReadOptions)
def count(
    texts: Sequence[str], tokenizers: Sequence[str], as_text: bool, as_json: bool, config: Config
) -> None:
    """Count the characters, bytes and tokens of texts, under one tokenizer or several."""
    from storytok.tokenizer import Tokenizer

    names = tokenizer_names(tokenizers, config)
    loaded = {redacted(name): Tokenizer.load(name) for name in names}
    total = Count("total", dict.fromkeys(loaded, 0))
    counts = []
    for label, stories in labelled_stories(texts, as_text, config):
        counts.append(Count(label, dict.fromkeys(loaded, 0)))
        for batch in in_batches(stories, _BATCH_CHARACTERS):
            _add([story.text for story in batch], loaded, counts[-1], total)
    if as_json:
        print_json({"inputs": counts, "total": total})
        return
    titles = [f"tokens ({name})" for name in loaded] if len(loaded) > 1 else ["tokens"]
    print_table(
        ["input", "stories", "characters", "bytes", *titles],
        [
            [one.input, one.stories, one.characters, one.bytes, *one.tokens.values()]
            for one in counts + [total] * (len(counts) > 1)
        ],
    )


def _add(texts: list[str], tokenizers: Mapping[str, "Tokenizer"], *counts: Count) -> None:
    tokens = {name: sum(map(len, tok.encode_batch(texts))) for name, tok in tokenizers.items()}
    size = sum(len(text.encode()) for text in texts)
    for one in counts:
        one.stories += len(texts)
        one.characters += sum(map(len, texts))
        one.bytes += size
        one.tokens = {name: one.tokens[name] + tokens[name] for name in tokens}
