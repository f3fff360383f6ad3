"""What a word can be. `Word.flags` is a union of these bits."""

# Seen in the text.
WORD = 1 << 0  # letters or digits; anything else is punctuation
CAPITAL = 1 << 1  # or, in a script without capitals, a character that names are written in
JOINED = 1 << 2  # follows an apostrophe or hyphen inside a word: the "s" of "Tom's"
END = 1 << 3  # stands before and after each chapter, and is a BREAK too
BREAK = 1 << 4  # between paragraphs
STOP = 1 << 5
COMMA = 1 << 6
COLON = 1 << 7
DASH = 1 << 8
MARK = 1 << 9  # a quotation mark
SPOKEN = 1 << 10  # part of an utterance
CITED = 1 << 11  # part of a quotation that nobody speaks, such as a title
PREFIX = 1 << 12  # in a table of words: a longer entry starts like this

# Listed in a language's file, or found by the passes.
VERB = 1 << 13  # of speech or thought
REPLY = 1 << 14  # a verb that changes the speaker: "answered"
RESUME = 1 << 15  # a verb that keeps the speaker: "added"
TITLE = 1 << 16
ABBREVIATION = 1 << 17  # its full stop ends no sentence
PERSON = 1 << 18  # a noun for someone who may speak
VAGUE = 1 << 19  # such a noun that often stands for a named character: "girl", "father"
MALE = 1 << 20
FEMALE = 1 << 21
PRONOUN = 1 << 22  # as a subject
OBLIQUE = 1 << 23  # a pronoun as an object or owner
SELF = 1 << 24  # a pronoun of the first person
DETERMINER = 1 << 25
QUALIFIER = 1 << 26  # tells two of a flags apart: "old", "second"
PREPOSITION = 1 << 27
TOWARDS = 1 << 28  # a preposition before the one spoken to
LINK = 1 << 29  # may stand before a clause's subject: "and", "then"
ADVERB = 1 << 30  # may stand between a subject and its verb
COMMON = 1 << 31  # is no name, even at the start of a sentence
GIVEN_NAME = 1 << 32
SURNAME = 1 << 33  # or whatever else a name starts with, in Chinese
SUBJECT_MARK = 1 << 34  # a particle after the subject
OWNER_MARK = 1 << 35  # a particle after an owner
QUOTATIVE = 1 << 36  # a particle after quoted speech
ELISION = 1 << 37  # is written with an apostrophe first: "'tis"
RELATIVE = 1 << 38  # opens a clause whose subject is not the sentence's: "who", "because"
VILLAIN = 1 << 39  # a noun or adjective for a wrongdoer
HOSTILE = 1 << 40  # what a wrongdoer does or threatens
YOU = 1 << 41
PLACE = 1 << 42  # a preposition before places rather than people
NAMING = 1 << 43  # stands between a noun and its name: "a girl named Ada"
CROWD = 1 << 44  # a subject that is no one character: "they", "someone"
NAMELESS = 1 << 45  # a noun that only points at someone: "the other", "a voice"
MANNER = 1 << 46  # an adverb or participle, which ends a noun phrase
THING = 1 << 47  # in Chinese and Japanese: is seldom a name, but may be part of one
ALL_CAPITALS = 1 << 48
LABEL = 1 << 49  # part of the name before a line of a script
WRITING = 1 << 50  # a thing whose words are read, not heard: "the sign said"
NEGATION = 1 << 51
VOICE = 1 << 52  # a noun whose owner is heard: "Ada's voice"
ASPECT = 1 << 53  # a Chinese particle, which shows that a verb stands before it
INDEFINITE = 1 << 54  # an article that brings in someone new
ELDER = 1 << 55  # a parent or the like, whom a story does not also call by a first name
POLITE = 1 << 56  # shows a polite manner of speech: "vous", です
FAMILIAR = 1 << 57
LISTENING = 1 << 58  # what a hearer does: keeps silent, nods
EMBEDDED = 1 << 59  # of a mention: a pronoun is the subject of its sentence

GENDER = MALE | FEMALE
FUNCTION = PRONOUN | OBLIQUE | DETERMINER | PREPOSITION | LINK | RELATIVE | ADVERB | YOU

# The keys under [words] in a language's file.
BY_KEY = {
    "verbs": VERB,
    "reply_verbs": VERB | REPLY,
    "resume_verbs": VERB | RESUME,
    "hostile_verbs": VERB | HOSTILE,
    "titles": TITLE,
    "male_titles": TITLE | MALE,
    "female_titles": TITLE | FEMALE,
    "people": PERSON,
    "men": PERSON | MALE,
    "women": PERSON | FEMALE,
    "vague_people": PERSON | VAGUE,
    "vague_men": PERSON | VAGUE | MALE,
    "vague_women": PERSON | VAGUE | FEMALE,
    "he": PRONOUN | MALE,
    "she": PRONOUN | FEMALE,
    "they": PRONOUN | CROWD,
    "it": PRONOUN | NAMELESS,  # counts only before a verb of speech
    "i": PRONOUN | SELF,
    "him": OBLIQUE | MALE,
    "her": OBLIQUE | FEMALE,
    "me": OBLIQUE | SELF,
    "you": YOU,
    "determiners": DETERMINER,
    "qualifiers": QUALIFIER,
    "prepositions": PREPOSITION,
    "towards": PREPOSITION | TOWARDS,
    "place_prepositions": PREPOSITION | PLACE,
    "links": LINK,
    "relatives": RELATIVE,
    "adverbs": ADVERB,
    "common": COMMON,
    "male_names": GIVEN_NAME | MALE,
    "female_names": GIVEN_NAME | FEMALE,
    "surnames": SURNAME,
    "subject_marks": SUBJECT_MARK,
    "owner_marks": OWNER_MARK,
    "quotatives": QUOTATIVE,
    "elisions": ELISION,
    "villains": VILLAIN,
    "fiends": PERSON | VILLAIN | HOSTILE,  # who are hardly ever anything but villains
    "harms": HOSTILE,
    "naming": NAMING,
    "nameless": PERSON | VAGUE | NAMELESS,
    "manner": COMMON | MANNER,
    "things": THING,
    "elders": ELDER,
    "polite": POLITE,
    "familiar": FAMILIAR,
    "listening": LISTENING | ADVERB,
    "names": GIVEN_NAME,
    "writings": WRITING,
    "negations": NEGATION | ADVERB,
    "voices": VOICE,
    "aspect_marks": ASPECT | PREPOSITION,
    "indefinite_articles": INDEFINITE | DETERMINER,
    "male_verbs": VERB | MALE,
    "female_verbs": VERB | FEMALE,
}
