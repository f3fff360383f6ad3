"""Encoding and decoding in one process, against gigatoken and sentencepiece on the same model."""

import pickle
import re
from functools import partial
from pathlib import Path

import gigatoken
import numpy as np
import sentencepiece

from benchmarks.harness import Bench, row, seconds
from storytok import Tokenizer

INPUTS = {"all": "all languages", "en": "English", "zh": "Chinese", "1kb": "1 KB stories"}
SENTENCES = 20_000
DECODED_STORIES = 2000


def run(bench: Bench) -> None:
    for name, label in INPUTS.items():
        race_batches(bench, bench.tokenizer, [story.text for story in bench.stories(name)], label)
    _race_sentences(bench)
    _race_decoding(bench)


def race_batches(bench: Bench, folder: Path, texts: list[str], label: str) -> None:
    """Each run gets a newly loaded tokenizer, and new strings that hold no cached UTF-8."""
    pickled = pickle.dumps([text.encode() for text in texts])
    results = {}

    def time_one(name, load) -> float:
        tokenizer, fresh = load(), [data.decode() for data in pickle.loads(pickled)]
        tokenizer.encode_batch(["Set up."])
        results.pop(name, None)
        return seconds(lambda: results.update({name: tokenizer.encode_batch(fresh)}))

    load_peer = partial(gigatoken.Tokenizer.from_sentencepiece, folder / "tokenizer.model")
    ours, peer = bench.race(
        partial(time_one, "ours", partial(Tokenizer.load, folder)),
        partial(time_one, "peer", load_peer),
    )
    expected = _oracle(folder).encode(texts, out_type="numpy")
    wrong = sum(
        not np.array_equal(ids, right)
        for text, ids, right in zip(texts, results["ours"], expected, strict=True)
        if "▁" not in text
    )
    if wrong:
        raise AssertionError(f"{wrong} stories differ from sentencepiece's ids")
    peer_wrong = sum(map(list.__ne__, results["peer"].to_list(), map(np.ndarray.tolist, expected)))
    note = f" (other ids on {peer_wrong:,} of {len(texts):,} stories)" if peer_wrong else ""
    megabytes = sum(map(len, pickle.loads(pickled))) / 1e6
    row(
        f"`encode_batch`, {label}",
        f"{megabytes / ours:.0f} MB/s",
        f"gigatoken {megabytes / peer:.0f} MB/s{note}",
        peer / ours,
    )


def _race_sentences(bench: Bench) -> None:
    found = (re.findall(r"[^.!?。\n]{10,200}[.!?。]", story.text) for story in bench.stories("all"))
    every = [sentence for sentences in found for sentence in sentences]
    sentences = every[:: max(1, len(every) // SENTENCES)]

    def time_one(load) -> float:
        encode = load(bench.tokenizer).encode
        encode("Set up.")
        return seconds(lambda: [encode(sentence) for sentence in sentences]) / len(sentences)

    ours, peer = bench.race(partial(time_one, Tokenizer.load), partial(time_one, _oracle))
    row(
        "`encode`, a sentence",
        f"{ours * 1e6:.1f} µs",
        f"sentencepiece {peer * 1e6:.1f} µs",
        peer / ours,
    )


def _race_decoding(bench: Bench) -> None:
    tokenizer, oracle = Tokenizer.load(bench.tokenizer), _oracle(bench.tokenizer)
    for name, label in (("all", "a story"), ("1kb", "a 1 KB story")):
        stories = bench.stories(name)
        texts = [story.text for story in stories[:: max(1, len(stories) // DECODED_STORIES)]]
        lists = [ids.tolist() for ids in tokenizer.encode_batch(texts)]
        if list(map(tokenizer.decode, lists)) != texts:
            raise AssertionError("decoding does not give the text back")
        ours, peer = bench.race(
            partial(_time_calls, tokenizer.decode, lists),
            partial(_time_calls, oracle.decode, lists),
        )
        row(
            f"`decode`, {label}",
            f"{ours * 1e6:.0f} µs",
            f"sentencepiece {peer * 1e6:.0f} µs",
            peer / ours,
        )


def _time_calls(function, arguments) -> float:
    return seconds(lambda: [function(argument) for argument in arguments]) / len(arguments)


def _oracle(folder: Path) -> sentencepiece.SentencePieceProcessor:
    return sentencepiece.SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))
