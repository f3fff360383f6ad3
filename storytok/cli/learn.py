"""`storytok learn`: fit a tagger to labelled passages."""

import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click
import msgspec

from storytok.cli.flags import (
    Command,
    inputs_argument,
    json_option,
    with_settings,
)
from storytok.cli.printing import print_json, print_table
from storytok.cli.slow_tagging import tag_slowly
from storytok.config import Config, ReadOptions, TagOptions
from storytok.config.tagging import Teacher, TierOptions
from storytok.config.values import comma_parts
from storytok.errors import StorytokError
from storytok.paths import as_path, is_url, redacted
from storytok.story import Story, control_name
from storytok.text.escaping import printable

if TYPE_CHECKING:
    from storytok.tagging.fitting import Example
    from storytok.tagging.learning import Learned
    from storytok.tagging.model import Scope


@click.command(cls=Command)
@inputs_argument
@click.option("-o", "--out", metavar="FILE", help="Default: KIND.tagger.")
@click.option("--kind", help="The kind to learn, such as genre.")
@click.option(
    "--scope",
    type=click.Choice(["story", "passage"]),
    help="What one tag covers. Default: as labelled.",
)
@click.option("--cues", metavar="FILE", help="YAML file of words that signal each value.")
@click.option("--teacher", help="A model that labels what has no label.")
@click.option("--url", help="The teacher's OpenAI-compatible URL.")
@click.option("--values", default="", help="The teacher's choices, separated by commas.")
@click.option(
    "--sample",
    type=click.IntRange(min=1),
    default=2000,
    show_default=True,
    help="Passages or stories for the teacher or the tier to label.",
)
@json_option
@with_settings(TierOptions, ReadOptions)
def learn(
    inputs: list[str],
    out: str | None,
    kind: str | None,
    scope: "Scope | None",
    cues: str | None,
    teacher: str | None,
    url: str | None,
    values: str,
    sample: int,
    as_json: bool,
    config: Config,
) -> None:
    """Fit a tagger to labelled passages, or to a sample that a slower tier or teacher labels."""
    from storytok.sources import read
    from storytok.tagging import examples, learning

    if (url or values) and not teacher:
        raise StorytokError("--url and --values describe a teacher: name its model with --teacher.")
    by_tier = config.tagging != "fast"
    if teacher and by_tier:
        raise StorytokError("Both --teacher and --tagging say who labels the sample. Keep one.")
    signals = learning.read_cues(cues) if cues else None
    stories: Iterable[Story] = read(inputs, config)
    if not kind and len(config.teachers) == 1:
        kind = config.teachers[0].kind
    if not kind and by_tier:
        kind = examples.DEFAULT_KIND
    if not kind:
        stories = list(stories)
        kind = examples.likely_kind(stories)
    kind = control_name(kind)
    out = out or f"{kind}.tagger"
    _check_output(out)

    chosen = next((t for t in config.teachers if control_name(t.kind) == kind), None)
    if teacher:
        chosen = Teacher(kind=kind, values=tuple(comma_parts(values)), model=teacher, url=url)
    if chosen:
        labelled, scope = _with_teacher(stories, kind, scope or chosen.scope, chosen, sample)
    elif by_tier:
        labelled, scope = _with_tier(stories, kind, config, sample)
    else:
        stories = list(stories)
        scope = scope or examples.usual_scope(stories, kind)
        labelled = [example for story in stories for example in examples.own_examples(story, kind)]

    learned = learning.learn(labelled, kind=kind, scope=scope, cues=signals)
    learned.model.save(out)
    (_print_figures if as_json else _print_scores)(learned, redacted(out))
    _warn_if_no_better(learned)


def _check_output(out: str) -> None:
    """Refuse before any teacher is paid, and replace nothing but an earlier tagger."""
    from storytok.tagging.model import Model

    if not (is_url(out) or as_path(out).parent.is_dir()):
        raise StorytokError(f"Cannot write {out}: make the folder {as_path(out).parent} first.")
    if as_path(out).exists():
        try:
            Model.load(out)
        except StorytokError:
            raise StorytokError(
                f"{redacted(out)} exists and is not a tagger. Name another file with -o."
            ) from None


def _with_teacher(
    stories: Iterable[Story], kind: str, scope: "Scope | None", teacher: Teacher, size: int
) -> tuple[list["Example"], "Scope"]:
    """Keep the labelled passages, show them to the teacher, and add a sample that it labels."""
    from storytok.tagging import examples
    from storytok.tagging.teachers import Labeller

    scope = scope or examples.usual_scope([], kind)
    labelled: list[Example] = []
    cut = examples.whole if scope == "story" else examples.passages
    sample = examples.sample(_unlabelled(stories, kind, labelled), cut, size)
    shown = defaultdict(list, {value: list(texts) for value, texts in teacher.examples.items()})
    for example in labelled:
        shown[example.label].append(example.text)
    taught = examples.taught(sample, Labeller(msgspec.structs.replace(teacher, examples=shown)))
    _say_unlabelled(len(sample) - len(taught), len(sample))
    return labelled + taught, scope


def _with_tier(
    stories: Iterable[Story], kind: str, config: Config, size: int
) -> tuple[list["Example"], "Scope"]:
    """Keep the labelled passages, and add a sample that the tier labels."""
    from storytok.tagging import Tagger, examples
    from storytok.tagging.builtin import SCOPES

    if kind not in SCOPES:
        raise StorytokError(
            f"A tier can teach {', '.join(SCOPES)}, but not {kind!r}. For a kind of your own, "
            "label some records or name a --teacher."
        )
    labelled: list[Example] = []
    rest = _unlabelled(stories, kind, labelled)
    if SCOPES[kind] == "passage":
        sample = examples.sample(rest, examples.scenes, -(-size // examples.PASSAGES_A_SCENE))
    else:
        sample = examples.sample(rest, examples.whole, size)
    # A language model gives sections to whatever it reads, which tells its answers from failures.
    settings = {"tag": (kind, "structure"), "taggers": (), "teachers": ()}
    tagger = Tagger(TagOptions.load(config, **settings, no_tag=False, no_brief=False))
    tagged = tag_slowly(tagger, [Story(example.text, lang=example.lang) for example in sample])
    found = [
        examples.labels_from_tier(example, story, kind, bool(tagger.failures))
        for example, story in zip(sample, tagged, strict=True)
    ]
    _say_unlabelled(found.count([]), len(sample))
    return labelled + [example for some in found for example in some], SCOPES[kind]


def _unlabelled(stories: Iterable[Story], kind: str, labelled: list["Example"]) -> Iterator[Story]:
    """Yield the stories without labels, and add the others' examples to `labelled`."""
    from storytok.tagging.examples import own_examples

    for story in stories:
        if own := own_examples(story, kind):
            labelled.extend(own)
        else:
            yield story


def _say_unlabelled(count: int, asked: int) -> None:
    if count:
        print(f"{count:,} of the {asked:,} texts in the sample got no label.", file=sys.stderr)


def _warn_if_no_better(learned: "Learned") -> None:
    rival, theirs = "the built-in tagger", learned.builtin_macro_f1
    if theirs is None:
        rival, theirs = "always giving the commonest value", learned.baseline_macro_f1
    ours, theirs = round(learned.macro_f1, 2), round(theirs, 2)  # as they are printed
    if learned.held_out and ours <= theirs:
        print(
            f"On the held-out texts it did {'WORSE' if ours < theirs else 'no better'} than "
            f"{rival} ({ours:.2f} against {theirs:.2f}). Before you use it, learn again with more "
            "labels or a larger --sample.",
            file=sys.stderr,
        )
    if learned.model.kind in ("structure", "character"):
        print(
            "This file judges each passage alone, and would replace a built-in tagger that "
            "reads the whole story. Compare the two with `storytok evaluate` first.",
            file=sys.stderr,
        )


def _print_figures(learned: "Learned", out: str) -> None:
    model, figures = learned.model, learned._asdict()
    figures |= {"model": out, "scores": {v: s._asdict() for v, s in learned.scores.items()}}
    print_json({"kind": model.kind, "scope": model.scope, "langs": model.langs, **figures})


def _print_scores(learned: "Learned", out: str) -> None:
    model = learned.model
    rows = [(value, *score[:4]) for value, score in learned.scores.items()]
    print_table([printable(model.kind), "precision", "recall", "F1", "held out"], rows)
    builtin = learned.builtin_macro_f1
    before = "" if builtin is None else f", and the built-in tagger {builtin:.2f}"
    scored = sum(score.labelled for score in learned.scores.values())
    units = "passages" if model.scope == "passage" else "stories"
    print(
        f"Macro-F1 {learned.macro_f1:.2f} on {scored:,} held-out {units}; always giving "
        f"the commonest value scores {learned.baseline_macro_f1:.2f}{before}.\n"
        f"Wrote {printable(out)}, fitted on {learned.examples:,} labelled texts. It tags each "
        f"{model.scope} in {printable(', '.join(model.langs)) or 'any language'}: pass it to "
        "`build` or `tag` with --tagger."
    )
