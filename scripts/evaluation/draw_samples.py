"""Draw passages to label for the evaluation, from works that no model was fitted on.

    python -m scripts.evaluation.draw_samples CORPUS emotion.de 100 SEED > to_label.tsv

Tags are too rare for a plain random sample, so passages are grouped by the tagger's answer and
each group is sampled apart. The output is shuffled and does not show that answer. Its columns are
story id, start, end, an empty label, the number of passages that the row stands for, and the text.
Fill in the labels, drop the text, and save it in `samples/`. A name such as `style.en.children`
draws from picture books alone.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import storytok
from scripts.evaluation.precision import Span, answers
from storytok.tagging.passages import Passages

TRAINING_LABELS = Path(__file__).parent.parent / "tagger_data" / "labels"
# In characters. A shorter passage cannot be judged alone.
LENGTHS = {"emotion": range(60, 330), "style": range(500, 800)}
UNTAGGED_SHARE = 0.25
PICTURE_BOOKS = ("asp/", "pb/")  # how the names of their works begin


def main(corpus: Path, name: str, size: int, seed: str) -> None:
    kind, lang, *children = name.split(".")
    stories = list(storytok.read(corpus / f"{lang}.jsonl"))
    labels = (TRAINING_LABELS / f"{kind}.{lang}.tsv").read_text()
    fitted_ids = {line.split()[0] for line in labels.splitlines()}
    fitted = {story.work for story in stories if story.id in fitted_ids}
    # The English emotion model is also fitted on Alm's tales, which are by these authors.
    authors = ("Grimm", "Andersen", "Potter") if (kind, lang) == ("emotion", "en") else ()
    unseen = [
        story
        for story in stories
        if story.work not in fitted
        and not any(author in str(story.meta["author"]) for author in authors)
        and (not children or story.work.startswith(PICTURE_BOOKS))
    ]
    spans = [span for story in unseen for span in candidates(story, kind)]
    groups = defaultdict(list)
    for span, answer in zip(spans, answers(spans, kind), strict=True):
        groups[answer].append(span)

    chance = random.Random(name + seed)
    untagged = groups.pop(None, [])
    # Square roots give the rare values more rows than their share.
    shares = {value: len(group) ** 0.5 for value, group in groups.items()}
    if "mysterious" in shares and not children:  # no public labels measure it
        shares["mysterious"] = sum(shares.values()) / 2
    unit = size * (1 - UNTAGGED_SHARE) / sum(shares.values())
    plan = [(untagged, size * UNTAGGED_SHARE), *((groups[v], shares[v] * unit) for v in shares)]
    rows = []
    for group, wanted in plan:
        drawn = chance.sample(group, min(round(wanted), len(group)))
        rows += [(span, len(group) / len(drawn)) for span in drawn]
    chance.shuffle(rows)
    for (story, start, end), weight in rows:
        text = " / ".join(filter(None, story.text[start:end].splitlines()))
        print(story.id, start, end, "", f"{weight:.1f}", text, sep="\t")


def candidates(story: storytok.Story, kind: str) -> Iterator[Span]:
    """Yield passages or, for style, excerpts of several."""
    width = 3 if story.lang in ("zh", "ja") else 1
    start = 0
    for end in [*Passages([story.text]).places.tolist()[1:], len(story.text)]:
        if (end - start) * width in LENGTHS[kind]:
            yield Span(story, start, end)
        if kind == "emotion" or (end - start) * width >= LENGTHS[kind].start:
            start = end


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), "".join(sys.argv[4:]))
