"""Fits the conversation model and writes storytok/tagging/speakers/attribution/weights.npz.

    python -m scripts.fit_speakers LABELLED CORPUS

It learns from two sources: the speakers of LABELLED/litbank.jsonl.xz, and the unlabelled stories
of CORPUS/LANG.jsonl, where it hides names in speech tags and replies, and has to find them.
"""

import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numba
import numpy as np
import torch

from scripts.evaluation.draw_samples import is_held_out
from storytok.cast import as_cast
from storytok.tagging.speakers.analysis import Work, analyse
from storytok.tagging.speakers.attribution.candidates import describe_turns
from storytok.tagging.speakers.attribution.conversation import (
    MOVES,
    NETWORKS,
    SWAP,
    TAG_SCORES,
    UNITS,
    WEIGHTS_FILE,
    Weights,
    as_network,
    score_turns,
    speaker_probabilities,
    step,
    weigh,
)
from storytok.tagging.speakers.attribution.features import (
    CANDIDATE_FEATURES,
    IS,
    LEVELS,
    NAMED,
    TAG,
    TAG_SORT,
    TURN_FEATURES,
    Descriptions,
)
from storytok.tagging.speakers.language import load_language
from storytok.tagging.speakers.records import NEXT_PARAGRAPH
from storytok.tagging.speakers.words.flags import CROWD, GENDER, PERSON, PRONOUN, SELF, VAGUE

# The share of each language's stories that is used.
LANGUAGES = {"en": 1.0, "zh": 0.2, "de": 0.3, "fr": 0.3, "es": 0.3, "ru": 0.35, "ja": 1.0}
# The corpus holds some of the novels that the model is measured on.
HELD_OUT = Path("evaluate-only/pdnc.jsonl.xz")
HIDDEN_SHARE = 0.3
PRONOUN_SHARE, NOUN_SHARE = 0.4, 0.12  # of the hidden names; the others leave nothing
CALL_SHARE = 0.6
CHAPTERS_A_WORK, WORKS_A_STEP = 4, 8
LITBANK_BOOKS_A_STEP = 10
LITBANK_SHARE = 0.1  # of the steps; more, and its few books are learned by heart
EPOCHS = 6


@dataclass
class Example:
    described: Descriptions
    starts: np.ndarray  # each chapter's first turn
    right: np.ndarray  # [turn, slot]: who may be the speaker; all, where nothing is known


def example_of(analysis, answers):
    """`answers` holds the people who are right, for some turns."""
    described = describe_turns(analysis)
    right = np.ones(described.candidates.shape, bool)
    for turn, rows in answers.items():
        right[turn] = [row in rows and row > 0 for row in described.candidates[turn].tolist()]
        right[turn, 0] = not right[turn].any()
    # A noun in a speech tag that is not hidden speaks, under that wording.
    tagged = analysis.mentions["person"][analysis.turns["tag"]]
    by_noun = described.is_alias[tagged] > 0
    described.context[by_noun, TAG_SORT] = NAMED
    return Example(described, analysis.turn_starts, right)


def hidden_names_example(works, code, random):
    """Replace some speech tags' names with a pronoun, a vague noun, or nothing."""
    analysis = analyse(works, load_language(code))
    turns, mentions, people = analysis.turns, analysis.mentions, analysis.people
    tags = mentions[turns["tag"]]
    named = (turns["is_close"] > 0) & (tags["person"] > 0) & (tags["flags"] & VAGUE == 0)
    named &= np.bincount(turns["tag"], minlength=1)[turns["tag"]] == 1
    hidden = np.flatnonzero(named & (random.random(len(turns)) < HIDDEN_SHARE))
    rows, spots = tags["person"][hidden], turns["tag"][hidden]
    genders = people["flags"][rows] & GENDER
    lots = np.where(people["flags"][rows] & SELF > 0, 1, random.random(len(hidden)))
    gets_pronoun = (genders > 0) & (lots < PRONOUN_SHARE)
    gets_noun = (lots > PRONOUN_SHARE) & (lots < PRONOUN_SHARE + NOUN_SHARE)
    genders[gets_noun & (random.random(len(hidden)) < 0.3)] = 0
    gets_nothing = hidden[~gets_pronoun & ~gets_noun]

    np.subtract.at(people["tags"], rows, 1)
    mentions["person"][spots] = mentions["speaks"][spots] = 0
    mentions["flags"][spots] = np.where(gets_noun, PERSON | VAGUE, PRONOUN) | genders
    turns["is_hidden"][hidden[~gets_noun]] = 1
    turns["tag"][gets_nothing] = turns["verb"][gets_nothing] = 0
    answers = {turn: {row} for turn, row in zip(hidden.tolist(), rows.tolist(), strict=True)}
    example = example_of(analysis, answers | hide_calls(analysis, random))
    # A name may bring in someone new. A real pronoun does not.
    example.right[hidden[gets_pronoun & example.right[hidden, 0]]] = True
    return example


def hide_calls(analysis, random):
    """Return answers for turns that name no speaker, from whom the reply calls by name.

    These are less sure than hidden tags, but are real turns of the sorts that the model is for.
    """
    turns, mentions, people = analysis.turns, analysis.mentions, analysis.people
    tags, calls = mentions[turns["tag"][:-1]], turns["called"][1:]
    rows = mentions["person"][calls]
    is_open = (tags["person"] == 0) & (tags["flags"] & CROWD == 0) & (turns["is_hidden"][:-1] == 0)
    fits = (tags["flags"] | people["flags"][rows]) & GENDER != GENDER
    is_reply = (turns["gap"][1:] == NEXT_PARAGRAPH) & (rows > 0) & (people["tags"][rows] > 1)
    is_reply &= (people["flags"][rows] & PERSON == 0) & (turns["is_stranger"][:-1] == 0)
    chosen = np.flatnonzero(is_open & fits & is_reply & (random.random(len(rows)) < CALL_SHARE))
    mentions["person"][calls[chosen]] = turns["called"][chosen + 1] = 0
    return {turn: {row} for turn, row in zip(chosen.tolist(), rows[chosen].tolist(), strict=True)}


def litbank_example(books, with_casts):
    casts = [
        [
            {"name": c["aliases"][0], "aliases": c["aliases"]}
            for c in b["characters"]
            if c["aliases"]
        ]
        for b in books
    ]
    works = [
        Work([book["text"]], as_cast(cast) if with_casts else ())
        for book, cast in zip(books, casts, strict=True)
    ]
    analysis = analyse(works, load_language("en"))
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
    return example_of(analysis, answers)


@numba.njit
def expected_moves(candidates, bounds, scores, moves, forward, backward):
    """Return how likely each move is into each turn."""
    expected = np.zeros(moves.shape)
    scratch, state, ahead = forward[0, :3].copy(), forward[0].copy(), forward[0].copy()
    for story in range(len(bounds) - 1):
        for turn in range(bounds[story] + 1, bounds[story + 1]):
            weigh(backward[turn], scores[turn], ahead)
            for move in range(MOVES):
                alone = np.zeros(MOVES, np.float32)
                alone[move] = moves[turn, move]
                before, now = candidates[turn - 1], candidates[turn]
                step(forward[turn - 1], before, now, alone, False, scratch, state)
                expected[turn, move] = (state * ahead).sum()
            expected[turn] /= expected[turn].sum()
    return expected


def expectations(chain, example):
    """Return the probability of each speaker and hearer, and of each move."""
    candidates, starts = example.described.candidates, example.starts
    speakers = speaker_probabilities(chain, candidates, starts[:-1], starts[1:])
    hearers = (chain.forward * chain.backward).sum(axis=1)
    roles = np.stack([speakers, hearers / hearers.sum(axis=1, keepdims=True)], axis=1)
    return roles, expected_moves(candidates, starts, *chain)


def summed_rows(table, levels):
    index = torch.from_numpy(levels).long() + LEVELS * torch.arange(levels.shape[-1])
    rows = torch.nn.functional.embedding_bag(index.flatten(0, -2), table.flatten(0, 1), mode="sum")
    return rows.view(*levels.shape[:-1], -1)


def learn(weights, example):
    """Add the gradient of the answers' log-likelihood. Returns (answers found, answers)."""
    current = as_network(averaged([weights] * NETWORKS))
    chain = score_turns(example.described, current)
    roles, moves = expectations(chain, example)
    chain.scores[:, 0] *= example.right
    known_roles, known_moves = expectations(chain, example)

    units = summed_rows(weights.candidate, example.described.features)
    units = units + summed_rows(weights.turn, example.described.context)[:, None]
    scores = (units.relu() @ weights.output.T).transpose(1, 2)
    errors = roles - known_roles
    is_fixed = TAG_SCORES[example.described.context[:, TAG_SORT]] > 0
    errors[is_fixed, 0] = 0
    errors[is_fixed, 1, 1:] *= example.described.features[is_fixed, 1:, TAG] != IS
    loss = (scores * torch.from_numpy(errors)).sum()
    loss += (
        summed_rows(weights.moves, example.described.context)
        * torch.from_numpy(moves - known_moves)
    ).sum()
    loss.backward()
    asked = np.flatnonzero(~example.right.all(axis=1))
    return np.array([example.right[asked, roles[asked, 0].argmax(axis=1)].sum(), len(asked)])


def corpus_blocks(labelled, corpus, random):
    """Yield a few chapters that follow one another in a work, from each of several works."""
    with lzma.open(labelled / HELD_OUT, "rt", encoding="utf-8") as lines:
        held_out = {squeezed(json.loads(line)["work"]) for line in lines}
    for code, share in LANGUAGES.items():
        with (corpus / f"{code}.jsonl").open(encoding="utf-8") as lines:
            records = [r for r in map(json.loads, lines) if not is_held_out(r)]
        records = [
            r for r in records if not any(t in squeezed(r["title"] + r["work"]) for t in held_out)
        ]
        works = []
        for _, run in groupby(records, lambda r: r["work"] if "part" in r else r["id"]):
            texts = [record["text"] for record in run]
            for start in range(0, len(texts), CHAPTERS_A_WORK):
                if random.random() < share:
                    lay_out = one_sentence_a_line if random.random() < 0.15 else str
                    works.append(Work(list(map(lay_out, texts[start : start + CHAPTERS_A_WORK]))))
        random.shuffle(works)
        for start in range(0, len(works), WORKS_A_STEP):
            yield works[start : start + WORKS_A_STEP], code


def one_sentence_a_line(text):
    """Lay a story out as some corpora do. Speech stays with its tag."""
    parts = re.split('(“[^”]*”|"[^"]*")', text)
    for index in range(0, len(parts), 2):
        narration = re.sub(r"(?<!Mr)(?<!Mrs)(?<!Dr)([.!?。！？]) *", "\\1\n\n", parts[index])
        parts[index] = re.sub("^ (?=[A-Z])", "\n\n", narration) if index else narration
    return "".join(parts)


def squeezed(title):
    return "".join(filter(str.isalnum, title.lower()))


def first_weights(seed):
    torch.manual_seed(seed)
    units, moves = UNITS // NETWORKS, torch.zeros(TURN_FEATURES, LEVELS, MOVES)
    moves[0, :, SWAP] = 3  # without a lead, nothing would tell the hearer from a bystander
    return Weights(
        (0.05 * torch.randn(CANDIDATE_FEATURES, LEVELS, units)).requires_grad_(),
        (0.05 * torch.randn(TURN_FEATURES, LEVELS, units)).requires_grad_(),
        (0.2 * torch.randn(2, units)).requires_grad_(),
        moves.requires_grad_(),
    )


def averaged(networks):
    """Return the weights of one network that scores as these do on average."""
    candidate, turn, output, moves = (
        [w.detach().numpy() for w in part] for part in zip(*networks, strict=True)
    )
    side_by_side = [np.concatenate(part, axis=-1) for part in (candidate, turn, output)]
    return Weights(*side_by_side[:2], side_by_side[2] / len(networks), np.mean(moves, axis=0))


def fit(labelled, corpus, litbank, seed):
    random = np.random.default_rng(seed)
    blocks = list(corpus_blocks(labelled, corpus, random))
    weights = first_weights(seed)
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
    return weights


def main(labelled: Path, corpus: Path) -> None:
    with lzma.open(labelled / "litbank.jsonl.xz", "rt", encoding="utf-8") as lines:
        books = [book for line in lines if (book := json.loads(line))["quotes"]]
    litbank = [
        litbank_example(books[start : start + LITBANK_BOOKS_A_STEP], with_casts)
        for start in range(0, len(books), LITBANK_BOOKS_A_STEP)
        for with_casts in (False, True)
    ]
    weights = averaged([fit(labelled, corpus, litbank, seed) for seed in range(NETWORKS)])
    np.savez(WEIGHTS_FILE, **{name: w.astype(np.float16) for name, w in weights._asdict().items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
