import pytest

from storytok import Shards, Story, StoryDataset, StoryLoader, StorytokError, Tag
from tests.loading.helpers import control_ids, segments_of


def parts(folder, seq_len):
    """Each row's ids and labels, in stored order."""
    rows = StoryDataset(folder, seq_len=seq_len, packing="padded")
    return segments_of({key: value[None] for key, value in row.items()} for row in rows)


@pytest.mark.parametrize(
    "sentence",
    [
        " The fox met Mr. Gray and J. Hare at 3.15 today, e.g. near the well.",
        " “Who is there?” she asked again.",
        ' "Go on now, my dear friend, and be quick."',
        " „Wer ist denn da draußen im Garten?“",
        " « Qui est donc là, dans le jardin ? »",
        " — Кто там стоит у двери? — спросила она.",
        "猫说：“走吧，好吗？”",
        "“走吧，我们回家。”",
        "「もう帰ろう、暗くなった。」",
        " वह घर गया, और सो गया।",
        " من هناك عند الباب؟",
        " แมวเดินกลับบ้าน",
        "A line of verse with no stop\n",
        "A line that was\nwrapped by hand.\r\n\r\n",
    ],
)
def test_long_stories_are_cut_between_sentences(tok, write, sentence):
    folder = write([tok.encode(sentence * 30, bos=True, eos=True)])
    size = len(tok.encode(sentence))
    for seq_len in range(3 * size, 4 * size, 1 + size // 8):
        texts = [tok.decode(ids) for ids, _ in parts(folder, seq_len)]
        assert "".join(texts) == sentence * 30
        assert all(not text.replace(sentence.strip(), "").strip() for text in texts)


def test_without_sentences_cuts_fall_between_words_or_characters(tok, write):
    words = write([tok.encode(" zyzzyvas" * 50, bos=True, eos=True)])
    assert {word for ids, _ in parts(words, 41) for word in tok.decode(ids).split()} == {"zyzzyvas"}
    foxes = write([tok.encode("🦊" * 50, bos=True, eos=True)])
    for seq_len in range(6, 14):
        assert "".join(tok.decode(ids) for ids, _ in parts(foxes, seq_len)) == "🦊" * 50


def test_a_19_token_story_in_rows_of_8(tok, write):
    story = [tok.bos_id, *[tok.piece_to_id(" the")] * 17, tok.eos_id]
    rows = parts(write([story]), 8)
    assert [ids[0] for ids, _ in rows] == [tok.bos_id, tok.cont_id, tok.cont_id]
    assert [tok.eos_id in ids for ids, _ in rows] == [False, False, True]
    assert [label for _, labels in rows for label in labels if label != -100] == story[1:]


def test_a_continuation_restates_the_controls_in_force(tok, write):
    text = "The river rose. " * 40
    tags = [Tag("style", "poetic"), Tag("emotion", "sad"), Tag("emotion", "tense", 160)]
    tags.append(Tag("character", "protagonist", 320))
    folder = write([tok.encode(Story(text, tags=tags), bos=True, eos=True)])
    in_force = {}
    for number, (ids, labels) in enumerate(parts(folder, 30)):
        restated = [in_force[kind] for kind in tok.controls if kind in in_force]
        opening = (tok.cont_id if number else tok.bos_id, *restated)
        assert ids[: len(opening)] == opening
        assert labels == (-100,) * len(opening) + ids[len(opening) :]
        assert ids[-1] not in control_ids(tok)  # a control stays with its text
        in_force |= {
            kind: id for id in ids for kind in tok.controls if id in control_ids(tok, kind)
        }
    assert len(in_force) == 3


def test_the_sample_stories_are_cut_at_whole_characters(dataset, tok):
    texts = [tok.decode(ids) for ids, _ in parts(dataset, 17)]
    assert "".join(texts) == "".join(map(tok.decode, Shards(dataset)))


def test_a_row_too_short_for_the_restated_controls_is_refused_at_open(tok, write):
    story = tok.encode("the end " * 9, bos=True, eos=True, style="poetic", emotion="sad")
    with pytest.raises(StorytokError, match=r"seq_len=3 is too small .* made\.jsonl:1"):
        StoryLoader(write([story]), seq_len=3)
