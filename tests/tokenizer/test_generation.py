import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storytok import Story, StorytokError, Tag

TAGGED = Story(
    "The fox 🦊 ran. “Who?” she asked.",
    tags=(Tag("emotion", "sad"), Tag("character", "protagonist", 14), Tag("style", "formal", 31)),
)


def test_a_character_comes_out_whole(tok):
    stream = tok.stream()
    assert [stream.add(id) for id in tok.encode("🦊")] == ["", "", "", "🦊"]
    assert stream.add(tok.encode("🦊")[:2]) == ""
    assert stream.finish() == "\ufffd"


@settings(max_examples=25)
@given(st.data(), st.booleans())
def test_streamed_parts_join_to_the_full_decode(every, data, markup):
    likely = st.sampled_from(every.encode(TAGGED, bos=True, eos=True))
    ids = data.draw(st.lists(likely | st.integers(0, every.vocab_size - 1), max_size=20))
    stream = every.stream(markup=markup)
    assert "".join(map(stream.add, ids)) + stream.finish() == every.decode(ids, markup=markup)


def test_stored_ids_give_a_story_that_encodes_back(every, stories):
    for story in stories:
        ids = every.encode(story, bos=True, eos=True)
        assert every.encode(every.decode_story(ids), bos=True, eos=True) == ids


def test_tags_come_back_where_their_controls_stood(lossless):
    assert lossless.decode_story(lossless.encode(TAGGED, bos=True, eos=True)) == TAGGED


def test_a_row_holds_several_stories(tok):
    row = tok.encode("<CONT><sad>one<EOS><BOS>two<EOS><PAD><PAD>", markup=True)
    assert tok.decode_stories(row) == [Story("one", tags=(Tag("emotion", "sad"),)), Story("two")]
    assert tok.decode_story([tok.bos_id, tok.eos_id]) == Story("")
    with pytest.raises(StorytokError, match=r"2 stories.*decode_stories"):
        tok.decode_story(row)


def test_pieces_cover_the_text_in_order(every):
    pieces = every.pieces(TAGGED, bos=True, eos=True)
    assert [piece.id for piece in pieces] == every.encode(TAGGED, bos=True, eos=True)
    assert [piece.start for piece in pieces] == sorted(piece.start for piece in pieces)
    covered = {at for piece in pieces for at in range(piece.start, piece.end)}
    assert covered >= {at for at, character in enumerate(TAGGED.text) if character != " "}
    sad = next(piece for piece in pieces if piece.piece == "<sad>")
    assert (sad.start, sad.end, pieces[-1].start) == (0, 0, len(TAGGED.text))


def test_the_bytes_of_a_character_share_its_offsets(stock):
    pieces = [piece[1:] for piece in stock("gpt2").pieces("a fox🦊")]
    assert pieces == [("a", 0, 1), ("Ġfox", 1, 5), ("ðŁ", 5, 6), ("¦", 5, 6), ("Ĭ", 5, 6)]
