"""Gathers what a turn's own words, and the narration around it, say of its speaker.

`following` holds, for each word, the first mention at or after it.
"""

from storytok.jit import helper
from storytok.tagging.speakers.arrays import Array
from storytok.tagging.speakers.language import PARTICLES, UNSPACED
from storytok.tagging.speakers.quotations.speech_tags import first_verb, sentence_edge
from storytok.tagging.speakers.records import (
    BY_VERB,
    CALLED,
    CUE_ABOVE,
    CUE_ABOVE_AFTER_SPEECH,
    CUE_ABOVE_TAGS_SPEECH,
    CUE_ABOVE_WITH_VERB,
    CUE_AFTER,
    CUE_BEFORE,
    CUE_BELOW,
    CUE_BELOW_LISTENS,
    CUE_BELOW_WITH_VERB,
    IN_TAG,
    INLINE,
    MINOR_SUBJECT,
    NO_CUE,
    OWNER,
    SUBJECT,
    Mention,
    Turn,
    Word,
)
from storytok.tagging.speakers.words.codes import QUESTION, WIDE_QUESTION
from storytok.tagging.speakers.words.flags import (
    BREAK,
    COLON,
    COMMA,
    CROWD,
    END,
    FAMILIAR,
    GENDER,
    HOSTILE,
    LISTENING,
    NEGATION,
    OBLIQUE,
    OWNER_MARK,
    POLITE,
    PRONOUN,
    QUOTATIVE,
    REPLY,
    RESUME,
    SELF,
    SPOKEN,
    STOP,
    SUBJECT_MARK,
    VERB,
    VOICE,
    YOU,
)

SCENE_WORDS = 300  # narration of this length parts two conversations
_VERB_END_WORDS = 6  # a sentence is about speech if a verb of speech is among its last words


@helper
def read_surroundings(
    words: Array[Word], mentions: Array[Mention], following: Array[int], traits: int, turn: Turn
) -> None:
    if turn.tag:
        _note_speaker(mentions[turn.tag], turn.verb, turn.is_close != 0)
    _read_speech(words, mentions, following, turn)
    turn.verb &= VERB | REPLY | RESUME | HOSTILE

    turn.before, top = _nearest_subject(words, mentions, following, turn, turn.first, -1)
    turn.above, over = _nearest_subject(words, mentions, following, turn, top, -1)
    after, bottom = _nearest_subject(words, mentions, following, turn, turn.last, 1)
    turn.after = turn.after or after
    turn.below, _ = _nearest_subject(words, mentions, following, turn, bottom, 1)
    if turn.is_stranger or (turn.tag and mentions[turn.tag].flags & PRONOUN == 0):
        return

    if turn.before:
        turn.lead_cue = CUE_BEFORE
    elif turn.above and over and not words[top - 1].flags & SPOKEN:
        is_after_speech = words[over - 1].flags & SPOKEN
        verb = _closing_verb(words, top - 1, mentions[turn.above].last)
        if not verb or words[over + 1].flags & QUOTATIVE:
            turn.lead_cue = CUE_ABOVE_AFTER_SPEECH if is_after_speech else CUE_ABOVE
        else:
            turn.lead_cue = CUE_ABOVE_TAGS_SPEECH if is_after_speech else CUE_ABOVE_WITH_VERB
            _note_speaker(mentions[turn.above], 0, traits & UNSPACED != 0)
    subject = mentions[turn.after or turn.below]
    if subject.first and not turn.verb:  # a tag without a subject has that of the sentence before
        is_inside = subject.first < turn.last
        stop = sentence_edge(words, turn.last + 1 if turn.after else bottom + 1, 1)
        if is_inside:
            turn.follow_cue = CUE_AFTER
        elif subject.first > stop:
            turn.follow_cue = NO_CUE
        elif words[stop - 1].flags & COLON or (
            words[stop - 1].flags & COMMA and traits & PARTICLES
        ):
            turn.follow_cue = CUE_BELOW_LISTENS
        elif turn.after:
            turn.follow_cue = CUE_AFTER
        elif words[stop - 1].flags & COMMA or _closing_verb(words, stop, subject.last):
            turn.follow_cue = CUE_BELOW_WITH_VERB
            _note_speaker(subject, 0, traits & UNSPACED != 0)
            # Where speech stands apart, a Chinese tag does too.
            if (
                traits & (UNSPACED | PARTICLES) == UNSPACED
                and turn.layout != INLINE
                and not turn.tag
            ):
                turn.tag, turn.is_close, turn.below = turn.below, True, 0
                turn.lead_cue = turn.follow_cue = NO_CUE
        else:
            turn.follow_cue = CUE_BELOW_LISTENS if _listens(words, subject) else CUE_BELOW
    if turn.lead_cue == CUE_BEFORE or (turn.lead_cue and traits & UNSPACED):
        mentions[turn.before or turn.above].acts = True
    if turn.follow_cue == CUE_AFTER or (turn.follow_cue and traits & UNSPACED):
        subject.acts = True


@helper
def _note_speaker(mention: Mention, verb: int, is_close: bool) -> None:
    if is_close:
        mention.speaks = BY_VERB
        if not mention.flags & (GENDER | SELF):
            mention.flags |= verb & GENDER  # сказала
    elif verb:
        mention.speaks, mention.acts = mention.speaks or IN_TAG, True


@helper
def _closing_verb(words: Array[Word], end: int, subject: int) -> int:
    """Return a verb of speech or a voice between a subject and its sentence's end, or 0."""
    if words[subject + 1].flags & OWNER_MARK and words[subject + 2].flags & VOICE:
        return subject + 2
    farthest = end - _VERB_END_WORDS - 1
    return first_verb(words, end, farthest if farthest > subject else subject, -1)


@helper
def _listens(words: Array[Word], subject: Mention) -> bool:
    one, two = words[subject.last + 1].flags, words[subject.last + 2].flags
    return bool((one | two) & LISTENING or (one & NEGATION and two & VERB))


@helper
def _read_speech(
    words: Array[Word], mentions: Array[Mention], following: Array[int], turn: Turn
) -> None:
    manner = 0
    for at in range(turn.first, turn.last + 1):
        flags = words[at].flags
        if flags & (YOU | HOSTILE | STOP | POLITE | FAMILIAR) and flags & SPOKEN:
            manner += (flags & POLITE != 0) - (flags & FAMILIAR != 0)
            turn.says_you |= flags & YOU != 0
            if flags & (HOSTILE | VERB) == HOSTILE:
                turn.threatens |= (words[at + 1].flags | words[at - 1].flags) & YOU != 0
            if flags & STOP:
                turn.asks = words[at].key == QUESTION or words[at].key == WIDE_QUESTION
    turn.politeness = (manner > 0) - (manner < 0)
    for index in range(turn.mention, following[turn.last + 1]):
        mention = mentions[index]
        if mention.role == CALLED and (not turn.called or mentions[turn.called].flags & OBLIQUE):
            turn.called, turn.address = index, words[mention.last].key
        elif index != turn.tag and not turn.after and _leads(words, mentions, index):
            turn.after = index


@helper
def _leads(words: Array[Word], mentions: Array[Mention], index: int) -> bool:
    """Whether the sentence is about this mention: "Ada's eyes shone", not "Ada's mother came"."""
    mention = mentions[index]
    if mention.role != OWNER:
        is_marked = mention.role == MINOR_SUBJECT and words[mention.last + 1].flags & SUBJECT_MARK
        return bool(mention.role == SUBJECT or is_marked)
    if index + 1 < len(mentions) and mentions[index + 1].first <= mention.last + 2:
        return False
    return words[mention.first - 1].flags & (STOP | BREAK | SPOKEN) != 0


@helper
def _nearest_subject(
    words: Array[Word],
    mentions: Array[Mention],
    following: Array[int],
    turn: Turn,
    origin: int,
    step: int,
) -> tuple[int, int]:
    """Search the narration beside a word, up to a paragraph's edge or other speech.

    Returns the subject of the nearest sentence that has one, and the edge (0 if none was reached).
    """
    if origin == 0 or words[origin].flags & END:
        return 0, 0
    edge, limit = origin + step, origin + step * SCENE_WORDS
    while not words[edge].flags & (BREAK | SPOKEN) and edge != limit:
        edge += step
    subject, behind = 0, step < 0
    for index in range(following[origin] - behind, following[edge] - behind, step):
        mention = mentions[index]
        if subject and (
            step > 0 or sentence_edge(words, mentions[subject].first, -1) > mention.last
        ):
            break
        is_crowd = turn.tag and mention.flags & CROWD  # "he" is not "they"
        is_other = index != turn.tag and not is_crowd and not mention.flags & SPOKEN
        if is_other and _leads(words, mentions, index):
            subject = index
            if (
                behind
                and words[mention.last + 1].flags & SUBJECT_MARK
                and _closing_verb(words, origin + step, mention.last)
            ):
                break  # 太郎が見ていると、花子が言った
    return subject, edge if words[edge].flags & BREAK else 0
