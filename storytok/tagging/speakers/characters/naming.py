"""What characters and their controls are called."""

import numpy as np

from storytok.tagging.speakers.analysis import Analysis
from storytok.tagging.speakers.arrays import Array, ints
from storytok.tagging.speakers.characters.aliases import listed_names
from storytok.tagging.speakers.characters.roles import CONTROLS, GIVEN
from storytok.tagging.speakers.records import Role
from storytok.tagging.speakers.words.flags import SELF


def wordings(analysis: Analysis, mentions: Array[int]) -> list[str]:
    """Return the text of these mentions."""
    words, chosen, text = analysis.words, analysis.mentions[mentions], analysis.text
    starts, ends = words["start"][chosen["shown"]].tolist(), words["end"][chosen["last"]].tolist()
    found = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    for index in np.flatnonzero(chosen["shown"] < chosen["last"]).tolist():
        found[index] = " ".join(found[index].split())
    for index in np.flatnonzero(chosen["flags"] & SELF).tolist():
        found[index] = analysis.language.self_name
    return found


def names_and_controls(
    analysis: Analysis, roles: Array[Role], rows: Array[int]
) -> tuple[list[str], list[str]]:
    people = analysis.people
    names = wordings(analysis, people["mention"][people["name"][rows]])
    codes, members = roles["control"][rows].tolist(), people["member"][rows]
    controls = [CONTROLS[code] for code in codes]
    for index in np.flatnonzero(members).tolist():
        work = int(np.searchsorted(analysis.people_starts, rows[index], side="right")) - 1
        member = analysis.works[work].cast[members[index] - 1]
        names[index] = member["name"]
        if codes[index] == GIVEN:
            controls[index] = member["control"]
    return names, controls


def join_cast_names(analysis: Analysis) -> None:
    """Give to the cast's members every character who would be called by one of their names.

    The search for aliases passes over some uses, such as "will" in lower case or "I" in speech.
    """
    people, starts = analysis.people, analysis.people_starts
    rows, owners, known = np.arange(len(people), dtype=np.int32), dict[str, int](), None
    for number, (_, cast, _) in enumerate(analysis.works):
        if not cast:
            continue
        if cast is not known:
            known, owners = cast, {}
            for member, alias in listed_names(cast):
                owners.setdefault(alias.casefold(), member)
        own = ints(np.arange(starts[number], starts[number + 1]))
        own = own[people["same"][own] == own]
        members = people["member"][own].tolist()
        holders: dict[int, int] = dict(zip(members, own.tolist(), strict=True))
        names = wordings(analysis, people["mention"][people["name"][own]])
        for row, member, name in zip(own.tolist(), members, names, strict=True):
            if not member and (owner := owners.get(name.casefold(), 0)):
                rows[row] = people["same"][row] = holders.setdefault(owner, row)
                people["member"][row] = owner
    if known is not None:
        analysis.mentions["person"] = rows[analysis.mentions["person"]]
