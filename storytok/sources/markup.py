"""Stories with their tags inline, for people to correct in an editor: writing and parsing.

    <story>
    id: fox
    mood: sad
    title: The Lamp

    <intro>It was late. <protagonist=Mimi>“Who is there?”<narrator> asked Mimi.
    </story>

Every "<" and ">" of the text is doubled, so text that spells a tag stays text.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

import msgspec

from storytok.errors import suggestion
from storytok.kinds import (
    BRIEF_KINDS,
    CAST,
    INLINE_KINDS,
    KEYWORDS,
    LANGUAGES,
    NARRATOR,
    OPENING_VALUES,
    UNNAMED,
)
from storytok.sources.field_names import SHIELDED, SPLIT
from storytok.sources.records import BadInput
from storytok.story import Story, Tag, control_name

OPEN, CLOSE = "<story>", "</story>"
HEADER = (
    "# storytok markup\n"
    "# Correct the tags, the text or the lines above it; then `build`, `learn` or `evaluate`.\n"
    "# A tag holds up to the next of its kind. <speaker_1=Ann> names who speaks.\n"
    "# In the text, << and >> stand for < and >.\n"
    + "".join(f"# {kind}: {' '.join(values)}\n" for kind, values in INLINE_KINDS.items())
    + "\n"
)
_NAMES = ("id", "lang", "work", "part", SPLIT)
_BRIEF_FIELDS = ("title", "prompt", "summary", KEYWORDS, CAST)
_OWN_FIELD = "brief."
_KEYS = (*_NAMES, *BRIEF_KINDS, *_BRIEF_FIELDS, "characters", "meta", "values", "tagged")
_KIND_OF = {value: kind for kind, values in INLINE_KINDS.items() for value in values}
# A doubled mark, a tag, or a slip: a tag that has lost its ">" or its "<".
_TAG = re.compile(r"<<|>>|<([^<>=\n]+)(?:=([^<>\n]*))?>|<(?=[^\W\d]|/)|>(?<=\w>)")
_UNSAFE_IN_NAME = re.compile(r"[<>%=\x00-\x1f]|^\s|\s$")


class MarkupError(BadInput):
    def __init__(self, line: int, error: str) -> None:
        super().__init__("broken markup", error)
        self.line = line  # from 0, within the story


def to_markup(story: Story, split: str | None = None) -> str:
    """Return a story as it stands in a file after `HEADER`. Tags lose source and confidence."""
    # A field that the brief repeats would have to be corrected in two places.
    meta = {k: v for k, v in story.meta.items() if k not in story.brief or v != story.brief[k]}
    own_split = meta.pop(SPLIT) if isinstance(meta.get(SPLIT), str) else None
    names = (story.id, story.lang, story.work, story.part, split or own_split)
    head: dict[str, Any] = dict(zip(_NAMES, names, strict=True))
    inline = []
    for tag in sorted(story.tags, key=lambda tag: tag.start):
        if tag.kind in BRIEF_KINDS and not tag.start:
            head[tag.kind] = tag.value
        else:
            inline.append(tag)
    meta = {k: v for k, v in meta.items() if k not in BRIEF_KINDS or v != head.get(k)}
    for field, content in story.brief.items():
        head[field if field in _BRIEF_FIELDS else _OWN_FIELD + field] = _brief_line(field, content)
    if CAST in head and _named_speakers(inline).keys() - story.brief[CAST].keys():
        head[CAST] = story.brief[CAST]  # as JSON, which reading does not complete
    used = [(tag.kind, tag.value) for tag in story.tags]
    used += [("character", control) for control in story.brief.get(CAST, ())]
    own = [f"{kind}:{value}" for kind, value in used if value not in _built_in(kind)]
    own += [f"{tag.kind}:{tag.value}" for tag in inline if tag.kind in BRIEF_KINDS]
    head["values"] = " ".join(dict.fromkeys(own)) or None
    head["tagged"] = " ".join(k for k in OPENING_VALUES if k in {t.kind for t in inline}) or None
    head["characters"], head["meta"] = list(story.cast) or None, meta or None
    lines = [f"{key}: {_written(value)}\n" for key, value in head.items() if value is not None]
    return f"{OPEN}\n{''.join(lines)}\n{_with_tags(story.text, inline)}\n{CLOSE}\n\n"


def parse_story(markup: str, known: Mapping[str, Iterable[str]]) -> tuple[str, dict[str, Any]]:
    """Return the text and the fields of what stands between the lines `OPEN` and `CLOSE`.

    `known` has more values by kind, beside the built-in ones and those that the story declares.
    """
    gap = re.search(r"(?:\A|\n)[ \t]*(?:\n|\Z)", markup)
    head_text, body = (markup[: gap.start()], markup[gap.end() :]) if gap else (markup, "")
    head = _read_head(head_text)
    lines = {key: line for key, (line, _) in head.items()}
    fields = {key: value for key, (_, value) in head.items()}
    values = {kind: set(listed) for kind, listed in INLINE_KINDS.items()}
    pairs = [pair.partition(":")[::2] for pair in str(fields.pop("values", "")).split()]
    for kind, value in [*pairs, *((k, v) for k, listed in known.items() for v in listed)]:
        values.setdefault(control_name(kind), set()).add(control_name(value))
    tags = []
    for kind in [key for key in fields if key in BRIEF_KINDS]:
        value, allowed = (
            control_name(str(fields.pop(kind))),
            {*_built_in(kind), *values.get(kind, ())},
        )
        if kind != "language" and value not in allowed:
            choices = ", ".join(dict.fromkeys([*_built_in(kind), *sorted(allowed)]))
            raise MarkupError(lines[kind], f"{_unknown(kind, value, allowed)} Known: {choices}.")
        tags.append(Tag(kind, value))
    brief = {
        key.removeprefix(_OWN_FIELD): fields.pop(key)
        for key in list(fields)
        if key in _BRIEF_FIELDS or key.startswith(_OWN_FIELD)
    }
    if is_typed := isinstance(brief.get(CAST), str):
        brief[CAST] = _read_cast(brief[CAST], lines[CAST])
    cast = brief[CAST] if isinstance(brief.get(CAST), dict) else {}
    for control in cast:
        if control_name(control) not in values["character"]:
            raise MarkupError(lines[CAST], _unknown("character", control, values["character"]))
    text, inline = _read_text(body, values, cast, markup.count("\n", 0, gap.end() if gap else 0))
    if is_typed:  # a speaker whom a person has added joins the cast
        brief[CAST] = cast | _named_speakers(inline) | cast
    # Whoever deletes a story's last mood or speaker means that it has none, not "tag it again".
    tagged = str(fields.pop("tagged", "")).split()
    present = {tag.kind for tag in inline}
    tags += [
        Tag(k, value) for k, value in OPENING_VALUES.items() if k in tagged and k not in present
    ]
    renamed = {"characters": "cast", "meta": SHIELDED}
    fields = {renamed.get(key, key): value for key, value in fields.items()}
    return text, fields | {"brief": brief, "tags": tags + inline}


def _named_speakers(tags: list[Tag]) -> dict[str, str]:
    """Return the first name of each control that stands for one character."""
    names: dict[str, str] = {}
    for tag in tags:
        if tag.name and tag.kind == "character" and tag.value not in (NARRATOR, UNNAMED):
            names.setdefault(tag.value, tag.name)
    return names


def _built_in(kind: str) -> Mapping[str, str]:
    return LANGUAGES if kind == "language" else INLINE_KINDS.get(kind) or BRIEF_KINDS.get(kind, {})


def _brief_line(field: str, content: Any) -> Any:
    """Keywords and a cast are written with commas, unless they hold commas themselves."""
    if isinstance(content, str):
        return content
    items = [f"{key}={name}" for key, name in content.items()] if field == CAST else list(content)
    parts = [*content.values()] if field == CAST else items
    is_plain = all(re.fullmatch(r"[^\s,，、]([^\n,，、]*[^\s,，、])?", part) for part in parts)
    return ", ".join(items) if is_plain and _written(items[0]) == items[0] else content


def _written(value: Any) -> str:
    """A value is plain text where that is one line and cannot be taken for JSON."""
    is_plain = isinstance(value, str) and value.isprintable() and value == value.strip()
    if is_plain and value and value[0] not in '"[{':
        return str(value)
    return msgspec.json.encode(value, enc_hook=str).decode()


def _with_tags(text: str, tags: list[Tag]) -> str:
    pieces, done = [], 0
    for tag in tags:
        spelling = tag.value if _KIND_OF.get(tag.value) == tag.kind else f"{tag.kind}:{tag.value}"
        spelling = _escaped(spelling) + (f"={_escaped(tag.name)}" if tag.name else "")
        pieces += [_as_text(text[done : tag.start]), f"<{spelling}>"]
        done = tag.start
    return "".join([*pieces, _as_text(text[done:])])


def _as_text(text: str) -> str:
    return text.replace("<", "<<").replace(">", ">>")


def _escaped(name: str) -> str:
    return _UNSAFE_IN_NAME.sub(lambda found: "".join(f"%{b:02X}" for b in found[0].encode()), name)


def _read_head(text: str) -> dict[str, tuple[int, Any]]:
    head: dict[str, tuple[int, Any]] = {}
    for number, line in enumerate(text.split("\n") if text else ()):
        key, colon, value = (part.strip() for part in line.partition(":"))
        key = key.lower()
        if not colon or not (key in _KEYS or key.startswith(_OWN_FIELD)):
            hint = suggestion(key, _KEYS) or " An empty line must stand before the story's text."
            raise MarkupError(number, f"{line[:40]!r} is no line such as `title: ...`.{hint}")
        if key in head:
            raise MarkupError(number, f"`{key}` is given twice. Keep one.")
        if value.startswith(('"', "[", "{")):
            try:
                head[key] = number, json.loads(value)
                msgspec.json.encode(head[key][1])  # refuses half a character
            except (ValueError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError) and _is_text(key):
                    head[key] = number, value  # such as `title: [Draft] The Lamp`
                    continue
                advice = 'Put it all in "quotes", with \\" for each quote inside.'
                raise MarkupError(
                    number, f"`{key}` starts like JSON but is not. {advice}"
                ) from None
        elif value:
            head[key] = number, value
    return head


def _is_text(key: str) -> bool:
    return key in ("title", "prompt", "summary") or key.startswith(_OWN_FIELD)


def _read_cast(line: str, number: int) -> dict[str, str]:
    pairs = [item.partition("=") for item in re.split("[,，]", line) if item.strip()]
    if not all(equals for _, equals, _ in pairs):
        raise MarkupError(number, "write the cast as `cast: protagonist=Mimi, speaker_1=the crow`.")
    return {control.strip(): name.strip() for control, _, name in pairs}


def _read_text(
    body: str, values: Mapping[str, set[str]], cast: Mapping[str, str], first_line: int
) -> tuple[str, list[Tag]]:
    pieces, tags, length, done = [], [], 0, 0

    controls: dict[str, tuple[str, str]] = {}

    def mistake(position: int, error: str) -> MarkupError:
        return MarkupError(first_line + body.count("\n", 0, position), error)

    for found in _TAG.finditer(body):
        pieces.append(body[done : found.start()] + found[0][0] * (found[0] in ("<<", ">>")))
        length, done = length + len(pieces[-1]), found.end()
        if mark := found[0] * (len(found[0]) == 1):
            around = body[max(0, done - 16) : done + 16]
            raise mistake(done, f"half a tag in {around!r}. For a plain {mark}, write {mark * 2}.")
        if found[1]:
            try:
                if found[1] not in controls:
                    controls[found[1]] = _control(unquote(found[1]), values)
                kind, value = controls[found[1]]
            except ValueError as error:
                raise mistake(found.start(), str(error)) from None
            name = unquote((found[2] or "").strip()) or (
                cast.get(value) if kind == "character" else None
            )
            tags.append(Tag(kind, value, length, name))
    text = "".join([*pieces, body[done:]])
    return text, [tag for tag in tags if tag.start < len(text)]


def _control(spelling: str, values: Mapping[str, set[str]]) -> tuple[str, str]:
    if f"<{spelling}>" in (OPEN, CLOSE):
        raise ValueError(f"a story must end with a line {CLOSE} before the next {OPEN}.")
    if spelling.startswith("/"):
        raise ValueError(f"delete <{spelling}>: a tag holds up to the next of its kind.")
    kind, _, value = map(control_name, spelling.rpartition(":"))
    if kind and kind not in values:
        raise ValueError(_unknown("kind", kind, values))
    kinds = [kind] if kind else [_KIND_OF[value]] if value in _KIND_OF else list(values)
    found = [kind for kind in kinds if value in values[kind]]
    if len(found) != 1:
        every = [value for kind in kinds for value in sorted(values[kind])]
        raise ValueError(_unknown("tag", value, every) + " For a plain <, write <<.")
    return found[0], value


def _unknown(what: str, word: str, known: Iterable[str]) -> str:
    return (
        f"unknown {what} {word!r}.{suggestion(word, known)} Declare one of your own above the "
        "story's text, as in `values: genre:fable`."
    )
