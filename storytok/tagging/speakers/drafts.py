"""Drafts the cast of each work, for its user to correct."""

from collections import Counter
from collections.abc import Iterable

from storytok.cast import Member, as_cast
from storytok.story import Story
from storytok.tagging.speakers.analysis import Work
from storytok.tagging.speakers.characters.roles import ANTAGONIST, CONTROLS, PROTAGONIST
from storytok.tagging.speakers.language import language_code, load_language
from storytok.tagging.speakers.members import found_members
from storytok.tagging.speakers.works import read_in_windows
from storytok.text.language import base_code, identify

_NAMED_LEAD = 2  # where names speak this many times as often as nouns, the nouns are left out
_FEWEST_NAMED_TURNS = 8
_MANY_TURNS = 100


def draft_casts(stories: Iterable[Story]) -> dict[str, list[Member]]:
    """Return the speakers of each work, busiest first, read from all its chapters.

    A story without a work counts as one, under its id. A cast that the stories carry is kept.
    """
    works: dict[str, list[Story]] = {}
    for story in stories:
        if work := story.work or story.id:
            works.setdefault(work, []).append(story)
    return {work: _draft(chapters) for work, chapters in works.items()}


def _draft(chapters: list[Story]) -> list[Member]:
    texts = [chapter.text for chapter in chapters]
    lang = next((base_code(c.lang) for c in chapters if c.lang), None) or identify(
        max(texts, key=len)
    )
    given = {member["name"]: member for chapter in chapters for member in as_cast(chapter.cast)}
    work = Work(texts, list(given.values()), bool(given))
    members, turns, tags = dict(given), Counter[str](), Counter[str]()
    nouns, listed = set[str](), set(given)
    for _, attribution in read_in_windows(work, load_language(language_code(lang))):
        for found in found_members(attribution):
            name = found.member["name"]
            if name not in members:  # later windows take it for a member of their cast
                nouns |= {name} if found.is_noun else set()
                listed |= {name} if found.is_listed else set()
            members[name] = found.member
            turns[name] += found.turns
            tags[name] += found.tags
    # In a novel "the girl" is one girl here and another there. In a fable "the fox" is a name.
    by_noun = sum(turns[name] for name in nouns)
    names_lead = turns.total() - by_noun >= max(_NAMED_LEAD * by_noun, _FEWEST_NAMED_TURNS)
    doubtful = nouns if names_lead else set()
    if turns.total() >= _MANY_TURNS:  # among so many, some word will once seem to speak
        doubtful = doubtful | {name for name in members if tags[name] < 2 and name not in listed}
    leads = (CONTROLS[PROTAGONIST], CONTROLS[ANTAGONIST])
    members = {n: m for n, m in members.items() if n not in doubtful or m.get("control") in leads}
    return _without_shared_aliases(sorted(members.values(), key=lambda m: -turns[m["name"]]))


def _without_shared_aliases(cast: list[Member]) -> list[Member]:
    """Two windows may give one wording to two characters, which a cast file refuses."""
    claimed = {member["name"] for member in cast}
    for member in cast:
        member["aliases"] = [alias for alias in member.get("aliases", ()) if alias not in claimed]
        claimed.update(member["aliases"])
    return cast
