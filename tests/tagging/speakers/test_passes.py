"""Each pass by itself, on an example small enough to check by hand."""

import numpy as np
import pytest

from storytok.tagging.speakers import records, table
from storytok.tagging.speakers.analysis import Work, analyse
from storytok.tagging.speakers.attribution import features
from storytok.tagging.speakers.attribution.candidates import describe_turns
from storytok.tagging.speakers.attribution.conversation import (
    SWAP,
    load_network,
    score_turns,
    speaker_probabilities,
)
from storytok.tagging.speakers.characters.naming import wordings
from storytok.tagging.speakers.characters.roles import CONTROLS, give_roles
from storytok.tagging.speakers.language import FOLDER, load_language
from storytok.tagging.speakers.words import flags

TEXT = (
    "Mr. Silas Crake's dog barked at Ada.\n\n"
    "“Come, Ada,” said Mr. Crake, “and see.”\n\n"
    "She smiled. “Why?”"
)


def read(text, lang="en"):
    return analyse([Work([text])], load_language(lang))


@pytest.fixture(scope="module")
def analysis():
    return read(TEXT)


def spelled(analysis, first, last):
    return analysis.text[analysis.words["start"][first] : analysis.words["end"][last]]


def words_of(analysis, flag=flags.WORD):
    return [spelled(analysis, at, at) for at in np.flatnonzero(analysis.words["flags"] & flag)]


def said(analysis, mention):
    return wordings(analysis, np.array([mention]))[0] if mention else None


def test_words_are_cut_and_looked_up(analysis):
    assert words_of(analysis)[:5] == ["Mr.", "Silas", "Crake", "s", "dog"]
    assert words_of(analysis, flags.JOINED) == ["s"]
    assert words_of(analysis, flags.VERB) == ["barked", "said"]
    assert words_of(read("她已经回答了。", "zh")) == ["她", "已经", "回答", "了"]


def test_utterances_are_the_stretches_between_marks(analysis):
    found = [spelled(analysis, first, last) for first, last, _ in analysis.utterances.tolist()]
    assert found == ["“Come, Ada,”", "“and see.”", "“Why?”"]


def test_mentions_have_their_part_in_the_sentence(analysis):
    roles = analysis.mentions["role"].tolist()
    found = [(said(analysis, index), role) for index, role in enumerate(roles) if index]
    assert found[0] == ("Mr. Silas Crake", records.OWNER)
    assert found[-3:] == [
        ("Ada", records.CALLED),
        ("Mr. Crake", records.SUBJECT),
        ("She", records.SUBJECT),
    ]


def test_a_split_speech_is_one_turn_with_its_cues(analysis):
    first, second = analysis.turns
    assert (said(analysis, first["tag"]), said(analysis, first["called"])) == ("Mr. Crake", "Ada")
    assert (said(analysis, second["tag"]), said(analysis, second["before"])) == (None, "She")
    assert (second["gap"], second["asks"]) == (records.NEXT_PARAGRAPH, True)


def test_wordings_of_one_character_are_one_person_with_a_gender(analysis):
    people = {said(analysis, i): p for i, p in enumerate(analysis.mentions["person"]) if i}
    assert people["Mr. Silas Crake"] == people["Mr. Crake"] != people["Ada"]
    assert analysis.people["flags"][people["Mr. Crake"]] & flags.GENDER == flags.MALE


def test_candidates_are_described_by_their_relation_to_the_cues(analysis):
    described = describe_turns(analysis)
    crake, ada = analysis.mentions["person"][
        [analysis.turns["tag"][0], analysis.turns["called"][0]]
    ]
    assert described.candidates[0, 1] == crake
    by_person = dict(zip(described.candidates[1].tolist(), described.features[1], strict=True))
    assert by_person[ada][features.BEFORE] == features.AGREES
    assert by_person[crake][features.BEFORE] == features.DISAGREES
    assert by_person[crake][features.SINCE_TAG] == by_person[ada][features.SINCE_CALL] == 1


def test_the_chain_carries_a_known_speaker_to_the_next_turn(analysis):
    described = describe_turns(analysis)
    chain = score_turns(described, load_network())
    first, second = described.candidates.tolist()
    speaker, hearer = first[1:3]
    chain.scores[:] = chain.moves[:] = 0
    chain.scores[0, 0, 1] = chain.scores[0, 1, 2] = chain.scores[1, :, :3] = chain.moves[
        :, SWAP
    ] = 1
    starts = analysis.turn_starts
    found = speaker_probabilities(chain, described.candidates, starts[:-1], starts[1:])
    assert found[0, first.index(speaker)] == found[1, second.index(hearer)] == pytest.approx(1)


def test_roles_follow_from_who_speaks(analysis):
    crake, ada = analysis.mentions["person"][
        [analysis.turns["tag"][0], analysis.turns["called"][0]]
    ]
    roles = give_roles(analysis, np.array([crake, ada], np.int64))
    assert [CONTROLS[roles["control"][row]] for row in (crake, ada)] == ["protagonist", "speaker_1"]


def test_a_full_table_forgets_keys_and_never_gives_a_wrong_value():
    rows = table.new_table(1).view(np.recarray)
    for key in range(1, 20):
        table.put(rows, key << 32, key)
    found = [table.get(rows, key << 32) for key in range(1, 20)]
    assert all(value in (0, key) for key, value in enumerate(found, 1))
    assert np.count_nonzero(found) == len(rows)


@pytest.mark.parametrize("code", sorted(path.stem for path in FOLDER.glob("*.toml")))
def test_every_language_file_loads_and_finds_plain_marks(code):
    assert len(read('"Aa bb!"', code).utterances) == 1
