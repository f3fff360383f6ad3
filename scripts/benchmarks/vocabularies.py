"""Byte-level BPE, Unigram, WordPiece and brought tokenizers, each against its fastest library."""

import pickle
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gigatoken
import numpy as np
import sentencepiece
import tokenizers

from benchmarks.harness import Bench, python, row, seconds
from storytok import Shards, Tokenizer

SENTENCES = 5000
RECIPE = Path(__file__).with_name("recipes") / "with_gigatoken_json.py"


class Peer(NamedTuple):
    name: str
    load: Callable[[Path], Any]
    encode: Callable[[Any, str], Any]
    encode_batch: Callable[[Any, list[str]], Any]
    one_story_in: int  # a slow library gets less of the input


GIGATOKEN = Peer(
    "gigatoken",
    lambda folder: gigatoken.Tokenizer(folder / "tokenizer.json"),
    lambda peer, text: peer.encode(text).tolist(),
    lambda peer, texts: peer.encode_batch(texts),
    1,
)
SENTENCEPIECE = Peer(
    "sentencepiece",
    lambda folder: sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model")),
    lambda peer, text: peer.encode(text),
    lambda peer, texts: peer.encode(texts, return_type="numpy"),
    1,
)
TOKENIZERS = Peer(
    "tokenizers",
    lambda folder: tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")),
    lambda peer, text: peer.encode(text, add_special_tokens=False).ids,
    lambda peer, texts: [x.ids for x in peer.encode_batch_fast(texts, add_special_tokens=False)],
    20,
)
PEERS = {
    "byte_bpe": GIGATOKEN,
    "openai-community/gpt2": GIGATOKEN,
    "HuggingFaceTB/SmolLM2-135M": TOKENIZERS._replace(one_story_in=5),
    "unigram": SENTENCEPIECE,
    "wordpiece": TOKENIZERS,
    "google-bert/bert-base-multilingual-cased": TOKENIZERS,
    "google-t5/t5-small": TOKENIZERS,
    "FacebookAI/xlm-roberta-base": TOKENIZERS,
}


def run(bench: Bench) -> None:
    for name, peer in PEERS.items():
        race_batches(bench, name)
        race_sentences(bench, name)
        if peer is GIGATOKEN:
            race_builds(bench, name)


def saved(bench: Bench, name: str) -> Path:
    """Return the folder of an algorithm's tokenizer, or of one from the Hub."""
    folder = bench.scratch / f"tokenizer-{_short(name)}"
    if not folder.exists() and "/" in name:
        Tokenizer.load(name).save(folder)
    elif not folder.exists():
        Tokenizer.train(bench.stories("learn"), algorithm=name).save(folder)
    return folder


def race_batches(bench: Bench, name: str) -> None:
    """Each run gets a newly loaded tokenizer, and new strings that hold no cached UTF-8."""
    peer, folder = PEERS[name], saved(bench, name)
    data = [story.text.encode() for story in bench.stories("all")[:: peer.one_story_in]]
    pickled, results = pickle.dumps(data), {}

    def time_one(who: str, load, encode_batch) -> float:
        tokenizer, texts = load(folder), [text.decode() for text in pickle.loads(pickled)]
        encode_batch(tokenizer, ["Set up."])
        results.pop(who, None)
        return seconds(lambda: results.update({who: encode_batch(tokenizer, texts)}))

    ours, theirs = bench.race(
        partial(time_one, "ours", Tokenizer.load, Tokenizer.encode_batch),
        partial(time_one, "peer", peer.load, peer.encode_batch),
    )
    pairs = zip(results["ours"], map(np.asarray, results["peer"]), data, strict=True)
    if wrong := sum(not np.array_equal(a, b) for a, b, text in pairs if "▁".encode() not in text):
        raise AssertionError(f"{name}: {wrong} stories differ from {peer.name}'s ids")
    megabytes = sum(map(len, data)) / 1e6
    speeds = f"{megabytes / ours:.1f} MB/s", f"{peer.name} {megabytes / theirs:.1f} MB/s"
    row(f"`encode_batch`, {_short(name)} ({megabytes:.0f} MB)", *speeds, theirs / ours)


def race_sentences(bench: Bench, name: str) -> None:
    peer, folder = PEERS[name], saved(bench, name)
    stories = bench.stories("all")[::20]
    every = [s for story in stories for s in re.findall(r"[^.!?。\n]{10,200}[.!?。]", story.text)]
    sentences = every[:: max(1, len(every) // SENTENCES)]

    def time_one(load, encode) -> float:
        tokenizer, fresh = load(folder), [text.encode().decode() for text in sentences]
        encode(tokenizer, "Set up.")
        return seconds(lambda: [encode(tokenizer, text) for text in fresh]) / len(fresh)

    ours, theirs = bench.race(
        partial(time_one, Tokenizer.load, lambda tokenizer, text: tokenizer.encode(text)),
        partial(time_one, peer.load, peer.encode),
    )
    times = f"{ours * 1e6:.1f} µs", f"{peer.name} {theirs * 1e6:.1f} µs"
    row(f"`encode`, a sentence, {_short(name)}", *times, theirs / ours)


def race_builds(bench: Bench, name: str) -> None:
    """Whole processes. The peer's script writes bare ids: no BOS, EOS, index, split or checks."""
    folder, stories = saved(bench, name), bench.file("all")
    out, bare = bench.scratch / "out-vocabulary", bench.scratch / "out-vocabulary.bin"
    build = ("-m", "storytok", "build", stories, "-o", out, "--tokenizer", folder, "--no-tag")

    def time_build() -> float:
        shutil.rmtree(out, ignore_errors=True)
        return seconds(lambda: python(*build, "--val", 0, "--duplicates", "keep"))

    ours, theirs = bench.race(
        time_build, lambda: seconds(lambda: python(RECIPE, stories, folder, bare))
    )
    ids = np.concatenate([story[1:-1] for story in Shards(out)])
    if not np.array_equal(ids, np.fromfile(bare, np.uint16)):
        raise AssertionError(f"{name}: the build's ids differ from gigatoken's")
    times = f"{ours:.2f} s", f"gigatoken {theirs:.2f} s"
    row(f"`build --no-tag`, {_short(name)}", *times, theirs / ours)


def _short(name: str) -> str:
    return name.rpartition("/")[2]
