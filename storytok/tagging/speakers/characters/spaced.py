"""Names and noun phrases in languages with spaces and capitals.

`learn_spaced` first reads the whole work for words that stand for someone: those with a capital
inside a sentence, and nouns that speak. `read_spaced` then reads one phrase.
"""

from storytok.jit import helper, hot_helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import (
    CAPITAL_NOUNS,
    CASES,
    NO_ARTICLES,
    NOUNS_FIRST,
    SUBJECT_FIRST,
)
from storytok.tagging.speakers.records import Mention, Word
from storytok.tagging.speakers.table import Table, get, mix, put
from storytok.tagging.speakers.words.flags import (
    ADVERB,
    ALL_CAPITALS,
    BREAK,
    CAPITAL,
    CITED,
    COMMA,
    COMMON,
    DETERMINER,
    ELDER,
    FUNCTION,
    GENDER,
    GIVEN_NAME,
    JOINED,
    LABEL,
    LINK,
    MANNER,
    NAMELESS,
    NAMING,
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
    WRITING,
)

_IS_NAME = 1
_SPEAKS = 2
_USE = 4  # above those bits stands how often a word, or a pair of words, has a capital
_RARE_USES = 3
_PHRASE_WORDS = 4
_AFTER_SPEECH_WORDS = 5


@helper
def learn_spaced(words: Array[Word], first: int, last: int, traits: int, known: Table) -> None:
    for at in range(first, last):
        word, before = words[at], words[at - 1].flags
        if word.flags & CAPITAL and not word.flags & (FUNCTION | CITED):
            if traits & (CASES | CAPITAL_NOUNS):
                put(known, word.key, get(known, word.key) + _USE)
                if before & CAPITAL:
                    pair = mix(words[at - 1].key, word.key)
                    put(known, pair, get(known, pair) + _USE)
            if word.flags & LABEL or _shows_name(words, at, traits):
                put(known, word.key, get(known, word.key) | _IS_NAME)
        elif word.flags & DETERMINER and not word.flags & (SPOKEN | JOINED):
            head = _speaking_noun(words, at, traits)
            if head:
                put(known, words[head].key, get(known, words[head].key) | _SPEAKS)
        elif before & VERB and traits & NO_ARTICLES and _is_lone_subject(words, at):
            put(known, word.key, get(known, word.key) | _SPEAKS)


@helper
def _shows_name(words: Array[Word], at: int, traits: int) -> bool:
    """Whether a word's capital is not just a sentence's first, or the word speaks."""
    flags, before = words[at].flags, words[at - 1].flags
    may_be_noun = traits & CAPITAL_NOUNS and before & (WORD | LINK) == WORD
    if words[at + 1].flags & VERB and not (flags & (COMMON | SPOKEN | MANNER) or may_be_noun):
        return True
    if traits & CAPITAL_NOUNS or flags & ALL_CAPITALS:
        is_tag = before & ADVERB and words[at - 2].flags & VERB and follows_speech(words, at - 2)
        return bool(before & (VERB | TITLE | NAMING) or is_tag)  # "fragte nun Anna"
    return bool(before & (WORD | COMMA)) and (before ^ flags) & SPOKEN == 0


@helper
def _is_lone_subject(words: Array[Word], at: int) -> bool:
    """Whether this is the noun of `— Да, — сказала дьячиха.`"""
    flags, after = words[at].flags, words[at + 1].flags
    if flags & (WORD | FUNCTION | MANNER | VERB | QUALIFIER | SPOKEN) != WORD:
        return False
    ends_tag = not after & WORD or after & (LINK | PREPOSITION | MANNER)
    return bool(
        ends_tag
        and not words[at - 2].flags & (PRONOUN | CAPITAL | PERSON)
        and not words[at - 1].flags & SPOKEN
        and follows_speech(words, at - 1)
    )


@helper
def _speaking_noun(words: Array[Word], determiner: int, traits: int) -> int:
    """Return the noun of `"…," said the teapot` or of `the teapot said, "…"`, or 0."""
    head, at = 0, determiner + 1
    while words[at].flags & WORD and at <= determiner + _PHRASE_WORDS:
        flags = words[at].flags
        if flags & (OWNER_MARK | WRITING):
            return 0
        if flags & (FUNCTION | VERB | SPOKEN) or (head and flags & MANNER and not flags & PERSON):
            break
        is_settled = words[head].flags & (PERSON | CAPITAL) or (head and traits & NOUNS_FIRST)
        if not flags & (QUALIFIER | MANNER) and (not is_settled or flags & JOINED):
            head = at
        at += 1
    if traits & CAPITAL_NOUNS and not words[head].flags & CAPITAL:
        return 0
    if words[determiner - 1].flags & VERB and follows_speech(words, determiner - 1):
        return head
    introduces = not words[at + 1].flags & (WORD | BREAK) and words[at + 2].flags & SPOKEN
    is_tag = words[at].flags & VERB and (introduces or follows_speech(words, determiner))
    return head if is_tag and not words[determiner - 1].flags & PREPOSITION else 0


@helper
def follows_speech(words: Array[Word], at: int) -> bool:
    """Whether this word is among the first after an utterance, in its paragraph."""
    for before in range(at - 1, at - 1 - _AFTER_SPEECH_WORDS, -1):
        flags = words[before].flags
        if flags & SPOKEN:
            return True
        if flags & (BREAK | STOP | PRONOUN | CAPITAL):
            break
    return False


@hot_helper
def _is_name(word: Word, known: Table) -> bool:
    if not word.flags & CAPITAL or word.flags & FUNCTION:
        return False
    return bool(word.flags & GIVEN_NAME or get(known, word.key) & _IS_NAME)


@hot_helper
def _is_noun(word: Word, known: Table) -> bool:
    return bool(word.flags & PERSON or get(known, word.key) & _SPEAKS)


@hot_helper
def read_spaced(
    words: Array[Word], first: int, traits: int, known: Table, mention: Mention
) -> bool:
    """Fill in the mention if a name or a noun for a character starts at this word."""
    at, qualifier, before = first, 0, words[first - 1].flags
    is_tag = before & VERB or (before & QUALIFIER and words[first].flags & JOINED)  # "dit maman"
    needs_no_article = traits & NO_ARTICLES or (is_tag and words[first].flags & ELDER)
    if words[first].flags & DETERMINER:
        at += 1
        while not _is_noun(words[at], known) and (
            traits & CAPITAL_NOUNS or not _is_name(words[at], known)
        ):
            flags = words[at].flags
            if not flags & WORD or flags & (FUNCTION | VERB) or at >= first + _PHRASE_WORDS - 1:
                return False
            if flags & CAPITAL and traits & CAPITAL_NOUNS:
                return False
            qualifier = at if flags & QUALIFIER else 0
            at += 1
    elif needs_no_article and _is_noun(words[first], known):
        qualifier = first - 1 if words[first - 1].flags & QUALIFIER else 0
    elif not words[first].flags & (CAPITAL | TITLE):
        return False

    mention.shown = at
    word, after = words[at], words[at + 1]
    has_particle = after.flags & SURNAME and words[at + 2].flags & CAPITAL  # "Mme de Barroy"
    if word.flags & TITLE and (
        has_particle or after.flags & (CAPITAL | FUNCTION | JOINED) == CAPITAL
    ):
        mention.title, mention.flags = word.key, word.flags & (GENDER | VILLAIN) | TITLE
        at += 2 if has_particle else 1
        while words[at].flags & TITLE and words[at + 1].flags & CAPITAL:
            at += 1
    elif _is_noun(word, known) and (at > first or word.flags & CAPITAL or needs_no_article):
        if _is_name(after, known) and not word.flags & CAPITAL:  # "her friend Ada"
            mention.shown = at = at + 1
        elif not (word.flags & CAPITAL and _is_name(after, known)):
            stands_alone = at == first and not needs_no_article
            if stands_alone and (
                word.flags & NAMELESS or (traits & CAPITAL_NOUNS and not word.flags & VAGUE)
            ):
                return False
            _read_noun(words, at, qualifier, known, mention)
            if at > first and not traits & CAPITAL_NOUNS:  # "the Duchess" is as good as a name
                mention.flags |= word.flags & CAPITAL
            return True
    elif not _is_name(word, known) and not _may_be_name(word, after, traits):
        return False
    _read_name(words, at, traits, known, mention)
    if traits & SUBJECT_FIRST and at > first and not mention.given and not mention.title:
        mention.flags |= DETERMINER  # "the Fisher"
    return True


@helper
def _may_be_name(word: Word, after: Word, traits: int) -> bool:
    """For a word whose only capital is a sentence's first: it is no common word."""
    is_listed = word.flags & (FUNCTION | COMMON | VERB | QUALIFIER | TITLE | JOINED)
    rare = word.flags & CAPITAL and not is_listed and traits & SUBJECT_FIRST
    return bool(rare and after.flags & (WORD | COMMA) and not after.flags & CAPITAL)


@helper
def _read_noun(
    words: Array[Word], head: int, qualifier: int, known: Table, mention: Mention
) -> None:
    if words[head + 1].flags & WORD and _is_noun(words[head + 1], known):  # "the mother duck"
        qualifier, head = head, head + 1
    if qualifier:
        mention.given, mention.shown = words[qualifier].key, qualifier
        mention.flags = words[qualifier].flags & GENDER
    mention.family, mention.last = words[head].key, head
    if words[head].flags & NAMELESS:
        mention.flags |= PRONOUN
    mention.flags |= words[head].flags & (GENDER | VAGUE | VILLAIN | ELDER) | PERSON


@helper
def _are_two(word: Word, after: Word, known: Table) -> bool:
    """Whether a usual name stands beside another only here: "сказал Иван Софье"."""
    is_usual = get(known, word.key) > _RARE_USES * _USE and not word.flags & (TITLE | PERSON)
    return is_usual and get(known, mix(word.key, after.key)) < 2 * _USE


@helper
def _read_name(words: Array[Word], first: int, traits: int, known: Table, mention: Mention) -> None:
    last = first
    while last < first + _PHRASE_WORDS:
        after = words[last + 1]
        if after.flags & SURNAME and words[last + 2].flags & CAPITAL:  # "Catherine de Bourgh"
            last += 2
        elif traits & (CASES | CAPITAL_NOUNS) and _are_two(words[last], after, known):
            break
        elif _is_name(after, known) and (after.flags ^ words[last].flags) & SPOKEN == 0:
            last += 1
        else:
            break
    if last > first:
        mention.given = words[first].key
    if words[first].flags & GIVEN_NAME and not mention.flags & TITLE:
        mention.flags |= words[first].flags & (GENDER | GIVEN_NAME)
    mention.family, mention.last = words[last].key, last
    mention.flags |= words[last].flags & (VILLAIN | ALL_CAPITALS | COMMON * (last == first))
