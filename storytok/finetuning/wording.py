"""Controls and briefs in plain words: those that a model already knows."""

from collections.abc import Iterator

from storytok import kinds
from storytok.controls import Control
from storytok.story import Story

_ORDINALS = "first second third fourth fifth sixth seventh eighth".split()
_MIDDLING_WORDS = 200  # a length that is neither short nor long
_KIND_WEIGHT = 0.5  # so that <mood:sad>, <ending:sad> and <sad> start alike, but not the same
_ROLES = {"protagonist": "The main character is", "antagonist": "The villain is"}
_PHRASES = {
    "ending": {
        "happy": "It has a happy ending.",
        "sad": "It has a sad ending.",
        "open": "Its ending is open.",
    },
    "chapter": {
        "first": "It is the first chapter of a longer work.",
        "middle": "It is a middle chapter of a longer work.",
        "last": "It is the last chapter of a longer work.",
    },
}


def describing_words(control: Control) -> dict[str, float]:
    """Return the words that a control's embedding starts from, each with its weight."""
    kind, value = control.kind, control.value
    if kind == "length" and value.isdecimal():
        long = int(value) ** 2 / (int(value) ** 2 + _MIDDLING_WORDS**2)
        return {"short": 1 - long, "long": long, value: _KIND_WEIGHT}
    if kind == "character" and value in kinds.SPEAKERS:
        return {_ORDINALS[kinds.SPEAKERS.index(value)]: 1.0, "speaker": _KIND_WEIGHT}
    if kind == "language":
        value = kinds.LANGUAGES.get(value, value)
    return {_spaced(kind): _KIND_WEIGHT, _spaced(value): 1.0}


def request(story: Story, before: str = "") -> str:
    """Return a story's brief as a person would ask for it. `before` is text to go on from."""
    opening = {tag.kind: tag.value for tag in story.tags if tag.start == 0}
    asked = story.brief.get("prompt")
    wishes = " ".join([*_controls(opening), *_fields(story)])
    if before:
        return f"{f'Continue the story. {wishes}'.strip()}\n\n{before.strip()}"
    if asked:
        return f"{asked}\n\n{wishes}" if wishes else str(asked)
    return f"Write a story. {wishes}".strip()


def _controls(opening: dict[str, str]) -> Iterator[str]:
    for kind, value in opening.items():
        if kind == "language":
            yield f"Write in {kinds.LANGUAGES.get(value, value)}."
        elif kind == "length" and value.isdecimal():
            unit = "characters" if opening.get("language") in ("zh", "ja") else "words"
            yield f"Make it about {value} {unit} long."
        elif value in _PHRASES.get(kind, ()):
            yield _PHRASES[kind][value]
        elif kind == "style" or kind not in kinds.INLINE_KINDS:  # the others soon change
            yield f"Its {_spaced(kind)} is {_spaced(value)}."


def _fields(story: Story) -> Iterator[str]:
    for field, value in story.brief.items():
        if field == kinds.CAST:
            yield from (
                f"{words} {value[role]}." for role, words in _ROLES.items() if role in value
            )
            if others := [name for role, name in value.items() if role not in _ROLES]:
                yield f"The cast includes {', '.join(others)}."
        elif field == kinds.KEYWORDS:
            yield f"Use these words: {', '.join(value)}."
        elif field != "prompt":
            yield f'Its {_spaced(field)} is "{value}".'


def _spaced(name: str) -> str:
    return name.replace("_", " ")
