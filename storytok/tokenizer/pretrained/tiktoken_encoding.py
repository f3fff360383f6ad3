"""A tiktoken encoding as a `tokenizer.json`, so that it saves, exports and loads like any other."""

import re
from typing import Any

import msgspec

from storytok.errors import StorytokError, import_extra, suggestion
from storytok.tokenizer.libraries import JsonVocabulary, json_vocabulary
from storytok.tokenizer.libraries.layout import (
    added_token,
    byte_letters,
    byte_level_stages,
    merges_of,
    new_layout,
)

PREFIX = "tiktoken:"
# tiktoken's tuned patterns, each with the plain one that it stands for. None is GPT-2's.
_PLAIN_PATTERNS = {
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s": None,
    r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": None,
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s": (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
}
_PROBE = "It's 1234567 o'clock,  McCoy’s “狐狸” said.\r\n\n \n  हिन्दी\tIT'S 🦊!\n\nEnd  "


def read_encoding(encoding: Any) -> JsonVocabulary:
    """Take a `tiktoken.Encoding`, or "tiktoken:NAME"."""
    if isinstance(encoding, str):
        encoding = _named(encoding.removeprefix(PREFIX))
    ranks, specials = encoding._mergeable_ranks, encoding._special_tokens
    vocab = {byte_letters(piece): ranks[piece] for piece in sorted(ranks, key=ranks.get)}
    marks = {id: spelling for spelling, id in reversed(specials.items())}
    # tokenizers renumbers added tokens to close any gap.
    gaps = set(range(encoding.n_vocab)) - {*vocab.values(), *marks}
    marks |= {id: f"<UNUSED_{id}>" for id in sorted(gaps)}
    model = {"type": "BPE", "ignore_merges": True, "merges": merges_of(vocab)}
    model["vocab"] = vocab | {spelling: id for id, spelling in marks.items()}
    added = [added_token(id, spelling) for id, spelling in marks.items()]
    layout = new_layout(model, added, **byte_level_stages(_translated(encoding._pat_str)))
    vocabulary = json_vocabulary(msgspec.json.encode(layout), {})
    try:
        same = vocabulary.encode(_PROBE) == encoding.encode_ordinary(_PROBE)
    except StorytokError:
        same = False
    if not same:
        raise StorytokError(
            f"The pattern of the tiktoken encoding {encoding.name!r} means something else to the "
            "tokenizers library. Bring the tokenizer as a tokenizer.json instead."
        )
    return vocabulary


def _translated(pattern: str) -> str | None:
    """In tokenizers' dialect, `{1,3}+` repeats and `$` ends any line."""
    if pattern in _PLAIN_PATTERNS:
        return _PLAIN_PATTERNS[pattern]
    return re.sub(r"(?<!\\)\$(?=\||$)", r"\\z", re.sub(r"(?<=\d\})\+", "", pattern))


def _named(name: str) -> Any:
    tiktoken = import_extra("tiktoken", extra="tiktoken", purpose=PREFIX + name)
    known = tiktoken.list_encoding_names()
    if name not in known:
        raise StorytokError(
            f"tiktoken has no encoding {name!r}.{suggestion(name, known)} "
            f"It has {', '.join(known)}."
        )
    try:
        return tiktoken.get_encoding(name)
    except (OSError, ValueError) as error:
        raise StorytokError(
            f"tiktoken could not fetch {name} ({type(error).__name__}). Check the network, or set "
            "TIKTOKEN_CACHE_DIR to a copy of its cache."
        ) from None
