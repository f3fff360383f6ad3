"""What byte-level BPE and WordPiece share: the `tokenizers` trainer, and giving pieces ids."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
import tokenizers

from storytok.errors import StorytokError
from storytok.tokenizer.libraries.layout import (
    BYTE_LETTERS,
    Layout,
    added_token,
    merge_pairs,
    new_layout,
    read_layout,
)
from storytok.tokenizer.training.training_data import BYTES, TrainingData
from storytok.tokenizer.training.word_list import is_matched

Merge = tuple[str, str]
_BETWEEN_WORDS = "▁"  # no word of a sample holds it
_WORDS_A_LINE = 1000


def learn_merges(
    words: Sequence[tuple[str, int]], training: TrainingData, *, longest: int
) -> list[Merge]:
    """Return, best first, enough merges to fill the vocabulary. `words` come with their counts."""
    alphabet = {letter for word, _ in words for letter in word}
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=len(alphabet) + training.room + BYTES,
        min_frequency=training.options.min_frequency,
        max_token_length=longest,
        show_progress=False,
    )
    learner = tokenizers.Tokenizer(tokenizers.models.BPE())
    learner.pre_tokenizer = tokenizers.pre_tokenizers.CharDelimiterSplit(_BETWEEN_WORDS)
    learner.train_from_iterator(_lines(words), trainer)
    return merge_pairs(read_layout(learner.to_str().encode())["model"])


def _lines(words: Iterable[tuple[str, int]]) -> Iterator[str]:
    """The trainer takes no counts, so each word is repeated."""
    line: list[str] = []
    for word, count in words:
        for done in range(0, count * (len(word) > 1), _WORDS_A_LINE):
            line += [word] * min(count - done, _WORDS_A_LINE)
            if len(line) >= _WORDS_A_LINE:
                yield _BETWEEN_WORDS.join(line)
                line = []
    yield _BETWEEN_WORDS.join(line)


def cutter(pre_tokenizer: Layout) -> Callable[[str], list[str]]:
    """Return the function that cuts a text into the words that a model sees."""
    model = {"type": "BPE", "vocab": {}, "merges": []}
    layout = msgspec.json.encode(new_layout(model, [], pre_tokenizer=pre_tokenizer)).decode()
    cut = tokenizers.Tokenizer.from_str(layout).pre_tokenizer.pre_tokenize_str
    return lambda text: [word for word, _ in cut(text)]


def listed_words(
    training: TrainingData, pre_tokenizer: Layout, *, room: int
) -> tuple[list[str], list[str]]:
    """Return the ordinary pieces that the user's words need, and the words to match first."""
    cut, whole, matched = cutter(pre_tokenizer), [], []
    for word in training.whole_words:
        if is_matched(word) and not set(word) <= set(BYTE_LETTERS):  # those would read as bytes
            matched.append(word)
        else:
            whole += [*cut(word), *cut(" " + word)]
    whole = list(dict.fromkeys(whole))
    if len(whole) + len(matched) > room:
        raise StorytokError(
            f"The {len(training.whole_words):,} listed words do not fit a vocab_size of "
            f"{training.options.vocab_size:,}. Raise it, or shorten the list."
        )
    return whole, matched


def numbered(
    training: TrainingData,
    alphabet: Iterable[str],
    learned: Iterable[str],
    whole: Sequence[str],
    matched: Sequence[str],
) -> tuple[dict[str, int], list[Layout]]:
    """Return the vocabulary, with as many learned pieces as fit, and its added tokens."""
    pieces = dict.fromkeys([*training.reserved, *alphabet, *whole, *matched])
    for piece in learned:
        if len(pieces) >= training.options.vocab_size:
            break
        pieces[piece] = None
    training.report_size(len(pieces))
    vocab = {piece: id for id, piece in enumerate(pieces)}
    added = [added_token(id, spelling) for id, spelling in enumerate(training.reserved)]
    return vocab, added + [added_token(vocab[word], word, special=False) for word in matched]
