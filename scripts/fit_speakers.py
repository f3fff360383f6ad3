"""Fits the conversation model and writes storytok/tagging/speakers/weights.npz.

    python scripts/fit_speakers.py LABELLED CORPUS

It learns from two sources: the speakers of LABELLED/litbank.jsonl.xz, and the unlabelled stories
of CORPUS/LANG.jsonl, where it hides the names of some speech tags and has to find them again.
"""

import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import torch

from storytok import Story
from storytok.tagging.speakers.analysis import analyse
from storytok.tagging.speakers.attribution.candidates import (
    CANDIDATE_FEATURES,
    LEVELS,
    SLOTS,
    TAG_SORT,
    TURN_FEATURES,
    describe_turns,
)
from storytok.tagging.speakers.attribution.conversation import (
    MOVES,
    SWAP,
    TAG_SCORES,
    UNITS,
    WEIGHTS_FILE,
    Weights,
    score_turns,
    speaker_probabilities,
    step,
    weigh,
)
from storytok.tagging.speakers.characters.people import find_people
from storytok.tagging.speakers.language import load_language
from storytok.tagging.speakers.words.flags import GENDER, PRONOUN, SELF, VAGUE

# The share of each language's stories that is used.
LANGUAGES = {"en": 1.0, "zh": 0.12, "de": 0.25, "fr": 0.25, "es": 0.25, "ru": 0.3}
# The corpus holds some of the novels that the model is measured on.
HELD_OUT = Path("evaluate-only/pdnc.jsonl.xz")
HIDDEN_SHARE = 0.3
STORIES_A_STEP = 24
LITBANK_BOOKS_A_STEP = 10
LITBANK_SHARE = 0.1  # of the steps; more, and its few books are learned by heart
EPOCHS = 6


@dataclass
class Example:
    candidates: np.ndarray
    features: np.ndarray
    context: np.ndarray
    bounds: np.ndarray
    right: np.ndarray  # [turn, place]: who may be the speaker; all, where nothing is known


def read(stories, code):
    analysis = analyse(stories, load_language(code))
    found = find_people(
        analysis.words,
        analysis.mentions,
        analysis.mention_starts,
        analysis.narrators,
        analysis.language.traits,
    )
    return analysis, *found


def described(analysis, people, firsts, answers):
    """`answers` holds the people who are right, for some turns."""
    arrays = describe_turns(
        analysis.mentions,
        analysis.mention_starts,
        people,
        firsts,
        analysis.turns,
        analysis.turn_starts,
    )
    right = np.ones(arrays[0].shape, bool)
    for turn, rows in answers.items():
        right[turn] = [row in rows and row > 0 for row in arrays[0][turn].tolist()]
        right[turn, 0] = not right[turn].any()
    return Example(*arrays, analysis.turn_starts, right)


def hidden_names_example(stories, code, random):
    """Replace some speech tags' names with a pronoun, or with nothing."""
    analysis, people, firsts = read(stories, code)
    turns, mentions = analysis.turns, analysis.mentions
    tags = mentions[turns["tag"]]
    named = (turns["is_close"] > 0) & (tags["person"] > 0) & (tags["flags"] & VAGUE == 0)
    named &= np.bincount(turns["tag"], minlength=1)[turns["tag"]] == 1
    hidden = np.flatnonzero(named & (random.random(len(turns)) < HIDDEN_SHARE))
    rows, spots = tags["person"][hidden], turns["tag"][hidden]
    genders = people["flags"][rows] & GENDER
    is_narrator = people["flags"][rows] & SELF > 0
    gets_pronoun = (genders > 0) & ~is_narrator & (random.random(len(hidden)) < 0.5)

    np.subtract.at(people["tags"], rows, 1)
    mentions["person"][spots] = mentions["speaks"][spots] = 0
    mentions["flags"][spots] = PRONOUN | genders
    turns["is_hidden"][hidden] = 1
    turns["tag"][hidden[~gets_pronoun]] = turns["verb"][hidden[~gets_pronoun]] = 0
    answers = {turn: {row} for turn, row in zip(hidden.tolist(), rows.tolist(), strict=True)}
    made = described(analysis, people, firsts, answers)
    # A name may bring in someone new. A real pronoun does not.
    made.right[hidden[gets_pronoun & made.right[hidden, 0]]] = True
    return made


def litbank_example(books, with_casts):
    casts = [
        [
            {"name": c["aliases"][0], "aliases": c["aliases"]}
            for c in b["characters"]
            if c["aliases"]
        ]
        for b in books
    ]
    stories = [
        Story(book["text"], cast=cast if with_casts else ())
        for book, cast in zip(books, casts, strict=True)
    ]
    analysis, people, firsts = read(stories, "en")
    words, answers = analysis.words, {}
    for number, book in enumerate(books):
        offset = analysis.text_starts[number]
        ending_at = {m[1] + offset: c["name"] for c in book["characters"] for m in c["mentions"]}
        votes = defaultdict(Counter)
        for mention in analysis.mentions[slice(*analysis.mention_starts[number : number + 2])]:
            if name := ending_at.get(words["end"][mention["last"]]):
                votes[int(mention["person"])][name] += 1
        for turn in range(*analysis.turn_starts[number : number + 2]):
            start = words["start"][analysis.turns["first"][turn]] - offset
            for quote in book["quotes"]:
                if quote["start"] <= start + 1 < quote["end"]:
                    speaker = quote["speaker"]
                    answers[turn] = {r for r, v in votes.items() if max(v, key=v.get) == speaker}
    return described(analysis, people, firsts, answers)


@numba.njit
def expected_moves(candidates, bounds, scores, moves, forward, backward):
    """Return how likely each move is into each turn."""
    expected = np.zeros(moves.shape)
    scratch, state, ahead = np.empty((3, SLOTS)), np.empty((SLOTS, SLOTS)), forward[0].copy()
    for story in range(len(bounds) - 1):
        for turn in range(bounds[story] + 1, bounds[story + 1]):
            weigh(backward[turn], scores[turn], ahead)
            for move in range(MOVES):
                alone = np.zeros(MOVES)
                alone[move] = moves[turn, move]
                before, now = candidates[turn - 1], candidates[turn]
                step(forward[turn - 1], before, now, alone, False, scratch, state)
                expected[turn, move] = (state * ahead).sum()
            expected[turn] /= expected[turn].sum()
    return expected


def expectations(chain, example):
    """Return the probability of each speaker and hearer, and of each move."""
    speakers = speaker_probabilities(chain, example.candidates, example.bounds)
    hearers = (chain.forward * chain.backward).sum(axis=1)
    roles = np.stack([speakers, hearers / hearers.sum(axis=1, keepdims=True)], axis=1)
    return roles, expected_moves(example.candidates, example.bounds, *chain)


def summed_rows(table, levels):
    index = torch.from_numpy(levels).long() + LEVELS * torch.arange(levels.shape[-1])
    rows = torch.nn.functional.embedding_bag(index.flatten(0, -2), table.flatten(0, 1), mode="sum")
    return rows.view(*levels.shape[:-1], -1)


def learn(weights, example):
    """Add the gradient of the answers' log-likelihood. Returns (answers found, answers)."""
    current = Weights(*(tensor.detach().numpy() for tensor in weights))
    chain = score_turns(example.candidates, example.features, example.context, current)
    roles, moves = expectations(chain, example)
    chain.scores[:, 0] *= example.right
    known_roles, known_moves = expectations(chain, example)

    units = summed_rows(weights.candidate, example.features)
    units = units + summed_rows(weights.turn, example.context)[:, None]
    scores = (units.relu() @ weights.output.T).transpose(1, 2)
    errors = roles - known_roles
    errors[TAG_SCORES[example.context[:, TAG_SORT]] > 0, 0] = 0  # those scores are fixed
    loss = (scores * torch.from_numpy(errors)).sum()
    loss += (
        summed_rows(weights.moves, example.context) * torch.from_numpy(moves - known_moves)
    ).sum()
    loss.backward()
    asked = np.flatnonzero(~example.right.all(axis=1))
    return np.array([example.right[asked, roles[asked, 0].argmax(axis=1)].sum(), len(asked)])


def corpus_blocks(labelled, corpus, random):
    with lzma.open(labelled / HELD_OUT, "rt", encoding="utf-8") as lines:
        held_out = {squeezed(json.loads(line)["work"]) for line in lines}
    for code, share in LANGUAGES.items():
        with (corpus / f"{code}.jsonl").open(encoding="utf-8") as lines:
            records = [json.loads(line) for line in lines if random.random() < share]
        stories = [
            Story(one_sentence_a_line(record["text"]) if random.random() < 0.15 else record["text"])
            for record in records
            if not any(title in squeezed(record["title"] + record["work"]) for title in held_out)
        ]
        random.shuffle(stories)
        for start in range(0, len(stories), STORIES_A_STEP):
            yield stories[start : start + STORIES_A_STEP], code


def one_sentence_a_line(text):
    """Lay a story out as some corpora do. Speech stays with its tag."""
    parts = re.split('(“[^”]*”|"[^"]*")', text)
    for index in range(0, len(parts), 2):
        narration = re.sub(r"(?<!Mr)(?<!Mrs)(?<!Dr)([.!?。！？]) *", "\\1\n\n", parts[index])
        parts[index] = re.sub("^ (?=[A-Z])", "\n\n", narration) if index else narration
    return "".join(parts)


def squeezed(title):
    return "".join(filter(str.isalnum, title.lower()))


def first_weights():
    torch.manual_seed(0)
    moves = torch.zeros(TURN_FEATURES, LEVELS, MOVES)
    moves[0, :, SWAP] = 3  # without a lead, nothing would tell the hearer from a bystander
    return Weights(
        (0.05 * torch.randn(CANDIDATE_FEATURES, LEVELS, UNITS)).requires_grad_(),
        (0.05 * torch.randn(TURN_FEATURES, LEVELS, UNITS)).requires_grad_(),
        (0.2 * torch.randn(2, UNITS)).requires_grad_(),
        moves.requires_grad_(),
    )


def main(labelled: Path, corpus: Path) -> None:
    random = np.random.default_rng(0)
    with lzma.open(labelled / "litbank.jsonl.xz", "rt", encoding="utf-8") as lines:
        books = [book for line in lines if (book := json.loads(line))["quotes"]]
    litbank = [
        litbank_example(books[start : start + LITBANK_BOOKS_A_STEP], with_casts)
        for start in range(0, len(books), LITBANK_BOOKS_A_STEP)
        for with_casts in (False, True)
    ]
    blocks = list(corpus_blocks(labelled, corpus, random))
    weights = first_weights()
    optimizer = torch.optim.AdamW(weights, weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, EPOCHS * len(blocks))
    for epoch in range(EPOCHS):
        found = np.zeros((2, 2))
        for block in random.permutation(len(blocks)):
            optimizer.zero_grad()
            found[0] += learn(weights, hidden_names_example(*blocks[block], random))
            if random.random() < LITBANK_SHARE:
                found[1] += learn(weights, litbank[random.integers(len(litbank))])
            optimizer.step()
            schedule.step()
        hidden, labels = found[:, 0] / found[:, 1]
        print(f"epoch {epoch + 1}: finds {hidden:.3f} of hidden names, {labels:.3f} of LitBank's")
    stored = {name: w.detach().numpy().astype(np.float16) for name, w in weights._asdict().items()}
    np.savez(WEIGHTS_FILE, **stored)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
