"""The first step: for each kind, the tables and the encoder's map, with each fold left out."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

import numpy as np
import torch

from scripts.tagger_fitting.encoder_heads import EncoderFit
from scripts.tagger_fitting.heads import Fold, groups_of
from scripts.tagger_fitting.labels import FOLDS, Data, Label
from scripts.tagger_fitting.lexicons import (
    Lexicon,
    company_lexicon,
    cue_lexicon,
    sightings,
    summed,
    vector_lexicon,
    word_lexicon,
)
from scripts.tagger_fitting.suspects import suspects
from scripts.tagger_fitting.tables import Source, TableFit
from scripts.tagger_fitting.vectors import OTHER_WORD_COUNTS, word_vectors
from storytok.tagging.features import VERSE_BREAK, phrase_features, text_features
from storytok.tagging.judging import ENCODER_REACH, VALUES, Head, Judge
from storytok.tagging.model import Model, softmax
from storytok.tagging.passages import Passages

Recipe = Mapping[str, float]
LEFT_OUT = (*range(FOLDS), None)
LONGEST_EXCERPT = 1500  # longer style labels are whole stories, known but not read
_LAST_FEATURES, _SPLICED_FEATURES = 70, 35
_SHARPER, _TAUGHT_WEIGHT = 1.2, 0.7
_MARKS = [VERSE_BREAK, *'.,;:!?"-()', "..", '!"', '?"', f",{VERSE_BREAK}"]
_LENDERS = ("de", "en", "es", "fr", "ru")
_NEAREST_WORDS, _LENT_WORDS, _SHARPNESS = 12, 6000, 20


def fit_tables(
    kind: str, langs: Sequence[str], penalties: Recipe, data: Data, teacher: Head
) -> list[dict[str, Model]]:
    """Return the tables by language for each of LEFT_OUT."""
    labels = parts(kind, data)
    if kind == "style":  # here the encoder is far better than the words' vectors alone
        labels += _taught_styles(teacher, data)
    lexicons = {
        "cues": lambda lang: cue_lexicon(kind, lang, data),
        "feelings": lambda lang: cue_lexicon("emotion", lang, data),
        "vectors": lambda lang: vector_lexicon(lang, data),
        "marks": lambda lang: _marks(),
        "company": lambda lang: _company(lang, data, seeds()[lang]),
    }

    def fit(names: Sequence[str], labels: list[Label]) -> TableFit:
        sources = [Source({lang: lexicons[n](lang) for lang in langs}, penalties[n]) for n in names]
        counts = {lang: sightings(lang, data) for lang in langs}
        scope = "story" if kind in ("style", "mood") else "passage"
        return TableFit(kind, scope, labels, sources, penalties["own"], counts)

    @cache
    def seeds() -> dict[str, Model]:
        """These see none of the labels that the heads are fitted and scored on."""
        others = [label for label in labels if label.source == "chosen"]
        return fit(("cues", "vectors"), others).models()

    whole = fit([name for name in lexicons if name in penalties], labels)
    return [whole.models(fold) for fold in LEFT_OUT]


def fit_encoder(kind: str, penalty: float, data: Data) -> list[Head]:
    labels = [
        one for one in parts(kind, data) if kind != "style" or len(one.text) < LONGEST_EXCERPT
    ]
    fit = EncoderFit(
        kind, [alone(one) if _stands_alone(kind, one) else one for one in labels], penalty
    )
    return [fit.head(fold) for fold in LEFT_OUT]


def borrowing_fit(
    langs: Sequence[str], lenders: Mapping[str, Model], penalties: Recipe, data: Data
) -> TableFit:
    """Give languages without labels the emotion weights of the words nearest to theirs.

    How far such weights can be trusted is learned on languages with labels, which borrow too.
    """
    lent = {lang: _word_weights(lang, lenders[lang], data) for lang in _LENDERS}
    near, plain = {}, {}
    for lang in langs:
        words, vectors = word_vectors(lang, data)
        if lang in lenders:
            words, vectors = words[: OTHER_WORD_COUNTS[0]], vectors[: OTHER_WORD_COUNTS[0]]
        others = [pair for lender, pair in lent.items() if lender != lang]
        known, weights = map(np.vstack, zip(*others, strict=True))
        likeness, nearest = _nearest(_unit(vectors), known)
        shares = np.exp(_SHARPNESS * likeness)[..., None]
        near[lang] = word_lexicon(lang, words, (shares * weights[nearest]).sum(1) / shares.sum(1))
        plain[lang] = word_lexicon(lang, words, vectors)
    marks = dict.fromkeys(langs, _marks())
    sources = [
        Source(one, penalties[n])
        for n, one in (("near", near), ("vectors", plain), ("marks", marks))
    ]
    return TableFit("emotion", "passage", data.labels("emotion"), sources, penalties["own"], {})


def parts(kind: str, data: Data) -> list[Label]:
    """Return the stretches of text whose words are to tell of a kind."""
    labels = data.labels(kind)
    if kind == "antagonist":
        written = [label._replace(work="") for label in labels if label.source == "written"]
        return written + [label for label in suspects(data) if label.story.strip()]
    if kind == "ending":
        return _closes(labels, _LAST_FEATURES)
    return [unit for label in labels for unit in _units(label)] if kind == "climax" else labels


def head_labels(kind: str, data: Data) -> list[Label]:
    labels = data.labels(kind)
    if kind == "style":
        return [alone(label) for label in labels if len(label.text) < LONGEST_EXCERPT]
    if kind == "antagonist":
        return suspects(data)
    if kind == "ending":
        return labels + list(_spliced(labels))
    # Passages chosen for their cue words would teach a head how they were chosen.
    return [label for label in labels if kind != "emotion" or label.source != "chosen"]


def alone(label: Label) -> Label:
    return label._replace(story=label.text, start=0, end=len(label.text))


def _stands_alone(kind: str, label: Label) -> bool:
    return kind == "style" or (kind == "emotion" and label.source == "chosen")


def _taught_styles(teacher: Head, data: Data) -> Iterator[Label]:
    """Let the encoder label the scenes around the evenly drawn emotion labels."""
    labels = [label for label in data.labels("emotion") if label.source == "even"]
    for group in groups_of("emotion", labels, [Fold({}, {"style": teacher})] * FOLDS):
        passages, strings = group.passages, group.passages.strings()
        for label, text, middle in zip(group.labels, group.texts, group.middles(), strict=True):
            first = max(middle - ENCODER_REACH, passages.firsts[text])
            scene = slice(first, min(middle + ENCODER_REACH + 1, passages.firsts[text + 1]))
            scores = np.average(group.encoded["style"][scene], 0, passages.sizes[scene])
            shares = softmax(np.append(0, scores)[None] * _SHARPER)[0] * _TAUGHT_WEIGHT
            start = passages.places[first]
            end = passages.places[scene.stop - 1] + len(strings[scene.stop - 1])
            values = dict(zip(VALUES["style"], shares, strict=True))
            yield label._replace(start=start, end=end, values=values, source="taught")


def _closes(labels: list[Label], features: int) -> list[Label]:
    passages = Passages([label.story for label in labels])
    firsts, _ = Judge(passages, {}, {}).last_sentences(features)
    starts = passages.sentence_starts[firsts] - passages.text_starts[:-1]
    return [label._replace(start=at) for label, at in zip(labels, starts, strict=True)]


def _spliced(endings: list[Label]) -> Iterator[Label]:
    """Add each close to a story that ended the other way: few real ones turn so late."""
    simple = [one for one in endings if one.work.startswith("tinystories")]
    closes = _closes(simple, _SPLICED_FEATURES)
    for fold in range(FOLDS):
        happy, sad = (
            [c for c in closes if (c.fold, c.value) == (fold, v)] for v in ("happy", "sad")
        )
        for pair in zip(happy, sad, strict=False):
            for body, close in (pair, pair[::-1]):
                story = f"{body.story}\n\n{close.text}"
                yield close._replace(story=story, start=0, end=len(story), source="spliced")


def _units(climax: Label) -> Iterator[Label]:
    """Yield every unit of the story, as the climax or not."""
    passages = Passages([climax.story])
    starts = passages.sentence_starts[Judge(passages, {}, {}).units.firsts].tolist()
    for start, end in pairwise([*starts, len(climax.story)]):
        values = {"climax": 1.0} if start <= climax.start + 2 < end else {"none": 0.3}
        yield climax._replace(start=start, end=end, values=values)


def _company(lang: str, data: Data, seed: Model) -> Lexicon:
    keys, rows = company_lexicon(lang, data, seed)
    return Lexicon(keys, rows.astype(np.float32))


@cache
def _marks() -> Lexicon:
    """Punctuation, which has the same features in every language."""
    keys = np.array([own[0] for own in phrase_features(_MARKS)], np.uint32)
    return summed(keys, np.eye(len(keys), dtype=np.float32))


def _word_weights(lang: str, model: Model, data: Data) -> tuple[np.ndarray, np.ndarray]:
    words, vectors = word_vectors(lang, data)
    keys, offsets = text_features(words[:_LENT_WORDS])
    weights = model.sums(keys, offsets[:-1], offsets[1:]) * model.step
    return _unit(vectors[:_LENT_WORDS]), weights.astype(np.float32)


def _nearest(vectors: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for each vector its likeness to the nearest known ones, and their numbers."""
    columns = torch.from_numpy(known).T
    found = [(rows @ columns).topk(_NEAREST_WORDS) for rows in torch.from_numpy(vectors).split(128)]
    likeness, numbers = (torch.cat(part).numpy() for part in zip(*found, strict=True))
    return likeness, numbers


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
