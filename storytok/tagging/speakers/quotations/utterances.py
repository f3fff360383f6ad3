"""Finds the utterances: stretches of speech in quotation marks or after a dash.

Every search ahead either consumes what it has read or has a fixed reach, so time is linear.
"""

from storytok.jit import helper, in_place_kernel
from storytok.tagging.speakers.arrays import Array, empty
from storytok.tagging.speakers.language import (
    CASES,
    COMMA_TAGS,
    DASH_DIALOGUE,
    UNSPACED,
    VERB_FIRST,
    Language,
    Pair,
)
from storytok.tagging.speakers.quotations.pairing import (
    closer_of,
    find_close,
    is_single,
    opens_dash_speech,
)
from storytok.tagging.speakers.quotations.unmarked import (
    label_end,
    mark_label,
    survey,
    unmarked_end,
)
from storytok.tagging.speakers.records import Utterance, Word
from storytok.tagging.speakers.words.codes import ELLIPSIS, FULL_STOP, RIGHT_GUILLEMET
from storytok.tagging.speakers.words.flags import (
    ADVERB,
    BREAK,
    CAPITAL,
    CITED,
    COLON,
    COMMA,
    DASH,
    DETERMINER,
    END,
    FUNCTION,
    GIVEN_NAME,
    JOINED,
    LINK,
    MANNER,
    MARK,
    NAMING,
    OBLIQUE,
    PERSON,
    PREPOSITION,
    PRONOUN,
    QUOTATIVE,
    RELATIVE,
    SELF,
    SPOKEN,
    STOP,
    TITLE,
    VERB,
    WORD,
    WRITING,
)

_TITLE_WORDS = 9  # a longer quotation is taken for speech wherever it stands
_WRITING_WORDS = 7  # "the sign on the old gate said"
_SENTENCE_WORDS = 30
_TAG_WORDS = 5  # how far into a speech tag its verb may be


def find_utterances(
    words: Array[Word], ends: Array[int], language: Language
) -> tuple[Array[Utterance], Array[int]]:
    """Return the utterances in order and where each chapter's start. Marks their words SPOKEN."""
    utterances, starts = empty(Utterance, len(words)), empty(int, len(ends))
    _find(words, ends, language.pairs, language.traits, utterances, starts)
    return utterances[: starts[-1]], starts


@in_place_kernel
def _find(
    words: Array[Word],
    ends: Array[int],
    pairs: Array[Pair],
    traits: int,
    utterances: Array[Utterance],
    starts: Array[int],
) -> None:
    count = 0
    for chapter in range(len(ends) - 1):
        starts[chapter], first = count, count
        count = _find_in_chapter(
            words, ends[chapter] + 1, ends[chapter + 1], pairs, traits, utterances, count
        )
        if traits & VERB_FIRST:
            for number in range(first, count):
                _guess_verb(words, utterances[number].last)
    starts[len(ends) - 1] = count


@helper
def _find_in_chapter(
    words: Array[Word],
    at: int,
    stop: int,
    pairs: Array[Pair],
    traits: int,
    utterances: Array[Utterance],
    count: int,
) -> int:
    is_script, is_unmarked = survey(words, at, stop, traits)
    may_open = MARK | DASH | (WORD if is_script else 0) | (COLON if is_unmarked else 0)
    unclosed = 0  # the last word of the latest quotation that its paragraph did not close
    dashed = 0  # the last word of the latest paragraph of dash speech
    no_single_before = 0  # up to here, single marks are known to be apostrophes
    while at < stop:
        flags, last, is_speech = words[at].flags, at, False
        if not flags & may_open:
            at += 1
            continue
        goes_on = dashed == at - 2 and words[at].key == RIGHT_GUILLEMET
        continued = goes_on and traits & DASH_DIALOGUE != 0
        if continued or (flags & DASH and opens_dash_speech(words, at, traits)):
            dashed = last = _paragraph_end(words, at)
            is_speech = True
        elif flags & MARK:
            continued = unclosed == at - 2
            single = is_single(words[at].key)
            closer = closer_of(words, at, pairs, traits)
            if closer == 0 and continued and words[at].key == RIGHT_GUILLEMET:
                closer = words[at].key  # French and Spanish go on with the closing mark
            if closer and not (single and at < no_single_before):
                last, closed = find_close(words, at, closer, traits)
                if closed:
                    is_speech = continued or _is_speech(words, at, last, traits)
                elif single and not _may_be_unclosed_speech(words, at, last):
                    no_single_before, last = last, at
                elif last > at:
                    is_speech, unclosed = True, last
        elif flags & COLON:
            if words[at - 1].flags & VERB and words[at + 1].flags & WORD:
                last = unmarked_end(words, at)
                count, at = _add(words, at + 1, last, False, utterances, count), last
        elif flags & WORD and words[at - 1].flags & BREAK:
            end = label_end(words, at, traits)
            if end:
                mark_label(words, at, end)
                last = _paragraph_end(words, end)
                count, at = _add(words, end + 1, last, False, utterances, count), last
        if is_speech:
            count = _add_speech(words, at, last, continued, traits, utterances, count)
        elif last > at:
            for index in range(at, last + 1):
                words[index].flags |= CITED
        at = last + 1
    return count


@helper
def _paragraph_end(words: Array[Word], at: int) -> int:
    while not words[at + 1].flags & BREAK:
        at += 1
    return at


@helper
def _guess_verb(words: Array[Word], last: int) -> None:
    """In `„Nein“, log Anna` the word after the speech is a verb, whether it is listed or not."""
    at = last + 1
    while words[at].flags & (COMMA | DASH) and at < last + 3:
        at += 1
    is_free = words[at].flags & (WORD | CAPITAL | FUNCTION | MANNER | PERSON | SPOKEN) == WORD
    if is_free and words[at + 1].flags & WORD and not _has_verb(words, at - 1):
        words[at].flags |= VERB


@helper
def _is_written(words: Array[Word], first: int, last: int) -> bool:
    """Whether a sign or the like "says" it: `the sign said "…"`, `"…," read the note`."""
    verb = first - 1 if words[first - 1].flags & WORD else first - 2
    if words[verb].flags & VERB:
        for at in range(verb - 1, verb - _WRITING_WORDS, -1):
            flags = words[at].flags
            if flags & WRITING:  # not "Ada read the sign and said"
                is_subject = words[at + 1].flags & (VERB | RELATIVE | PREPOSITION)
                opens = not words[at - 2].flags & WORD or words[at - 2].flags & LINK
                return bool(is_subject and (opens or words[verb - 1].flags & RELATIVE))
            if not flags & WORD or flags & (PRONOUN | LINK | PERSON | GIVEN_NAME):
                break
    after = last + 2 if words[last + 1].flags & COMMA else last + 1
    one, two, three = words[after].flags, words[after + 1].flags, words[after + 2].flags
    return bool(
        (one & VERB and two & DETERMINER and three & WRITING)
        or (one & DETERMINER and two & WRITING and three & VERB)
    )


@helper
def _may_be_unclosed_speech(words: Array[Word], first: int, last: int) -> bool:
    """Whether a single mark that nothing closes opens speech: the next paragraph has one too."""
    goes_on = not words[last + 1].flags & END and words[last + 2].key == words[first].key
    return bool(goes_on and not words[first - 1].flags & WORD)


@helper
def _is_speech(words: Array[Word], first: int, last: int, traits: int) -> bool:
    """Tell speech from titles, terms and scare quotes."""
    before, after = words[first - 1].flags, words[last + 1].flags
    if last == first + 1 or _is_written(words, first, last):
        return False
    inner = last - 1
    while words[inner].flags & (MARK | BREAK) and inner > first:
        inner -= 1
    punctuated = words[inner].flags & (STOP | COMMA | DASH | COLON) != 0
    exclaims = words[inner].flags & STOP and words[inner].key != FULL_STOP
    if before & NAMING and not exclaims:
        return False
    if after & QUOTATIVE and not (punctuated or before & BREAK):  # not 「名前」と書いてある
        return _has_verb_soon(words, last + 1)
    if before & (COLON | VERB) or after & QUOTATIVE:
        return bool(
            punctuated or not before & WORD or not after & WORD or words[first + 1].flags & CAPITAL
        )
    if before & WORD:  # in the middle of a sentence
        is_long = last - first > _TITLE_WORDS * (2 if traits & UNSPACED else 1)
        is_tagged = after & VERB and traits & CASES  # Turkish puts speech before its verb
        return bool(exclaims or (is_long and punctuated) or is_tagged)
    if punctuated or (before & BREAK and after & BREAK):
        return True
    if after & WORD:
        return bool(after & VERB or (after & PRONOUN and words[last + 2].flags & VERB))
    introduced = before & COMMA and words[first - 2].flags & VERB
    alone = before & (BREAK | STOP) and after & STOP
    is_tagged = traits & VERB_FIRST and before & BREAK and after & COMMA  # „Nein“, log Anna.
    if is_tagged and not words[last + 2].flags & (FUNCTION | CAPITAL):
        return True
    return bool(introduced or alone or _has_verb(words, last + 1) or last - first > _TITLE_WORDS)


@helper
def _has_verb(words: Array[Word], before: int) -> bool:
    """Whether the words after this one start like a speech tag."""
    if words[before].flags & BREAK:
        return False
    for at in range(before + 1, before + 1 + _TAG_WORDS):
        flags = words[at].flags
        if flags & VERB:
            return True
        if flags & (BREAK | STOP | MARK | RELATIVE):
            break
    return False


@helper
def _has_verb_soon(words: Array[Word], at: int) -> bool:
    """Whether a Japanese or Korean sentence goes on to a verb of speech that is not 「…」という."""
    for later in range(at, at + _SENTENCE_WORDS):
        flags = words[later].flags
        if flags & (VERB | STOP | BREAK | MARK):
            names = later == at + 1 and words[later + 1].flags & CAPITAL
            return bool((flags & VERB and not names) or (flags & STOP and later <= at + 1))
    return False


@helper
def _add_speech(
    words: Array[Word],
    first: int,
    last: int,
    continued: bool,
    traits: int,
    utterances: Array[Utterance],
    count: int,
) -> int:
    """Add the parts of a speech that lie between the speech tags set inside it."""
    dashed = words[first].flags & DASH != 0
    start, at = first, first + 2
    while at < last and (dashed or traits & DASH_DIALOGUE):
        resume = at
        if words[at].flags & DASH and _opens_dash_tag(words, at, dashed):
            resume = _dash_tag_end(words, at, last)
        elif (dashed or traits & COMMA_TAGS) and _opens_comma_tag(words, at, traits):
            resume = _comma_tag_end(words, at, last)
        if resume > at:
            count = _add(words, start, at - 1, continued, utterances, count)
            start, continued = resume, True
        at = resume + 1
    if start < last or (start == last and words[last].flags & WORD):
        count = _add(words, start, last, continued, utterances, count)
    return count


@helper
def _add(
    words: Array[Word],
    first: int,
    last: int,
    continued: bool,
    utterances: Array[Utterance],
    count: int,
) -> int:
    utterance = utterances[count]
    utterance.first, utterance.last, utterance.continued = first, last, continued
    for at in range(first, last + 1):
        words[at].flags |= SPOKEN
    return count + 1


@helper
def _opens_dash_tag(words: Array[Word], at: int, dashed: bool) -> bool:
    before, dash, after = words[at - 1], words[at], words[at + 1]
    if not after.flags & WORD:
        return False
    if after.flags & CAPITAL:  # "— Иди. — Анна вздохнула."
        return bool(dashed and before.flags & (STOP | COMMA) and _has_verb(words, at))
    if after.flags & VERB or (not before.flags & WORD and _has_verb(words, at)):
        return True
    clings = before.end < dash.start and dash.end == after.start  # "—Ven —sonrió Ana."
    exclaimed = before.flags & STOP and before.end - before.start == 1 and before.key != ELLIPSIS
    return bool(dashed and (clings or exclaimed))


@helper
def _dash_tag_end(words: Array[Word], dash: int, last: int) -> int:
    """Return the word with which the speech goes on, or `last + 1`."""
    for at in range(dash + 2, last):
        if words[at].flags & DASH:
            if not words[at - 1].flags & WORD:
                return at
            if not words[at + 1].flags & WORD:  # "—dijo—, ven."
                return at + 2
            if words[at - 1].end == words[at].start or words[dash].end == words[dash + 1].start:
                return at + 1
    return last + 1


@helper
def _opens_comma_tag(words: Array[Word], at: int, traits: int) -> bool:
    """Whether a tag starts here with no mark before it: ", dit-il", "! s'écria Marie"."""
    flags, after = words[at].flags, words[at + 1].flags
    if not words[at - 1].flags & (COMMA | STOP) or not flags & WORD:
        return False
    is_usual = not traits & DASH_DIALOGUE or (
        traits & COMMA_TAGS and traits & CASES
    )  # as in Finnish
    may_lead = is_usual and flags & (CAPITAL | PRONOUN) and not flags & SELF
    if may_lead and (after & VERB or (after & CAPITAL and words[at + 2].flags & VERB)):
        return True  # "—Come, he said."
    verb = at + 1 if flags & (ADVERB | OBLIQUE) and not flags & VERB else at
    if flags & CAPITAL or not words[verb].flags & VERB:
        return False
    subject = words[verb + 1].flags
    return bool(subject & (JOINED | CAPITAL | DETERMINER | PRONOUN | ADVERB | TITLE | PERSON))


@helper
def _comma_tag_end(words: Array[Word], first: int, last: int) -> int:
    for at in range(first + 1, last):
        flags, after = words[at].flags, words[at + 1].flags
        if flags & DASH:
            return at
        if flags & (STOP | COLON) or (flags & COMMA and not after & (PREPOSITION | RELATIVE)):
            return at + 1
    return last + 1
