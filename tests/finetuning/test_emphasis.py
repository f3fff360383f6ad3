import math

import pytest
import torch

from storytok import Story, Tag, Tokenizer
from storytok.finetuning.emphasis import Emphasis
from storytok.loading.batch import Batch
from storytok.loading.fill import IGNORE

TEXT = 'Ann saw a kite. "Look," said Tom. Ann ran to the kite.'
TAGS = [Tag("mood", "sad"), Tag("character", "speaker_1", 16), Tag("character", "narrator", 23)]
BRIEF = {"cast": {"protagonist": "Ann", "speaker_1": "Tom"}, "keywords": ["kite"]}


@pytest.fixture(scope="module")
def tok():
    return Tokenizer.train([Story(f" {TEXT}")] * 20, vocab_size=600)


@pytest.fixture(scope="module")
def emphasis(tok):
    """Of a model that knows nothing, on a story with a brief and then the same with none."""
    stories = Story(TEXT, tags=TAGS, brief=BRIEF), Story(TEXT, tags=TAGS[1:])
    first, second = (tok.encode(story, bos=True, eos=True) for story in stories)
    brief = first.index(tok.brief_ids.story) + 1
    labels = [IGNORE] * brief + first[brief:] + [IGNORE] + second[1:]
    batch = Batch(
        input_ids=torch.tensor([first + second]),
        labels=torch.tensor([labels]),
        position_ids=torch.tensor([[*range(len(first)), *range(len(second))]]),
    )
    even = torch.zeros(len(labels), tok.vocab_size).log_softmax(1)
    return Emphasis(tok, batch, torch.arange(tok.vocab_size), even), first + second, brief


def test_only_the_first_use_of_a_word_in_its_own_story_counts(tok, emphasis):
    one, ids, _ = emphasis
    words = [tok.decode([ids[at + 1]]) for at in one._first_uses(tok.brief_ids)]
    assert words == [" kite", " Tom", " Ann"]


def test_a_speech_and_its_tag_are_asked_for_the_speakers_name(tok, emphasis):
    one, ids, _ = emphasis
    choices = dict(one._speakers(tok.brief_ids))
    assert tok.decode([ids[at] for at in choices]) == ' "Look," said'
    assert {tok.decode(names) for names in choices.values()} == {" Tom Ann"}
    assert one._choice(choices).item() == pytest.approx(len(choices) * math.log(2))


def test_a_mood_is_recalled_at_each_word_of_the_story_that_has_one(tok, emphasis):
    one, ids, brief = emphasis
    moods, targets = tok.controls["mood"], ids.index(tok.eos_id) - brief - 2
    assert one._recall(moods.values()).item() == pytest.approx(targets * math.log(len(moods)))
    assert one._recall(tok.controls["ending"].values()) == 0
