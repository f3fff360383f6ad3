"""Finds where a story refers to someone, and the part that each mention plays in its sentence."""

import numpy as np

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.jit.machine import int64
from storytok.tagging.speakers.aliases import match_alias
from storytok.tagging.speakers.kinds import (
    ADVERB,
    BREAK,
    CAPITAL,
    CITED,
    COLON,
    CROWD,
    DETERMINER,
    FUNCTION,
    GENDER,
    GIVEN_NAME,
    JOINED,
    LINK,
    MARK,
    NAMELESS,
    OBLIQUE,
    OWNER_MARK,
    PERSON,
    PLACE,
    PREPOSITION,
    PRONOUN,
    QUALIFIER,
    RELATIVE,
    SELF,
    SPOKEN,
    STOP,
    SUBJECT_MARK,
    TITLE,
    TOWARDS,
    VAGUE,
    VERB,
    WORD,
)
from storytok.tagging.speakers.language import PARTICLES, UNSPACED, Language
from storytok.tagging.speakers.spaced import follows_speech, learn_spaced, read_spaced
from storytok.tagging.speakers.table import SEED, Array, get, mix, new_table
from storytok.tagging.speakers.unspaced import learn_unspaced, read_unspaced

MENTION = np.dtype(
    [
        ("kind", "i8"),  # word kinds that hold of the whole mention; PERSON for a common noun
        ("title", "i8"),  # the keys of "Mr.", "Silas" and "Crake"; a lone word is `family`
        ("given", "i8"),
        ("family", "i8"),
        ("first", "i4"),  # words
        ("shown", "i4"),  # the first that belongs in a tag's name
        ("last", "i4"),
        ("member", "i4"),  # of the given cast, from 1
        ("near_member", "i4"),  # the member that it would be without its title
        ("person", "i4"),  # 0 for none
        ("role", "i4"),
        ("acts", "i4"),  # whether it is the subject of a sentence beside speech
        ("speaks", "i4"),  # 1 if it is the subject of a speech tag, 2 if it stands by the verb
    ],
    align=True,
)
# Roles in narration.
SUBJECT, MINOR_SUBJECT, HEARER, OWNER, OBJECT, LOCATION = range(6)
# Roles in speech.
CALLED, TALKED_OF = 6, 7
_STANDS_FOR_SOMEONE = TITLE | PRONOUN | OBLIQUE | PERSON
_PARTICLE = SUBJECT_MARK | OWNER_MARK | PREPOSITION


def find_mentions(
    text: Array, words: Array, ends: Array, language: Language, aliases: Array, casts: Array
) -> tuple[Array, Array]:
    """Return the mentions, and where each story's start. Mention 0 stands for none.

    `casts` holds the number of each story's cast in the table `aliases`, or 0.
    """
    mentions = np.empty(len(words) + 1, MENTION)
    starts = np.empty(len(ends), np.int64)
    known = new_table(int(np.diff(words["start"][ends]).max()) // 2 + 1)
    letters, habits = language.letters, language.habits
    _find(text, words, ends, letters, habits, aliases, casts, known, mentions, starts)
    return mentions[: starts[-1]], starts


@in_place_kernel
def _find(
    text: Array,
    words: Array,
    ends: Array,
    letters: Array,
    habits: int,
    aliases: Array,
    casts: Array,
    scratch: Array,
    mentions: Array,
    starts: Array,
) -> None:
    _clear(mentions[0], int64(0))
    count = 1
    for story in range(len(casts)):
        starts[story] = count
        at, stop = ends[story] + 1, ends[story + 1]
        size = 2
        while size <= (words[stop].start - words[at - 1].start if habits & UNSPACED else stop - at):
            size *= 2
        known = scratch[:size]
        for row in range(size):
            known[row, 0] = known[row, 1] = 0
        if habits & UNSPACED:
            learn_unspaced(text, words, at, stop, letters, habits, known)
        else:
            learn_spaced(words, at, stop, habits, known)

        has_subject = has_verb = False  # in the clause so far
        while at < stop:
            kind, mention = words[at].kind, mentions[count]
            if not kind & WORD or kind & CITED:
                if kind & (STOP | BREAK | COLON | MARK | SPOKEN) or habits & UNSPACED:
                    has_subject = has_verb = False
            elif (casts[story] or _may_open(text, words[at], letters, habits, known)) and _read(
                text, words, at, letters, habits, known, aliases, casts[story], mention
            ):
                mention.kind |= kind & SPOKEN
                mention.role = _role(words, mention, habits, has_subject, has_verb)
                has_subject |= mention.role <= MINOR_SUBJECT
                at, count = mention.last, count + 1
            has_verb |= kind & (VERB | (PREPOSITION if habits & UNSPACED else 0)) != 0
            at += 1
    starts[-1] = count


@hot_helper
def _may_open(text: Array, word: Array, letters: Array, habits: int, known: Array) -> bool:
    """A quick test that spares most words a closer look."""
    if not habits & UNSPACED:
        return bool(word.kind & (CAPITAL | DETERMINER | _STANDS_FOR_SOMEONE))
    first_letter = mix(SEED, int64(letters[text[word.start], 1]))
    return bool(word.kind & _STANDS_FOR_SOMEONE or get(known, first_letter))


@helper
def _clear(mention: Array, at: int) -> None:
    mention.kind = mention.title = mention.given = mention.family = 0
    mention.member = mention.near_member = mention.person = mention.speaks = mention.acts = 0
    mention.first = mention.shown = mention.last = at
    mention.role = OBJECT


@helper
def _read(
    text: Array,
    words: Array,
    at: int,
    letters: Array,
    habits: int,
    known: Array,
    aliases: Array,
    cast: int,
    mention: Array,
) -> bool:
    """Fill in the mention if one starts at this word."""
    kind, found = words[at].kind, False
    _clear(mention, at)
    if habits & UNSPACED:
        found = read_unspaced(text, words, at, letters, habits, known, mention)
    elif not kind & JOINED or kind & OWNER_MARK:
        found = read_spaced(words, at, habits, known, mention)
    if cast and not (kind & SPOKEN and kind & SELF):
        start = int64(mention.shown) if found else at
        for attempt in (at, start, start + 1, int64(mention.last)):
            if attempt > mention.last or (attempt > start and habits & UNSPACED):
                break
            member, last = match_alias(text, words, attempt, letters, aliases, cast, habits)
            if member and attempt > start and found:
                mention.near_member = mention.near_member or member
            elif member and (not found or last >= mention.last or habits & UNSPACED):
                mention.member, mention.last = member, last
                mention.kind = mention.kind & ~(VAGUE | PRONOUN) | kind & SELF
                found = True
                break
    if found:
        last_kind = words[mention.last].kind
        if habits & UNSPACED and last_kind & GIVEN_NAME and not mention.kind & GENDER:
            mention.kind |= last_kind & (GENDER | GIVEN_NAME)
        return True
    _clear(mention, at)
    if kind & SPOKEN:  # "Yes, sir"
        mention.kind = kind & GENDER | OBLIQUE
        return bool(kind & (VAGUE | TITLE) and _is_called(words, mention, habits))
    if kind & NAMELESS and not words[at + 1].kind & VERB:
        return False
    mention.kind = kind & (GENDER | PRONOUN | OBLIQUE | SELF | CROWD)
    if habits & PARTICLES and kind & CAPITAL:  # not a mere part of a longer word
        before, after = words[at - 1], words[at + 1]
        if (before.kind & CAPITAL and before.end == words[at].start) or not after.kind & _PARTICLE:
            return False
    return bool(kind & (PRONOUN | OBLIQUE))


@helper
def _is_called(words: Array, mention: Array, habits: int) -> bool:
    """Whether a mention in speech stands apart from the sentence: "Come, dear Ada, and see"."""
    at = mention.first - 1
    while words[at].kind & (QUALIFIER | OBLIQUE):
        at -= 1
    if words[mention.first].kind & DETERMINER and not words[mention.first].kind & SELF:
        return False
    return not (words[at].kind | words[mention.last + 1].kind) & WORD


@helper
def _role(words: Array, mention: Array, habits: int, has_subject: bool, has_verb: bool) -> int:
    if mention.kind & SPOKEN:
        return CALLED if _is_called(words, mention, habits) else TALKED_OF
    at = mention.first - 1
    while words[at].kind & QUALIFIER or (habits & UNSPACED and words[at].kind & DETERMINER):
        at -= 1
    before, after = words[at].kind, words[mention.last + 1].kind
    if after & OWNER_MARK and (habits & UNSPACED or after & JOINED):
        return OWNER
    is_possessive = mention.kind & OBLIQUE and words[mention.first].kind & DETERMINER
    if is_possessive and after & WORD and not after & FUNCTION:  # "her hand"
        return OWNER
    if habits & PARTICLES:
        if after & SUBJECT_MARK:
            return MINOR_SUBJECT if after & RELATIVE else SUBJECT
        return HEARER if after & TOWARDS else OBJECT
    is_pronoun = mention.kind & PRONOUN and not habits & UNSPACED
    if before & VERB and not (has_subject or habits & UNSPACED) and not mention.kind & OBLIQUE:
        inverted = follows_speech(words, at) or not words[at - 1].kind & WORD
        if inverted or is_pronoun or words[at - 1].kind & (LINK | ADVERB):
            return SUBJECT
    if not is_pronoun or mention.kind & OBLIQUE:
        if before & (TOWARDS | VERB) and not before & LINK:
            return HEARER
        if before & PREPOSITION and not before & (LINK | RELATIVE):
            return LOCATION if before & PLACE and not mention.kind & (PERSON | TITLE) else OBJECT
        if mention.kind & OBLIQUE and not mention.kind & PRONOUN:
            return OBJECT
    if before & RELATIVE:
        return MINOR_SUBJECT
    if is_pronoun or not before & WORD or before & LINK:
        if has_subject and not is_pronoun and not after & WORD:  # the last of a list of objects
            return OBJECT
        return SUBJECT
    if habits & UNSPACED:
        if before & OWNER_MARK and not has_verb:  # 他旁边的老人说
            return SUBJECT
        if has_subject:
            return OBJECT
        return SUBJECT if before & ADVERB else MINOR_SUBJECT
    return SUBJECT if after & VERB or (not has_subject and (has_verb or after & WORD)) else OBJECT
