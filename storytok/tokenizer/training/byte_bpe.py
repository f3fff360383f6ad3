"""Learning a byte-level BPE."""

import re

from storytok.errors import StorytokError
from storytok.tokenizer.libraries.layout import (
    BYTE_LETTERS,
    Layout,
    byte_letters,
    byte_level_stages,
    new_layout,
)
from storytok.tokenizer.training.boundaries import SPACED_LETTERS, Role, role_of
from storytok.tokenizer.training.learning import MOST_CHARACTERS
from storytok.tokenizer.training.merges import (
    Merge,
    cutter,
    learn_merges,
    listed_words,
    numbered,
)
from storytok.tokenizer.training.training_data import TrainingData

# Unlike GPT-2's pattern, this keeps accents with their letters and a blank line in one word.
# It is one of those that gigatoken knows.
WORD = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}"
    r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_LONGEST_PIECE = 48  # bytes: 16 characters of most Asian scripts
_FIRST_STAND_IN = 0xE000
_NOT_MARKS = (*SPACED_LETTERS, Role.UNSPACED, Role.DIGIT, Role.SYMBOL, Role.UNLEARNED)


def learn_byte_bpe(training: TrainingData) -> Layout:
    stages = byte_level_stages(WORD)
    whole, matched = listed_words(training, stages["pre_tokenizer"], room=training.room)
    cut = cutter(stages["pre_tokenizer"])
    if whole and (wordlike := [one for one in training.reserved if len(cut(one)) == 1]):
        raise StorytokError(
            f"With a word list, byte_bpe would find the special {wordlike[0]!r} in a text. "
            "Spell it in brackets."
        )
    counts = training.words.character_counts()
    characters = sorted(map(chr, counts.nonzero()[0].tolist()), key=lambda one: -counts[ord(one)])
    # Marks are completed before all else. A piece with half of one could hold half of another,
    # and so break the boundary rule.
    marks = [character for character in characters if role_of(character) not in _NOT_MARKS]
    first = list(dict.fromkeys(merge for mark in ["\n\n", *marks] for merge in _chain(mark)))
    stand_ins = {"".join(merge): chr(_FIRST_STAND_IN + n) for n, merge in enumerate(first)}
    spelled = {ord(character): _spelled(character, stand_ins) for character in characters}
    sample = training.words.thinned(MOST_CHARACTERS)
    words = [
        (part.translate(spelled), count)
        for word, count in zip(sample.texts(), sample.counts.tolist(), strict=True)
        for part in re.split(r"\d+", word)  # the pattern leaves each digit alone
    ]
    back = {ord(stand_in): piece for piece, stand_in in stand_ins.items()}
    learned = learn_merges(words, training, longest=_LONGEST_PIECE)
    merges = first + [(left.translate(back), right.translate(back)) for left, right in learned]
    vocab, added = numbered(training, BYTE_LETTERS, map("".join, merges), whole, matched)
    text_pieces = vocab.keys() - training.reserved
    merges = [merge for merge in merges if {*merge, "".join(merge)} <= text_pieces]
    # With `ignore_merges`, a word that is in the vocabulary is taken whole.
    model = {"type": "BPE", "ignore_merges": bool(whole), "vocab": vocab, "merges": merges}
    return new_layout(model, added, **stages)


def _chain(text: str) -> list[Merge]:
    """Return the merges that join a text's bytes from the left."""
    letters = byte_letters(text.encode())
    return [(letters[:at], letters[at]) for at in range(1, len(letters))]


def _spelled(character: str, stand_ins: dict[str, str]) -> str:
    """Return a character's bytes as they are after the first merges."""
    letters = byte_letters(character.encode())
    for length in range(len(letters), 1, -1):
        if letters[:length] in stand_ins:
            return stand_ins[letters[:length]] + letters[length:]
    return letters
