"""The HTML report: one file, with no script and nothing to fetch."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import jinja2

from storytok.errors import StorytokError
from storytok.kinds import OPENING_VALUES
from storytok.paths import redacted
from storytok.report import charts, figures, problems
from storytok.report.figures import Sampled
from storytok.report.palette import colours
from storytok.report.works import largest_works
from storytok.shards import Shards
from storytok.shards.index import Origin
from storytok.shards.manifest import VAL
from storytok.story import Story, Tag

_CHART_LANGUAGES = 24
_SAMPLE_STORIES = 18
_EXCERPT_CHARACTERS = 1400


class Passage(NamedTuple):
    """Text in one voice and mood, after the controls that open it."""

    tags: list[Tag]
    text: str
    speaker: str | None
    mood: str | None


class Excerpt(NamedTuple):
    origin: Origin
    brief: dict[str, str]
    passages: list[Passage]
    is_cut: bool


def render(shards: Shards) -> str:
    if not len(shards):
        raise StorytokError(f"The {shards.split} split has no stories. Name another with --split.")
    manifest, tokenizer = shards.manifest, shards.tokenizer
    by_size = sorted(manifest.languages.items(), key=lambda item: -item[1].tokens)
    languages = {lang: counts for lang, counts in by_size if counts.stories}
    charted = list(languages)[:_CHART_LANGUAGES]
    stories = list(figures.sample(shards))
    shares = figures.shares(stories, tokenizer)
    counts = figures.tag_counts(manifest)
    palette = {kind: colours(tokenizer.controls, kind) for kind in tokenizer.controls}
    tag_charts = {
        kind: charts.value_shares(
            {lang: shares.by_kind[kind][lang] for lang in charted}, palette[kind]
        )
        for kind in tokenizer.controls
        if kind in counts and kind not in ("language", "length")  # these have tables of their own
    }
    density = {lang: languages[lang].tokens / languages[lang].characters for lang in charted}
    splits = {name: Shards(shards.files.given, name) for name in manifest.splits}
    works, work_count = largest_works(list(splits.values()))
    return _template().render(
        problems=[
            *problems.of_text(manifest.findings),
            *problems.of_validation(manifest, _languages_of(splits[VAL])),
            *problems.of_tags(shares, set(counts)),
            *problems.of_tokenizer(stories, tokenizer),
        ],
        works=works,
        work_count=work_count,
        name=redacted(shards.files.given),
        split=shards.split,
        manifest=manifest,
        languages=languages,
        density_chart=charts.bars(density, "tokens a character, controls included"),
        length_chart=charts.length_histogram(figures.length_histogram(shards)),
        tag_charts=tag_charts,
        arc_chart="emotion" in counts
        and charts.moods_along_arc(shares.along_arc, palette["emotion"]),
        sampled=len(stories),
        padding=list(figures.padding(shards)),
        rare=figures.rare_values(manifest, tokenizer.controls),
        few=figures.FEW_EXAMPLES,
        palette=palette,
        excerpts=[
            _excerpt(story.origin, tokenizer.decode_story(story.ids[: 2 * _EXCERPT_CHARACTERS]))
            for story in _a_few_of_each_language(stories, list(languages))
        ],
    )


def _languages_of(shards: Shards) -> set[str]:
    indexes = map(shards.shard_index, range(len(shards.entries)))
    return {shards.languages[lang] for index in indexes for lang in set(index["lang"].tolist())}


def _a_few_of_each_language(stories: list[Sampled], languages: list[str]) -> Iterator[Sampled]:
    by_language = defaultdict(list)
    for story in random.Random(0).sample(stories, len(stories)):
        by_language[story.origin.lang].append(story)
    in_turn = chain.from_iterable(zip_longest(*(by_language[lang] for lang in languages)))
    return islice(filter(None, in_turn), _SAMPLE_STORIES)


def _excerpt(origin: Origin, story: Story) -> Excerpt:
    text, at_place = story.text[:_EXCERPT_CHARACTERS], defaultdict(list)
    for tag in story.tags:
        at_place[tag.start].append(tag)
    starts = sorted({0, *(start for start in at_place if start < len(text))})
    in_force: dict[str, str | None] = {}
    passages = []
    for start, stop in zip(starts, [*starts[1:], len(text)], strict=True):
        tags = at_place[start]
        in_force |= {
            t.kind: None if t.value == OPENING_VALUES.get(t.kind) else t.value for t in tags
        }
        speaker, mood = in_force.get("character"), in_force.get("emotion")
        # The plain text of the narrator needs no label.
        labelled = [tag for tag in tags if in_force[tag.kind]]
        passages.append(Passage(labelled, text[start:stop], speaker, mood))
    brief = {field: _listed(value) for field, value in story.brief.items()}
    return Excerpt(origin, brief, passages, len(text) < len(story.text))


def _listed(value: str | list[str] | dict[str, str]) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} ({control})" for control, name in value.items())
    return value if isinstance(value, str) else ", ".join(value)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("storytok", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"n": "{:,}".format, "percent": "{:.1%}".format}
    return environment.get_template("page.html.jinja")
