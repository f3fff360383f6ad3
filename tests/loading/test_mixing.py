"""Control dropout, selection and mixtures."""

from collections import Counter

import pytest

from storytok import Shards, Story, StoryDataset, StoryLoader, StorytokError, Tag, Tokenizer
from tests.loading.helpers import (
    PACKINGS,
    control_ids,
    numbered_stories,
    rows_of,
    segments_of,
    stored_targets,
    targets,
)


@pytest.fixture(scope="module")
def tagged(tok, write):
    sad, poetic = tok.controls["emotion"]["sad"], tok.controls["style"]["poetic"]
    return write([[s[0], poetic, *s[1:3], sad, s[3]] for s in numbered_stories(tok, 2000, 4)])


@pytest.fixture(scope="module")
def two_languages(tok, write):
    """90,000 tokens of id 900 in long stories, and 10,000 of id 901 in short ones."""
    en, zh = ([tok.bos_id, *[id] * size, tok.eos_id] for id, size in ((900, 98), (901, 48)))
    return write([en] * 900 + [zh] * 200, langs=["en"] * 900 + ["zh"] * 200, per_shard=250)


def without(ids, loader):
    """The numbers of the `tagged` stories that show none of `ids`."""
    stories = [story for story, _ in segments_of(loader) if not ids & set(story)]
    return {tuple(id for id in story if id >= 1000) for story in stories}


def test_dropout_hides_all_controls_of_a_new_share_of_stories_each_epoch(tok, tagged):
    loader = StoryLoader(tagged)
    assert {len(ids) for ids, _ in segments_of(loader)} == {4, 6}
    first, second = without(control_ids(tok), loader), without(control_ids(tok), loader)
    assert 160 < len(first) < 240
    assert len(first & second) < 50


def test_dropout_by_kind(tok, tagged):
    options = {"control_dropout": {"emotion": 0.5, "style": 0.2}}
    no_emotion = without(control_ids(tok, "emotion"), StoryLoader(tagged, **options))
    no_style = without(control_ids(tok, "style"), StoryLoader(tagged, **options))
    assert (len(no_emotion), len(no_style)) == pytest.approx((1000, 400), rel=0.12)
    assert no_style < no_emotion


def test_the_parts_of_a_long_story_hide_their_controls_together(tok, write):
    story = Story("The river rose. " * 40, tags=[Tag("style", "poetic")])
    folder = write([tok.encode(story, bos=True, eos=True)])
    loader = StoryLoader(folder, seq_len=32, control_dropout=0.5)
    poetic = tok.controls["style"]["poetic"]
    epochs = {frozenset(poetic in ids for ids, _ in segments_of(loader)) for _ in range(12)}
    assert epochs == {frozenset([True]), frozenset([False])}


def test_a_dataset_hides_controls_when_asked_and_anew_each_epoch(tok, tagged):
    assert StoryDataset(tagged)[0]["input_ids"].eq(tok.eos_id).sum() == 1024 // 6
    rows = StoryDataset(tagged, control_dropout=0.5)
    before = rows[0]["input_ids"].tolist()
    assert rows[0]["input_ids"].tolist() == before
    rows.set_epoch(1)
    assert rows[0]["input_ids"].tolist() != before


def test_controls_can_be_shown_without_being_targets(tok, tagged):
    batches = list(StoryLoader(tagged, control_dropout=0, control_loss=False))
    assert {len(ids) for ids, _ in segments_of(batches)} == {6}
    assert not set(targets(batches)) & control_ids(tok)


@pytest.mark.parametrize("packing", PACKINGS)
def test_selection_by_language_and_tag(dataset, tok, packing):
    shards = Shards(dataset)
    styles = {tok.controls["style"][value] for value in ("poetic", "formal")}
    for selection, keep in (
        ({"languages": ["zh", "en"]}, lambda n: shards.origin(n).lang in ("en", "zh")),
        ({"tags": {"style": ["Poetic", "formal"]}}, lambda n: styles & set(shards[n].tolist())),
    ):
        kept = list(filter(keep, range(len(shards))))
        assert 0 < len(kept) < len(shards)
        loader = StoryLoader(dataset, seq_len=100, packing=packing, control_dropout=0, **selection)
        assert targets(loader) == Counter(id for n in kept for id in shards[n][1:].tolist())


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize(
    ("mixture", "share"),
    [({"languages": {"zh": 3, "en": 1}}, 0.75), ({"temperature": 2}, 0.25), ({}, 0.1)],
)
def test_languages_are_mixed_by_tokens(two_languages, packing, mixture, share):
    found = targets(StoryLoader(two_languages, seq_len=200, packing=packing, **mixture))
    assert found[901] / (found[900] + found[901]) == pytest.approx(share, abs=0.01)
    assert found.total() == pytest.approx(100_000, rel=0.03)


def test_a_mixture_holds_in_every_batch(two_languages):
    for batch in StoryLoader(two_languages, seq_len=200, languages={"en": 1, "zh": 1}):
        assert abs(2 * (batch["input_ids"][:, 1] == 900).sum() - len(batch["input_ids"])) <= 1


def test_datasets_are_joined_or_mixed(tok, write):
    stories = numbered_stories(tok, 1100, 8)
    large, small = write(stories[:1000]), write(stories[1000:])
    assert targets(StoryLoader([large, small])) == stored_targets(large) + stored_targets(small)
    flat = StoryLoader([large, small], seq_len=8, temperature=1e9, mix="datasets")
    assert Counter(ids[1] for ids, _, _ in rows_of(flat)) == {1000: 550, 1001: 550}

    # An epoch takes 500 of the large one's stories, and the next takes the other 500.
    loader = StoryLoader({large: 5, small: 6}, seq_len=8)
    seen = Counter(ids for ids, _, _ in rows_of(loader) + rows_of(loader))
    assert [seen[tuple(story)] for story in stories] == [1] * 1000 + [12] * 100


def test_datasets_with_different_tokenizers_are_refused(dataset, write):
    other = Tokenizer.train(["Another vocabulary altogether."], vocab_size=400)
    folder = write([other.encode("Another", bos=True, eos=True)], tokenizer=other)
    with pytest.raises(StorytokError, match="different tokenizers"):
        StoryLoader([dataset, folder])


def test_a_weight_for_what_the_selection_removes_is_refused(two_languages, tagged):
    with pytest.raises(StorytokError, match="has a weight, but no stories"):
        StoryLoader({two_languages: 1, tagged: 1}, tags={"style": "poetic"})
    with pytest.raises(StorytokError, match=r"No story in .* has tags"):
        StoryLoader(tagged, tags={"style": "poetic", "emotion": "happy"})


@pytest.fixture(scope="module")
def moods(tok, write):
    """Text of id 900 is neutral, 901 happy and 902 sad; some in short stories, some in long."""
    happy, sad, neutral = (tok.controls["emotion"][value] for value in ("happy", "sad", "neutral"))
    the = tok.piece_to_id(" the")
    texts = [[900, the] * 20] * 1500 + [[happy, *[901, the] * 20]] * 150
    texts += [[*[900, the] * 3000, sad, *[902, the] * 400, neutral, *[900, the] * 900]] * 4
    return write([[tok.bos_id, *text, tok.eos_id] for text in texts], per_shard=700)


@pytest.mark.parametrize("packing", PACKINGS)
def test_balance_gives_each_value_a_like_share_of_an_epoch(moods, packing):
    options = {"seq_len": 128, "packing": packing}
    plain, even, softer = (
        targets(StoryLoader(moods, **options, **more))
        for more in ({}, {"balance": "emotion"}, {"balance": "emotion", "temperature": 2})
    )
    total = even[900] + even[901] + even[902]
    assert [even[id] / total for id in (900, 901, 902)] == pytest.approx([1 / 3] * 3, abs=0.06)
    assert 2 * plain[902] < softer[902] < even[902] / 2
    assert even.total() == pytest.approx(plain.total(), rel=0.03)


def test_balance_does_not_repeat_a_few_stories_without_a_value(tok, write):
    happy, sad, bare = (
        tok.encode("Rain fell.", bos=True, eos=True, ending=e) for e in ("happy", "sad", None)
    )
    folder = write([happy] * 900 + [sad] * 100 + [bare] * 5)
    loader = StoryLoader(folder, seq_len=64, balance="ending", brief_dropout=0)
    found = [list(ids) for ids, _ in segments_of(loader)]
    assert found.count(bare) == 5
    assert [found.count(happy), found.count(sad)] == pytest.approx([500, 500], abs=20)


def test_balance_by_a_whole_story_kind_and_not_by_a_casts_names(tok, write, caplog):
    def story(ending, speaker):
        tags, cast = [Tag("ending", ending), *speaker], {"protagonist": "Mimi"}
        return tok.encode(Story("Rain fell.", tags=tags, brief={"cast": cast}), bos=True, eos=True)

    speaking = [Tag("character", "protagonist")]
    folder = write([story("happy", [])] * 2000 + [story("sad", speaking)] * 10)
    for kind in ("ending", "character"):
        found = segments_of(StoryLoader(folder, seq_len=64, balance=kind, brief_dropout=0))
        sad = sum(tok.controls["ending"]["sad"] in ids for ids, _ in found)
        assert sad / len(found) == pytest.approx(0.5, abs=0.04)
    assert "repeats the rows with sad" in caplog.text
    with pytest.raises(StorytokError, match="nothing to balance"):
        StoryLoader(folder, balance="style")
