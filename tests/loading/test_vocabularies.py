"""Brought tokenizers: one id for every special, and ids past 65,535."""

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import decoders, models, pre_tokenizers

from storytok import Shards, StoryLoader, Tokenizer, build
from storytok.loading import corpus
from tests.loading.helpers import PACKINGS, segments_of, stored_targets, targets


def byte_tokenizer(folder, unused_ids):
    """GPT-2's kind, with one special and no merges. Its bytes come after `unused_ids` others."""
    pieces = [f"unused{n}" for n in range(unused_ids)] + sorted(pre_tokenizers.ByteLevel.alphabet())
    library = LibraryTokenizer(models.BPE({piece: n for n, piece in enumerate(pieces)}, []))
    library.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    library.decoder = decoders.ByteLevel()
    library.add_special_tokens(["<|endoftext|>"])
    library.save(str(folder / "tokenizer.json"))
    return str(folder / "tokenizer.json")


@pytest.fixture(scope="module")
def wide(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    build(data, folder / "out", tokenizer=byte_tokenizer(folder, 65_500), no_tag=True, val=0)
    return folder / "out"


@pytest.mark.parametrize("packing", PACKINGS)
def test_eos_stays_a_target_when_it_is_also_bos_pad_and_cont(write, tmp_path, packing):
    tok = Tokenizer.load(byte_tokenizer(tmp_path, 0))
    assert tok.bos_id == tok.pad_id == tok.cont_id == tok.eos_id
    texts = ["Hi", "猫说：“走吧。”" * 9, "The river rose. " * 9, "वह घर गया। " * 5]
    folder = write([tok.encode(text, bos=True, eos=True) for text in texts], tokenizer=tok)
    batches = list(StoryLoader(folder, seq_len=64, batch_size=3, packing=packing))
    assert targets(batches) == stored_targets(folder)
    assert targets(batches)[tok.eos_id] == len(texts)
    if packing != "stream":  # marks that are split into bytes still end sentences
        assert {tok.decode(ids).strip()[-1] for ids, _ in segments_of(batches)} == set("i”.।")


@pytest.mark.parametrize("packing", PACKINGS)
def test_uint32_ids_arrive_whole(wide, packing, monkeypatch):
    stored = stored_targets(wide)
    assert Shards(wide).manifest.dtype == "uint32"
    assert max(stored) > 2**16
    for held_bytes in (corpus.HELD_BYTES, 0):
        monkeypatch.setattr(corpus, "HELD_BYTES", held_bytes)
        assert targets(StoryLoader(wide, seq_len=200, packing=packing, control_dropout=0)) == stored
