"""The records that the passes hand to one another.

Each array holds a whole block of chapters. A record points to another by its index: `first` and
`last` are words, both included. Mention 0 and person 0 stand for none.
"""

from storytok.tagging.speakers.arrays import Float32, Int32, Record


class Word(Record):
    """A word or a punctuation mark."""

    start: Int32  # in the block's text
    end: Int32
    flags: int  # see words/flags.py
    key: int  # a hash of its letters in lower case; a mark's own code point


class Utterance(Record):
    """A stretch of speech with its marks. A speech tag inside a speech parts it in two."""

    first: Int32
    last: Int32
    continued: bool  # it goes on with the speech before


class Mention(Record):
    """A name, noun or pronoun that may stand for someone."""

    flags: int  # those of its words that hold of the whole; PERSON for a common noun
    title: int  # the keys of "Mr.", "Silas" and "Crake"; a lone word is `family`
    given: int
    family: int
    first: Int32
    shown: Int32  # the first word that belongs in a tag's name
    last: Int32
    member: Int32  # of the given cast, from 1
    near_member: Int32  # the member that it would be without its title
    person: Int32
    role: Int32
    surname: Int32  # the code point of a Chinese name's
    acts: Int32  # whether it is the subject of a sentence beside speech
    speaks: Int32  # 0, IN_TAG or BY_VERB


# `Mention.role`, in narration and in speech.
SUBJECT, MINOR_SUBJECT, HEARER, OWNER, OBJECT, LOCATION = range(6)
CALLED, TALKED_OF = 6, 7
# `Mention.speaks`: it is the subject of a speech tag, and also stands by the tag's verb.
IN_TAG, BY_VERB = 1, 2


class Turn(Record):
    """The utterances that one speaker says in a row, and the cues around them."""

    verb: int  # the flags of its speech tag's verb
    address: int  # the key of the word by which it calls its hearer
    utterance: Int32  # its first
    first: Int32
    last: Int32
    mention: Int32  # the first at or after `first`
    gap: Int32  # what stands between the turn before and this one
    asks: Int32
    says_you: Int32
    threatens: Int32
    politeness: Int32  # 1 for a polite manner, -1 for a familiar one
    is_close: Int32  # whether the speech tag's subject stands by its verb
    is_stranger: Int32  # whether its speech tag has a subject that is no known mention
    layout: Int32  # of its chapter
    lead_cue: Int32  # what `before` or `above` says of its speaker
    follow_cue: Int32  # and `after` or `below`
    is_hidden: Int32  # only in training: its speech tag's name is to be guessed
    # Mentions.
    tag: Int32  # the subject of its speech tag
    hearer: Int32  # "said to Ada"
    called: Int32  # "Come, Ada"
    before: Int32  # the nearest subjects of the narration in its paragraph
    after: Int32
    above: Int32  # and of the narration in the paragraphs around it
    below: Int32


# `Turn.gap`.
TOUCHING, SAME_PARAGRAPH, NEXT_PARAGRAPH, AFTER_ACTION = range(4)
SHORT_PAUSE, LONG_PAUSE, NEW_SCENE = range(4, 7)
# `Turn.layout`: speech shares its paragraph with narration, stands apart from it, or stands apart
# with a quotation for each of its sentences.
INLINE, APART, SENTENCES_APART = range(3)
LAYOUTS = 3
# The cues, by their names in a language's file, which gives the odds that its subject speaks.
CUES = (
    *("none", "before", "above", "above_with_verb", "above_after_speech", "above_tags_speech"),
    *("after", "below", "below_with_verb", "below_listens"),
)
NO_CUE, CUE_BEFORE, CUE_ABOVE, CUE_ABOVE_WITH_VERB, CUE_ABOVE_AFTER_SPEECH = range(5)
CUE_ABOVE_TAGS_SPEECH = 5  # it has a verb of speech, and follows other speech
CUE_AFTER, CUE_BELOW, CUE_BELOW_WITH_VERB, CUE_BELOW_LISTENS = range(6, 10)


class Person(Record):
    """One wording for someone. The row that `same` leads to holds the sums of all its wordings."""

    flags: int
    same: Int32  # the row that stands for this character; its own if it does
    mention: Int32  # one with this wording
    uses: Int32  # how usual this wording is
    name: Int32  # the row whose wording names the character
    member: Int32
    mentions: Int32
    capitals: Int32  # mentions of a noun that spell it like a name
    narrated: Int32  # mentions outside speech
    subjects: Int32
    locations: Int32
    calls: Int32
    acts: Int32
    tags: Int32  # speech tags that name it
    he: Int32  # evidence of its gender
    she: Int32


class Role(Record):
    """What a person does in the story, and the control that follows from it."""

    control: Int32
    turns: Int32
    first_turn: Int32
    first_mention: Int32  # 1 for the first character to appear, and so on
    prominence: Float32
    villainy: Float32
    is_clear: Int32  # of a protagonist: whether it is well ahead of the others
