"""The cast that a reading of one work shows, in the form of a cast file."""

from typing import NamedTuple

import numpy as np

from storytok.cast import Cast, Member
from storytok.tagging.speakers.arrays import ints
from storytok.tagging.speakers.characters.aliases import listed_names
from storytok.tagging.speakers.characters.naming import names_and_controls, wordings
from storytok.tagging.speakers.characters.roles import PROTAGONIST
from storytok.tagging.speakers.language import UNSPACED
from storytok.tagging.speakers.tags import Attribution
from storytok.tagging.speakers.words.flags import GIVEN_NAME, PERSON, TITLE


class Found(NamedTuple):
    member: Member
    turns: int
    is_noun: bool  # a common noun, such as "the girl"
    tags: int  # speech tags that name it
    is_listed: bool  # it has a title or a known given name, or is in the given cast


def found_members(attribution: Attribution) -> list[Found]:
    """Return those who speak and the protagonist, the busiest first."""
    analysis, _, _, roles = attribution
    people, given = analysis.people, {member["name"]: member for member in analysis.works[0].cast}
    rows = ints(np.flatnonzero((roles["turns"] > 0) | (roles["control"] == PROTAGONIST)))
    rows = rows[np.argsort(-roles["turns"][rows], kind="stable")]
    aliases: dict[int, list[str]] = {row: [] for row in rows.tolist()}
    is_noun = people["flags"] & PERSON > 0
    # Any Chinese word may end like a name.
    sure_flags = TITLE if analysis.language.traits & UNSPACED else TITLE | GIVEN_NAME
    for row, wording in enumerate(wordings(analysis, people["mention"])):
        whole = int(people["same"][row])
        # "Ada" may be introduced as "a girl", but not every girl is Ada.
        if whole in aliases and (is_noun[people["name"][whole]] or not is_noun[row]):
            aliases[whole].append(wording)

    found, claimed = [], {alias for _, alias in listed_names(list(given.values()))}
    names, controls = names_and_controls(analysis, roles, rows)
    all_names, claimed_names = set(names), set[str]()
    for row, name, control in zip(rows.tolist(), names, controls, strict=True):
        if name in claimed_names or (name in claimed and name not in given):
            continue  # two rows can read alike, such as a noun and a name
        new = [a for a in dict.fromkeys(aliases[row]) if a not in claimed and a not in all_names]
        claimed.update(new)
        claimed_names.add(name)
        known = given[name].get("aliases", []) if name in given else []
        member = Member(name=name, aliases=[*known, *new])
        if control != "speaker":
            member["control"] = control
        person, is_given = people[row : row + 1], name in given
        noun = bool(
            is_noun[person["name"][0]] and 2 * person["capitals"][0] < person["mentions"][0]
        )
        is_listed = is_given or bool(person["flags"][0] & sure_flags)
        turns, tags = int(roles["turns"][row]), int(person["tags"][0])
        found.append(Found(member, turns, noun and not is_given, tags, is_listed))
    return found


def carried_cast(attribution: Attribution) -> Cast:
    """Return the cast that the work was read with, and all who now have a control."""
    cast = {member["name"]: member for member in attribution.analysis.works[0].cast}
    found = (entry.member for entry in found_members(attribution))
    return list(
        (cast | {member["name"]: member for member in found if "control" in member}).values()
    )
