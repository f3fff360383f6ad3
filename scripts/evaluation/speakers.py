"""Quotation spans, speakers and roles, beside trivial baselines."""

import json
import lzma
import re
from bisect import bisect_right
from collections import Counter
from pathlib import Path

from scripts.evaluation import speaker_samples
from storytok import Story
from storytok.tagging.speakers import character_tags, draft_casts, find_quotations

_PLAIN_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”')


def run(labelled: Path, corpus: Path) -> None:
    for task, path in [("LitBank", "litbank"), ("KoCoNovel", "evaluate-only/koconovel")]:
        books = load(labelled, path)
        ours = [spoken_spans(book) for book in books]
        simple = [[m.span() for m in _PLAIN_QUOTATION.finditer(book["text"])] for book in books]
        for edges, trim in [("first to last word", True), ("with the marks", False)]:
            baseline = f"{span_f1(books, simple, trim):.2f} double marks"
            row(f"Quotation spans, {task}, F1, {edges}", span_f1(books, ours, trim), baseline)

    novels = load(labelled, "evaluate-only/pdnc")
    excerpts = load(labelled, "evaluate-only/wp2021")
    for task, books in [("English speakers, PDNC", novels), ("Chinese speakers, wp2021", excerpts)]:
        nearest = sum(map(nearest_name_hits, books)) / sum(len(book["quotes"]) for book in books)
        for setting, with_cast in [("cast given", True), ("raw text", False)]:
            outcomes = Counter(o for book in books for o, _ in speaker_outcomes(book, with_cast))
            accuracy = outcomes["right"] / outcomes.total()
            precision = outcomes["right"] / (outcomes["right"] + outcomes["wrong"])
            row(f"{task}, {setting}, accuracy", accuracy, f"{nearest:.2f} nearest cast name")
            row(f"{task}, {setting}, precision", precision, f"{nearest:.2f} nearest cast name")
            rest = [
                o == "right" for book in books[1::2] for o, _ in speaker_outcomes(book, with_cast)
            ]
            row(f"{task}, {setting}, accuracy on the odd half", sum(rest) / len(rest), "")

    fables = [fable for fable in load(labelled, "aesop_roles") if fable["protagonist"]]
    frequent = sum(most_mentioned(fable) == fable["protagonist"] for fable in fables) / len(fables)
    found = sum(is_protagonist(f, drafted_protagonist(f)) for f in fables) / len(fables)
    row("Protagonist, Aesop, accuracy", found, f"{frequent:.2f} most mentioned")
    tagged = [is_protagonist(f, name) for f in fables if (name := holder(f, "protagonist"))]
    task = f"Protagonist, Aesop, precision of the {len(tagged)} that speak, of {len(fables)}"
    row(task, sum(tagged) / len(tagged), f"{frequent:.2f} most mentioned")
    speaker_samples.run(corpus, labelled.parent / "modern")


def row(task: str, ours: float, baseline: str) -> None:
    print(f"| {task} | {ours:.3f} | {baseline} |")


def load(labelled: Path, name: str) -> list[dict]:
    with lzma.open(labelled / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def tags_of(book: dict, with_cast: bool = False) -> list:
    cast = (
        [{"name": c["name"], "aliases": c["aliases"]} for c in book["characters"]]
        if with_cast
        else ()
    )
    return character_tags([Story(book["text"], lang=book["lang"], cast=cast)])[0]


def spoken_spans(book: dict) -> list[tuple[int, int]]:
    """Return the utterances themselves: tags do not part two that have the same voice."""
    return find_quotations(Story(book["text"], lang=book["lang"]))


def span_f1(books: list[dict], found: list[list[tuple[int, int]]], trim: bool) -> float:
    """A span is right if both its ends are. The labels leave out the marks now and then."""

    def key(number: int, start: int, end: int) -> tuple[int, int, int]:
        inner = re.search(r"[^\W_](.*[^\W_])?", books[number]["text"][start:end], re.DOTALL)
        if trim and inner:
            return number, start + inner.start(), start + inner.end()
        return number, start, end

    gold = {key(n, q["start"], q["end"]) for n, book in enumerate(books) for q in book["quotes"]}
    ours = {key(n, *span) for n, spans in enumerate(found) for span in spans}
    return 2 * len(gold & ours) / (len(gold) + len(ours))


def plain(name: str) -> str:
    return re.sub(r"^the ", "", " ".join(name.lower().split()))


def speaker_outcomes(book: dict, with_cast: bool) -> list[tuple[str, object]]:
    """Return for each quotation "right", "wrong" or "unknown", and the tag at its middle."""
    tags = tags_of(book, with_cast)
    starts = [tag.start for tag in tags]
    names = {c["name"]: set(map(plain, [c["name"], *c["aliases"]])) for c in book["characters"]}
    outcomes = []
    for quote in book["quotes"]:
        index = bisect_right(starts, (quote["start"] + quote["end"]) // 2) - 1
        tag = tags[index] if index >= 0 else None
        if tag is None or tag.name is None:
            outcomes.append(("unknown", tag))
        else:
            right = names.get(quote["speaker"], {plain(quote["speaker"])})
            outcomes.append(("right" if plain(tag.name) in right else "wrong", tag))
    return outcomes


def nearest_name_hits(book: dict) -> int:
    """Count the quotations whose speaker is the cast member named nearest, outside quotations."""
    owners = {a: c["name"] for c in book["characters"] for a in [c["name"], *c["aliases"]]}
    edge = r"\b" if book["lang"] == "en" else ""
    choices = "|".join(map(re.escape, sorted(owners, key=len, reverse=True)))
    spans = sorted((quote["start"], quote["end"]) for quote in book["quotes"])
    names = [
        match
        for match in re.finditer(f"{edge}(?:{choices}){edge}", book["text"])
        if (before := bisect_right(spans, match.span())) == 0
        or spans[before - 1][1] <= match.start()
    ]
    starts, hits = [match.start() for match in names], 0
    for quote in book["quotes"]:
        after = bisect_right(starts, quote["start"])
        near = names[max(after - 1, 0) : after + 1]
        gaps = {max(quote["start"] - m.end(), m.start() - quote["end"]): m[0] for m in near}
        hits += bool(gaps) and owners[gaps[min(gaps)]] == quote["speaker"]
    return hits


def holder(book: dict, control: str) -> str | None:
    return next((tag.name for tag in tags_of(book) if tag.value == control), None)


def drafted_protagonist(fable: dict) -> str | None:
    """A protagonist who never speaks has no tag, but is in the drafted cast."""
    cast = draft_casts([Story(fable["text"], work="fable", lang="en")])["fable"]
    return next((m["name"] for m in cast if m.get("control") == "protagonist"), None)


def is_protagonist(fable: dict, name: str | None) -> bool:
    """The labels are single words: "old man" is "man"."""
    return bool(name) and fable["protagonist"] in [plain(name), *plain(name).split()]


def most_mentioned(fable: dict) -> str:
    return max((c["name"] for c in fable["characters"]), key=fable["text"].lower().count)
