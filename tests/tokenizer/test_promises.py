"""What holds for every kind of vocabulary."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import storytok
from storytok import Shards, Story, StoryLoader, StorytokError, Tag, Tokenizer
from storytok.controls import DEFAULT_VALUES

AWKWARD = [
    " ",
    "  ",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    "\0",
    "▁",
    "🦊",
    "狐",
    "“",
    "é",
    "the",
    "##",
    "a.",
]
SPELLINGS = ["<EOS>", "<sad>", "<0x41>", "<SPARE_40>", "</s>", "<pad>", "[SEP]", "<|endoftext|>"]
texts = st.lists(st.sampled_from([*AWKWARD, *SPELLINGS, "孙悟空"]) | st.text(max_size=4)).map(
    "".join
)
controls = st.sampled_from([(k, value) for k in DEFAULT_VALUES for value in DEFAULT_VALUES[k]])
few = settings(max_examples=30)


@st.composite
def tagged_stories(draw):
    text = draw(texts)
    placed = draw(st.lists(st.tuples(controls, st.integers(0, len(text))), max_size=5))
    return Story(text, tags=[Tag(*control, start) for control, start in placed])


@given(texts)
@example("Rain.\n\n  Sun.\t x▁y 猫说：“走吧，好吗？”…… ")
def test_any_text_round_trips(lossless, text):
    ids = lossless.encode(text)
    assert lossless.decode(ids) == text
    assert lossless.unk_id not in ids


@few
@given(texts)
@example(" ".join(SPELLINGS) + "".join(SPELLINGS))
def test_text_stays_text(every, text):
    ids = set(every.encode(text)) - {every.unk_id}
    assert all(id < every.vocabulary.size and id not in every.vocabulary.marks for id in ids)


@few
@given(tagged_stories())
def test_tags_never_change_the_texts_ids(every, story):
    ids = every.encode_stories([story]).ids.tolist()
    assert (ids[0], ids[-1]) == (every.bos_id, every.eos_id)
    assert [id for id in ids[1:-1] if id not in every.controls.by_id] == every.encode(story.text)


@few
@given(texts.filter(bool), st.data())
def test_a_control_stands_before_its_character_and_inside_none(lossless, text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    ids = lossless.encode(Story(text, tags=[Tag("emotion", "sad", start)]))
    at = ids.index(lossless.controls["emotion"]["sad"])
    before = lossless.decode(ids[:at])
    assert before + lossless.decode(ids[at:]) == text
    assert len(before) <= start
    for later in range(at + 2, len(ids) + 1):  # no later place would do
        head = lossless.decode(ids[:later])
        assert len(head) > start or head + lossless.decode(ids[later:]) != text


@pytest.mark.parametrize("kind", ["unigram", "byte_bpe", "wordpiece"])
def test_a_learned_vocabulary_displaces_no_tag(ready, stories, kind):
    assert ready(kind).encode_stories(stories).losses == {}


@settings(max_examples=5)
@given(st.lists(st.sampled_from(["悟空", "sad", "s", "unk", "fable", "pad"]), min_size=1))
def test_adding_controls_moves_no_id(every, stories, values):
    grown = deepcopy(every)
    grown.controls.update({"genre": values})
    assert grown.specials == every.specials
    assert grown.controls.by_id.items() >= every.controls.by_id.items()
    assert grown.encode(stories[0]) == every.encode(stories[0])
    assert grown.fingerprint != every.fingerprint
    for id in grown.controls["genre"].values():
        assert grown.piece_to_id(grown.id_to_piece(id)) == id
        assert not every.vocabulary.has_piece(grown.id_to_piece(id))


@pytest.mark.parametrize("kind", ["unigram", "byte_bpe", "wordpiece", "gpt2", "t5", "t5.model"])
def test_a_copy_is_the_same_tokenizer(ready, stories, tmp_path, kind):
    tok = ready(kind)
    tok.controls.add("character", "悟空")
    tok.save(tmp_path)
    for copy in (Tokenizer.load(tmp_path), pickle.loads(pickle.dumps(tok))):
        assert (copy.fingerprint, copy.vocab_size) == (tok.fingerprint, tok.vocab_size)
        assert copy.prompt(stories[0], character="悟空") == tok.prompt(stories[0], character="悟空")


def test_batches_and_threads_equal_single_calls(every, stories):
    texts = [story.text for story in stories] + ["", "x▁y"]
    expected = list(map(every.encode, texts))
    assert [ids.tolist() for ids in every.encode_batch(texts)] == expected
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(every.encode, texts)) == expected


def test_a_text_is_encoded_while_another_thread_runs_a_large_batch(stock, stories):
    tok, text = stock("byte_bpe"), stories[0].text
    expected = tok.encode(text)
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(tok.encode_batch, [text] * 5000, bos=True)
        while not batch.done():
            assert tok.encode(text) == expected
    assert batch.result()[-1].tolist() == [tok.bos_id, *expected]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("kind", "copies"), [("byte_bpe", 100), ("unigram", 15), ("t5", 15)])
def test_a_forked_child_encodes_batches(stock, stories, kind, copies):
    tok, texts = stock(kind), [story.text for story in stories]
    expected = np.concatenate([tok.encode(text) for text in texts] * copies)

    def agrees():
        return np.array_equal(np.concatenate(tok.encode_batch(texts * copies)), expected)

    assert agrees()
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(target=lambda: answers.put(agrees()), daemon=True)
    child.start()
    assert answers.get(timeout=300)
    child.join()


def test_half_a_surrogate_pair_is_named(every):
    text = "hi \ud83d"
    tagged = Story(text, tags=[Tag("emotion", "sad")])
    for mistake in (every.encode, every.sample, lambda _: every.encode_stories([tagged])):
        with pytest.raises(StorytokError, match="half of a surrogate pair"):
            mistake(text)


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "unigram", "vocab_size": 2000},
        {"algorithm": "byte_bpe", "vocab_size": 2000},
        {"algorithm": "wordpiece", "vocab_size": 2400},
        {"tokenizer": "openai-community/gpt2"},
        {"tokenizer": "google-t5/t5-small"},
        {"tokenizer": "google-bert/bert-base-multilingual-cased"},
        {"tokenizer": "FacebookAI/xlm-roberta-base"},
    ],
    ids=lambda options: next(iter(options.values())),
)
def test_stories_go_through_a_build_and_the_loader(data, stories, tmp_path, options):
    out = tmp_path / "out"
    storytok.build(data, out, no_tag=True, val=0, **options)
    shards = Shards(out)
    tok = shards.tokenizer
    expected = [tok.encode(story, bos=True, eos=True) for story in stories]
    assert [ids.tolist() for ids in shards] == expected
    assert shards[0].dtype == (np.uint32 if tok.vocab_size > 65_536 else np.uint16)
    loader = StoryLoader(out, batch_size=8, seq_len=256, control_dropout=0)
    targets = [id for batch in loader for id in batch["labels"].flatten().tolist() if id >= 0]
    assert sorted(targets) == sorted(id for ids in expected for id in ids[1:])


@pytest.mark.parametrize(
    ("kind", "fingerprint", "ids"),
    [
        ("unigram", "1bf102eeb33cc438ffb07799c76c20c9", [1, 31, 291, 290, 297, 299, 302, 304]),
        ("byte_bpe", "fb7265f9340cc27324a407f37505aa1e", [1, 31, 292, 303, 304]),
        ("wordpiece", "7731ea0a4451face0954f9dd46c22d4e", [1, 31, 60, 69, 34, 57]),
    ],
)
def test_the_first_format_still_loads(kind, fingerprint, ids):
    old = Tokenizer.load(Path(__file__).parent / f"format_1_{kind}")
    assert old.fingerprint == fingerprint
    assert old.prompt("the fox 狐", genre="fable") == ids
