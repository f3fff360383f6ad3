"""Finds where a story refers to someone, and the part that each mention plays in its sentence."""

from storytok.jit import helper, hot_helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, empty
from storytok.tagging.speakers.characters.aliases import match_alias
from storytok.tagging.speakers.characters.learning import learn_names
from storytok.tagging.speakers.characters.spaced import follows_speech, read_spaced
from storytok.tagging.speakers.characters.unspaced import STARTS_NAME, read_unspaced
from storytok.tagging.speakers.language import (
    CASES,
    NO_ARTICLES,
    PARTICLES,
    UNSPACED,
    VERB_FIRST,
    Language,
    Letter,
)
from storytok.tagging.speakers.records import (
    CALLED,
    HEARER,
    LOCATION,
    MINOR_SUBJECT,
    OBJECT,
    OWNER,
    SUBJECT,
    TALKED_OF,
    Mention,
    Word,
)
from storytok.tagging.speakers.table import SEED, Table, get, mix
from storytok.tagging.speakers.words.flags import (
    ADVERB,
    ALL_CAPITALS,
    BREAK,
    CAPITAL,
    CITED,
    COLON,
    CROWD,
    DETERMINER,
    ELDER,
    EMBEDDED,
    FUNCTION,
    GENDER,
    GIVEN_NAME,
    INDEFINITE,
    JOINED,
    LABEL,
    LINK,
    MANNER,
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

_STANDS_FOR_SOMEONE = TITLE | PRONOUN | OBLIQUE | PERSON | LABEL
_PARTICLE = SUBJECT_MARK | OWNER_MARK | PREPOSITION


def find_mentions(
    text: Array[int],
    words: Array[Word],
    ends: Array[int],
    works: Array[int],
    language: Language,
    aliases: Table,
    casts: Array[int],
) -> tuple[Array[Mention], Array[int]]:
    """Return the mentions, and where each chapter's start.

    `works` holds each work's first chapter, and `casts` the number of its cast in `aliases`, or 0.
    """
    mentions, starts = empty(Mention, len(words) + 1), empty(int, len(ends))
    tables, table_starts = learn_names(text, words, ends[works], language)
    letters, lexicon, traits = language.letters, language.lexicon, language.traits
    _find(
        text,
        words,
        ends,
        works,
        letters,
        lexicon,
        traits,
        aliases,
        casts,
        tables,
        table_starts,
        mentions,
        starts,
    )
    return mentions[: starts[-1]], starts


@in_place_kernel
def _find(
    text: Array[int],
    words: Array[Word],
    ends: Array[int],
    works: Array[int],
    letters: Array[Letter],
    lexicon: Table,
    traits: int,
    aliases: Table,
    casts: Array[int],
    tables: Table,
    table_starts: Array[int],
    mentions: Array[Mention],
    starts: Array[int],
) -> None:
    _clear(mentions[0], 0)
    count = 1
    for work in range(len(casts)):
        known = tables[table_starts[work] : table_starts[work + 1]]
        for chapter in range(works[work], works[work + 1]):
            starts[chapter], embedded = count, 0
            at, has_subject, has_verb = ends[chapter] + 1, False, False  # in the clause so far
            while at < ends[chapter + 1]:
                flags, mention = words[at].flags, mentions[count]
                if not flags & WORD or flags & CITED:
                    if flags & (STOP | BREAK | MARK):
                        embedded = 0
                    if flags & (STOP | BREAK | COLON | MARK | SPOKEN) or traits & UNSPACED:
                        has_subject = has_verb = False
                elif (casts[work] or _may_open(text, words[at], letters, traits, known)) and _read(
                    text, words, at, letters, lexicon, traits, known, aliases, casts[work], mention
                ):
                    mention.flags |= flags & (SPOKEN | INDEFINITE) | embedded
                    mention.role = _role(words, mention, traits, has_subject, has_verb)
                    has_subject |= mention.role <= MINOR_SUBJECT
                    if (
                        mention.role == SUBJECT
                        and mention.flags & PRONOUN
                        and mention.flags & GENDER
                    ):
                        embedded = EMBEDDED
                    at, count = mention.last, count + 1
                has_verb |= flags & (VERB | (PREPOSITION if traits & UNSPACED else 0)) != 0
                at += 1
    starts[len(ends) - 1] = count


@hot_helper
def _may_open(
    text: Array[int], word: Word, letters: Array[Letter], traits: int, known: Table
) -> bool:
    """A quick test that spares most words a closer look."""
    if word.flags & _STANDS_FOR_SOMEONE:
        return True
    if traits & UNSPACED:
        return get(known, mix(SEED, letters[text[word.start]].folded)) & STARTS_NAME != 0
    return bool(
        word.flags & (CAPITAL | DETERMINER) or (traits & NO_ARTICLES and get(known, word.key))
    )


@hot_helper
def _clear(mention: Mention, at: int) -> None:
    mention.flags = mention.title = mention.given = mention.family = 0
    mention.member = mention.near_member = mention.person = mention.speaks = 0
    mention.acts = mention.surname = 0
    mention.first = mention.shown = mention.last = at
    mention.role = OBJECT


@hot_helper
def _read(
    text: Array[int],
    words: Array[Word],
    at: int,
    letters: Array[Letter],
    lexicon: Table,
    traits: int,
    known: Table,
    aliases: Table,
    cast: int,
    mention: Mention,
) -> bool:
    """Fill in the mention if one starts at this word."""
    flags, found = words[at].flags, False
    _clear(mention, at)
    if flags & LABEL:
        found = _read_label(text, words, at, letters, traits, mention)
    elif traits & UNSPACED:
        found = read_unspaced(text, words, at, letters, lexicon, traits, known, mention)
    elif not flags & JOINED or flags & (OWNER_MARK | ELDER):
        found = read_spaced(words, at, traits, known, mention)
    if cast and not (flags & SPOKEN and flags & SELF):
        start = mention.shown if found else at
        for attempt in range(at, mention.last + 1):
            if attempt not in (at, start, start + 1) and attempt != mention.last:
                continue
            if attempt > start and traits & UNSPACED:
                break
            member, last = match_alias(text, words, attempt, letters, aliases, cast, traits)
            if member and attempt > start and found:
                mention.near_member = mention.near_member or member
            elif member and (not found or last >= mention.last or traits & UNSPACED):
                mention.member, mention.last = member, last
                mention.flags = mention.flags & ~(VAGUE | PRONOUN) | flags & SELF
                found = True
                break
    if found:
        last_flags = words[mention.last].flags
        if traits & UNSPACED and last_flags & GIVEN_NAME and not mention.flags & GENDER:
            mention.flags |= last_flags & (GENDER | GIVEN_NAME)
        return True
    _clear(mention, at)
    if flags & SPOKEN:  # "Yes, sir"
        mention.flags = flags & GENDER | OBLIQUE
        return bool(flags & (VAGUE | TITLE) and _is_called(words, mention))
    if flags & NAMELESS and not words[at + 1].flags & VERB:
        return False
    mention.flags = flags & (GENDER | PRONOUN | OBLIQUE | SELF | CROWD)
    if traits & PARTICLES and flags & CAPITAL:  # not a mere part of a longer word
        before, after = words[at - 1], words[at + 1]
        if (
            before.flags & CAPITAL and before.end == words[at].start
        ) or not after.flags & _PARTICLE:
            return False
    return bool(flags & (PRONOUN | OBLIQUE))


@helper
def _read_label(
    text: Array[int],
    words: Array[Word],
    first: int,
    letters: Array[Letter],
    traits: int,
    mention: Mention,
) -> bool:
    """A script's label is one name, whatever its words. It gets the keys of that name in prose."""
    while words[mention.last + 1].flags & LABEL:
        mention.last += 1
    head = words[mention.last]
    mention.flags = LABEL | head.flags & (GENDER | ALL_CAPITALS)
    if traits & UNSPACED:
        mention.family = SEED
        for at in range(words[first].start, head.end):
            mention.family = mix(mention.family, letters[text[at]].folded)
    else:
        mention.family = head.key
        if mention.last > first and words[first].flags & TITLE:
            mention.title = words[first].key
        elif mention.last > first:
            mention.given = words[first].key
    return True


@helper
def _is_called(words: Array[Word], mention: Mention) -> bool:
    """Whether a mention in speech stands apart from the sentence: "Come, dear Ada, and see"."""
    at = mention.first - 1
    while words[at].flags & (QUALIFIER | OBLIQUE):
        at -= 1
    if words[mention.first].flags & DETERMINER and not words[mention.first].flags & SELF:
        return False
    return not (words[at].flags | words[mention.last + 1].flags) & WORD


@helper
def _role(
    words: Array[Word], mention: Mention, traits: int, has_subject: bool, has_verb: bool
) -> int:
    if mention.flags & LABEL:
        return SUBJECT
    if mention.flags & SPOKEN:
        return CALLED if _is_called(words, mention) else TALKED_OF
    at = mention.first - 1
    while words[at].flags & QUALIFIER or (traits & UNSPACED and words[at].flags & DETERMINER):
        at -= 1
    before, after = words[at].flags, words[mention.last + 1].flags
    if after & OWNER_MARK and (traits & UNSPACED or after & JOINED):
        return OWNER
    if traits & CASES and after & JOINED and not after & CAPITAL:  # Turkish: "Ali'ye"
        return OBJECT
    is_possessive = mention.flags & OBLIQUE and words[mention.first].flags & DETERMINER
    if is_possessive and after & WORD and not after & FUNCTION:  # "her hand"
        return OWNER
    if traits & PARTICLES:
        if after & SUBJECT_MARK:
            return MINOR_SUBJECT if after & RELATIVE else SUBJECT
        return HEARER if after & TOWARDS else OBJECT
    is_pronoun = mention.flags & PRONOUN and not traits & UNSPACED
    if before & VERB and not (has_subject or traits & UNSPACED) and not mention.flags & OBLIQUE:
        inverted = follows_speech(words, at) or not words[at - 1].flags & WORD
        if inverted or is_pronoun or words[at - 1].flags & (LINK | ADVERB):
            return SUBJECT
    if traits & VERB_FIRST and not has_subject and not mention.flags & OBLIQUE:
        is_near = (before & (ADVERB | MANNER | OBLIQUE) or not before & FUNCTION) and before & WORD
        if is_near and words[at - 1].flags & VERB and follows_speech(words, at - 1):
            return SUBJECT  # "dit tout bas Marie"
    if not is_pronoun or mention.flags & OBLIQUE:
        if before & (TOWARDS | VERB) and not before & LINK:
            return HEARER
        if before & PREPOSITION and not before & (LINK | RELATIVE):
            return LOCATION if before & PLACE and not mention.flags & (PERSON | TITLE) else OBJECT
        if mention.flags & OBLIQUE and not mention.flags & PRONOUN:
            return OBJECT
    if before & RELATIVE:
        return MINOR_SUBJECT
    if is_pronoun or not before & WORD or before & LINK:
        if has_subject and not is_pronoun and not after & WORD:  # the last of a list of objects
            return OBJECT
        return SUBJECT
    if traits & UNSPACED:
        if before & OWNER_MARK and not has_verb:  # 他旁边的老人说
            return SUBJECT
        if has_subject:
            return OBJECT
        return SUBJECT if before & ADVERB else MINOR_SUBJECT
    return SUBJECT if after & VERB or (not has_subject and (has_verb or after & WORD)) else OBJECT
