import pytest
from hypothesis import given
from hypothesis import strategies as st

from storytok import Story, StorytokError, Tag
from storytok.controls import DEFAULT_VALUES, OPENING_VALUES

CONTROLS = [(kind, value) for kind, values in DEFAULT_VALUES.items() for value in values]


@st.composite
def tagged_stories(draw):
    parts = ["the", " the", " ", "\n\n", "“", "🦊", "他", "\u2581", "é", "river", "."]
    text = "".join(draw(st.lists(st.sampled_from(parts), max_size=20)))
    places = st.tuples(st.sampled_from(CONTROLS), st.integers(0, len(text)))
    return Story(text, tags=[Tag(*control, at) for control, at in draw(st.lists(places))])


def by_the_book(tok, story):
    """Place the controls one tag at a time, working in bytes."""
    ids = tok.encode(story.text)
    starts = [len(b"".join(tok.piece_bytes[id] for id in ids[:n])) for n in range(len(ids) + 1)]
    before = [{} for _ in starts]
    for tag in sorted(story.tags, key=lambda tag: tag.start):
        byte = len(story.text[: tag.start].encode())
        before[max(n for n, start in enumerate(starts) if start <= byte)][tag.kind] = tag.value
    before[0] = dict(before[0].items() - OPENING_VALUES.items())
    placed = []
    for number, values in enumerate(before):
        placed += [tok.controls[kind][values[kind]] for kind in tok.controls if kind in values]
        placed += ids[number : number + 1]
    return placed


@given(st.lists(tagged_stories(), max_size=4))
def test_controls_stand_before_the_token_that_holds_their_tag(tok, stories):
    expected = [id for one in stories for id in (tok.bos_id, *by_the_book(tok, one), tok.eos_id)]
    assert tok.encode_stories(stories).ids.tolist() == expected


@given(tagged_stories())
def test_tags_never_change_the_texts_ids(tok, story):
    ids = tok.encode(story)
    assert [id for id in ids if id not in tok.controls.by_id] == tok.encode(story.text)
    assert "\ufffd" not in tok.decode(ids, markup=True)


def test_only_a_move_over_visible_text_counts_as_a_loss(tok):
    assert len(tok.encode(" the")) == 1
    over_a_space, into_a_word = (Story("a the", tags=[Tag("emotion", "sad", at)]) for at in (2, 3))
    assert tok.encode(over_a_space) == tok.encode(into_a_word)
    assert tok.encode_stories([over_a_space]).losses == {}
    assert tok.encode_stories([over_a_space, into_a_word]).losses == {"displaced tags": 1}


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        (Tag("emotion", "sad", 3), "'s1'.*starts at 3, outside its 2 characters"),
        (Tag("emotion", "sad", -1), "'s1'.*starts at -1"),
        (Tag("emotion", "sad", 2**70), "'s1'.*outside"),
        (Tag("emotion", "sad", 0.5), "'s1'.*starts at 0.5"),
        (Tag("emotion", "sad", None), "'s1'.*starts at None"),
        (Tag("emotion", "glad"), "'s1'.*Known values: neutral.*controls.add"),
        (Tag("genre", "myth"), "'s1'.*Known kinds"),
        ({"kind": "emotion", "value": "sad"}, "'s1'.*must be a Tag"),
    ],
)
def test_a_bad_tag_names_its_story(tok, tag, message):
    with pytest.raises(StorytokError, match=message):
        tok.encode_stories([Story("Fine"), Story("Hi", id="s1", tags=[tag])])
