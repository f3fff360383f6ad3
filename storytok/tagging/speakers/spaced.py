"""Names and noun phrases in languages with spaces and capitals.

`learn_spaced` first reads the whole story for words that stand for someone: those with a capital
inside a sentence, and nouns that speak. `read_spaced` then reads one phrase.
"""

from storytok.jit import helper
from storytok.tagging.speakers.kinds import (
    ALL_CAPITALS,
    BREAK,
    CAPITAL,
    CITED,
    COMMA,
    COMMON,
    DETERMINER,
    FUNCTION,
    GENDER,
    GIVEN_NAME,
    JOINED,
    MANNER,
    NAMELESS,
    OWNER_MARK,
    PERSON,
    PREPOSITION,
    PRONOUN,
    QUALIFIER,
    SPOKEN,
    STOP,
    SURNAME,
    TITLE,
    VAGUE,
    VERB,
    VILLAIN,
    WORD,
)
from storytok.tagging.speakers.language import BARE_NOUNS, CAPITAL_NOUNS, NOUNS_FIRST, SUBJECT_FIRST
from storytok.tagging.speakers.table import Array, get, put

_IS_NAME = 1
_SPEAKS = 2
_PHRASE_WORDS = 4


@helper
def learn_spaced(words: Array, first: int, last: int, habits: int, known: Array) -> None:
    for at in range(first, last):
        word, before = words[at], words[at - 1].kind
        if word.kind & CAPITAL and not word.kind & (FUNCTION | CITED):
            inside = before & (WORD | COMMA) and (before ^ word.kind) & SPOKEN == 0
            if habits & CAPITAL_NOUNS or word.kind & ALL_CAPITALS:
                inside = before & (VERB | TITLE)
            speaks = words[at + 1].kind & VERB and not word.kind & (COMMON | SPOKEN | MANNER)
            if inside or speaks:
                put(known, word.key, get(known, word.key) | _IS_NAME)
        elif word.kind & DETERMINER and not word.kind & (SPOKEN | JOINED):
            head = _speaking_noun(words, at, habits)
            if head:
                put(known, words[head].key, get(known, words[head].key) | _SPEAKS)


@helper
def _speaking_noun(words: Array, determiner: int, habits: int) -> int:
    """Return the noun of `"…," said the teapot` or of `the teapot said, "…"`, or 0."""
    head, at = 0, determiner + 1
    while words[at].kind & WORD and at <= determiner + _PHRASE_WORDS:
        kind = words[at].kind
        if kind & OWNER_MARK:
            return 0
        if kind & (FUNCTION | VERB | SPOKEN) or (head and kind & MANNER and not kind & PERSON):
            break
        is_settled = words[head].kind & (PERSON | CAPITAL) or (head and habits & NOUNS_FIRST)
        if not kind & (QUALIFIER | MANNER) and (not is_settled or kind & JOINED):
            head = at
        at += 1
    if habits & CAPITAL_NOUNS and not words[head].kind & CAPITAL:
        return 0
    if words[determiner - 1].kind & VERB and follows_speech(words, determiner - 1):
        return head
    introduces = not words[at + 1].kind & (WORD | BREAK) and words[at + 2].kind & SPOKEN
    is_tag = words[at].kind & VERB and (introduces or follows_speech(words, determiner))
    return head if is_tag and not words[determiner - 1].kind & PREPOSITION else 0


@helper
def follows_speech(words: Array, at: int) -> bool:
    """Whether this word is among the first after an utterance, in its paragraph."""
    for before in range(at - 1, at - 6, -1):
        kind = words[before].kind
        if kind & SPOKEN:
            return True
        if kind & (BREAK | STOP | PRONOUN | CAPITAL):
            break
    return False


@helper
def _is_name(word: Array, known: Array) -> bool:
    if not word.kind & CAPITAL or word.kind & FUNCTION:
        return False
    return bool(word.kind & GIVEN_NAME or get(known, word.key) & _IS_NAME)


@helper
def _is_noun(word: Array, known: Array) -> bool:
    return bool(word.kind & PERSON or get(known, word.key) & _SPEAKS)


@helper
def read_spaced(words: Array, first: int, habits: int, known: Array, mention: Array) -> bool:
    """Fill in the mention if a name or a noun for a character starts at this word."""
    at, qualifier = first, 0
    if words[first].kind & DETERMINER:
        at += 1
        while not _is_noun(words[at], known) and (
            habits & CAPITAL_NOUNS or not _is_name(words[at], known)
        ):
            kind = words[at].kind
            if not kind & WORD or kind & (FUNCTION | VERB) or at >= first + _PHRASE_WORDS - 1:
                return False
            if kind & CAPITAL and habits & CAPITAL_NOUNS:
                return False
            qualifier = at if kind & QUALIFIER else 0
            at += 1
    elif habits & BARE_NOUNS and words[first].kind & PERSON:
        qualifier = first - 1 if words[first - 1].kind & QUALIFIER else 0
    elif not words[first].kind & (CAPITAL | TITLE):
        return False

    mention.shown = at
    word, after = words[at], words[at + 1]
    if word.kind & TITLE and (after.kind & CAPITAL and not after.kind & (FUNCTION | JOINED)):
        mention.title, mention.kind = word.key, word.kind & (GENDER | VILLAIN) | TITLE
        at += 1
        while words[at].kind & TITLE and words[at + 1].kind & CAPITAL:
            at += 1
    elif _is_noun(word, known) and (at > first or word.kind & CAPITAL or habits & BARE_NOUNS):
        if _is_name(after, known) and not word.kind & CAPITAL:  # "her friend Ada"
            mention.shown = at = at + 1
        elif not (word.kind & CAPITAL and _is_name(after, known)):
            is_bare = at == first and not habits & BARE_NOUNS
            if is_bare and (
                word.kind & NAMELESS or (habits & CAPITAL_NOUNS and not word.kind & VAGUE)
            ):
                return False
            _read_noun(words, at, qualifier, known, mention)
            return True
    elif not _is_name(word, known) and not _may_be_name(word, after, habits):
        return False
    _read_name(words, at, habits, known, mention)
    if habits & SUBJECT_FIRST and at > first and not mention.given and not mention.title:
        mention.kind |= DETERMINER  # "the Fisher"
    return True


@helper
def _may_be_name(word: Array, after: Array, habits: int) -> bool:
    """For a word whose only capital is a sentence's first: it is no common word."""
    is_listed = word.kind & (FUNCTION | COMMON | VERB | QUALIFIER | TITLE | JOINED)
    rare = word.kind & CAPITAL and not is_listed and habits & SUBJECT_FIRST
    return bool(rare and after.kind & (WORD | COMMA) and not after.kind & CAPITAL)


@helper
def _read_noun(words: Array, head: int, qualifier: int, known: Array, mention: Array) -> None:
    if words[head + 1].kind & WORD and _is_noun(words[head + 1], known):  # "the mother duck"
        qualifier, head = head, head + 1
    if qualifier:
        mention.given, mention.shown = words[qualifier].key, qualifier
        mention.kind = words[qualifier].kind & GENDER
    mention.family, mention.last = words[head].key, head
    if words[head].kind & NAMELESS:
        mention.kind |= PRONOUN
    mention.kind |= words[head].kind & (GENDER | VAGUE | VILLAIN) | PERSON


@helper
def _read_name(words: Array, first: int, habits: int, known: Array, mention: Array) -> None:
    last = first
    while last < first + _PHRASE_WORDS:
        after = words[last + 1]
        if after.kind & SURNAME and words[last + 2].kind & CAPITAL:  # "Catherine de Bourgh"
            last += 2
        elif _is_name(after, known) and (after.kind ^ words[last].kind) & SPOKEN == 0:
            last += 1
        else:
            break
    if last > first:
        mention.given = words[first].key
    if words[first].kind & GIVEN_NAME and not mention.kind & TITLE:
        mention.kind |= words[first].kind & (GENDER | GIVEN_NAME)
    mention.family, mention.last = words[last].key, last
    mention.kind |= words[last].kind & (VILLAIN | ALL_CAPITALS | COMMON * (last == first))
