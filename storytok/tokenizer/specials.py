"""The five specials, and how a pretrained vocabulary gets those that it lacks."""

from typing import NamedTuple

import msgspec

from storytok.config.training import SpecialSpellings
from storytok.controls import Controls
from storytok.tokenizer.vocabulary import Vocabulary

ROLES = ("pad", "bos", "eos", "unk", "cont")


class Special(msgspec.Struct, frozen=True):
    id: int
    spelling: str


Specials = dict[str, Special]  # by role


class Parts(NamedTuple):
    """What a `Tokenizer` is made of."""

    vocabulary: Vocabulary
    specials: Specials
    controls: Controls
    files: dict[str, bytes] | None = None  # all that `save` would write, if a folder had it


def stock_parts(vocabulary: Vocabulary) -> Parts:
    """Return a pretrained vocabulary's parts: it has no controls yet."""
    specials = completed_specials(vocabulary)
    first_id = max(vocabulary.size, *(special.id + 1 for special in specials.values()))
    return Parts(vocabulary, specials, Controls({}, first_id=first_id))


def spellings(specials: Specials, controls: Controls) -> dict[int, str]:
    names = {special.id: special.spelling for special in specials.values()}
    return names | {id: control.spelling for id, control in controls.by_id.items()}


def is_appended_spelling(piece: str) -> bool:
    return piece.replace("SPECIAL:", "") in msgspec.structs.astuple(SpecialSpellings())


def spare_spelling(id: int) -> str:
    return f"<SPARE_{id}>"  # controls are in lower case, so none is spelled like this


def completed_specials(vocabulary: Vocabulary) -> Specials:
    """Return its own specials, and the next free ids for roles that it lacks or leaves to EOS."""
    own, next_id = vocabulary.special_ids, vocabulary.size
    specials = {}
    for role in ROLES:
        if role in own and (role == "eos" or own[role] != own.get("eos")):
            specials[role] = Special(own[role], vocabulary.pieces[own[role]])
            continue
        spelling = getattr(SpecialSpellings(), role)
        while vocabulary.has_piece(spelling):
            spelling = f"<SPECIAL:{spelling[1:]}"
        specials[role] = Special(next_id, spelling)
        next_id += 1
    return specials


def stock_specials(specials: Specials, vocabulary: Vocabulary) -> Specials:
    """Return the specials while no control is appended: EOS stands in for the new ones."""
    eos = specials["eos"]
    if eos.id >= vocabulary.size:  # with no EOS of its own, it cannot stay as it is
        return specials
    return {role: one if one.id < vocabulary.size else eos for role, one in specials.items()}
