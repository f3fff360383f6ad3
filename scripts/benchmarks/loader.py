"""The loader: speed against litdata and datatrove, padding, cuts and the first batch's wait."""

import json
import os
import re
import shutil
import tempfile
import time
from itertools import islice
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np

import storytok
from benchmarks.harness import Bench, python, row
from storytok import Shards, StoryLoader
from storytok.loading import corpus
from storytok.shards.manifest import TOKENIZER, TRAIN

BATCH_SIZE, SEQ_LEN = 32, 1024
SEQ_LENS = 512, 1024, 2048, 4096, 8192
CHAPTER_CHARACTERS = 13_000  # about 3,000 tokens of English
EPOCHS = 3  # as for the peers
INPUTS = {"all": "long stories", "1kb": "1 KB stories"}
# A judge of cuts that shares nothing with the loader: a line's end, or a stop and any closers.
SENTENCE_END = re.compile(r"""(\n|[.!?…。！？।॥؟۔][ "'”’“‘»«›」』)\]）_*]*)\s*$""")
FIRST_BATCH = """
import sys, time
from storytok import StoryLoader
start = time.perf_counter()
next(iter(StoryLoader(sys.argv[1], batch_size=32, seq_len=1024)))
print(time.perf_counter() - start)
"""


def run(bench: Bench) -> None:
    datasets = {name: _dataset(bench, name) for name in INPUTS}
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, XDG_CACHE_HOME=cache):
        for name, folder in datasets.items():
            _race(bench, INPUTS[name], folder)
        padded = {INPUTS[name]: folder for name, folder in datasets.items()}
        padded["chapters of one length"] = _like_chapters(bench, datasets["all"])
        for what, folder in padded.items():
            shares = (f"{seq_len:,}: {_padding(folder, seq_len):.1%}" for seq_len in SEQ_LENS)
            row(f"Padding with the default dropouts, {what}", "; ".join(shares))
        row("Cuts in mid-sentence (Thai, which has no stops, aside)", _cuts(datasets["all"]))
        for stories in (1_000_000, 10_000_000):
            folder = repeated(datasets["1kb"], stories)
            cold, cached = (float(python("-c", FIRST_BATCH, folder)) for _ in range(2))
            what = f"First batch of {len(Shards(folder)):,} stories, after imports"
            row(what, f"{cold:.2f} s; {cached:.2f} s with the plan cached")
        row("Loading those stories", f"{_speed(folder, steps=1000) / 1e6:.0f} M tokens/s")


def _dataset(bench: Bench, name: str) -> Path:
    """Tagged as by default, so that the loader has controls to hide and to restate."""
    folder = bench.scratch / f"loader-{name}"
    if not (folder / "manifest.json").exists():
        storytok.build(bench.file(name), folder, tokenizer=str(bench.tokenizer), val=0)
    return folder


def _race(bench: Bench, what: str, folder: Path) -> None:
    tokens = folder.with_suffix(".ds")  # the same ids, as datatrove keeps them
    shards = Shards(folder)
    np.concatenate([shards.tokens(n) for n in range(len(shards.entries))]).tofile(tokens)
    script = Path(__file__).with_name("loader_peers.py")
    ours, from_files, peers = 0.0, 0.0, {}
    for _ in range(bench.repeats):
        ours = max(ours, _speed(folder))
        with mock.patch.object(corpus, "HELD_BYTES", 0):
            from_files = max(from_files, _speed(folder))
        printed = python(script, tokens, BATCH_SIZE, SEQ_LEN, interpreter=bench.peer_python)
        for peer, speed in json.loads(printed.splitlines()[-1]).items():
            peers[peer] = max(speed, peers.get(peer, 0))
    results = [(what, ours, peer) for peer in peers]
    results.append(
        (f"{what}, read from files as over 256 MiB", from_files, max(peers, key=peers.get))
    )
    for label, speed, peer in results:
        figures = f"{speed / 1e6:.0f} M tokens/s", f"{peer} {peers[peer] / 1e6:.0f} M tokens/s"
        row(f"Loading {label}", *figures, speed / peers[peer])


def _speed(folder: Path, steps: int | None = None) -> float:
    """Tokens a second in the best epoch."""
    loader = StoryLoader(folder, batch_size=BATCH_SIZE, seq_len=SEQ_LEN)
    best = 0.0
    for _ in range(EPOCHS):
        start = time.perf_counter()
        count = sum(batch["input_ids"].numel() for batch in islice(loader, steps))
        best = max(best, count / (time.perf_counter() - start))
    return best


def _like_chapters(bench: Bench, source: Path) -> Path:
    """The starts of the long English stories, each up to a paragraph's end."""
    folder, shards = bench.scratch / "loader-chapters", Shards(source)
    if not (folder / "manifest.json").exists():
        english = (ids for n, ids in enumerate(shards) if shards.origin(n).lang == "en")
        texts = (
            text for text in map(shards.tokenizer.decode, english) if len(text) > CHAPTER_CHARACTERS
        )
        starts = [text[:CHAPTER_CHARACTERS].rsplit("\n", 1)[0] for text in texts]
        storytok.build(starts, folder, tokenizer=str(source), val=0)
    return folder


def _padding(folder: Path, seq_len: int) -> float:
    loader = StoryLoader(folder, seq_len=seq_len)
    pads = sum(int((batch["input_ids"] == loader.tokenizer.pad_id).sum()) for batch in loader)
    return pads / (len(loader.dataset) * seq_len)


def _cuts(folder: Path) -> str:
    languages = [lang for lang in Shards(folder).languages if lang != "th"]
    loader = StoryLoader(folder, seq_len=SEQ_LEN, languages=languages)
    tok = loader.tokenizer
    cuts = mid_sentence = 0
    for batch in loader:
        for ids in np.split(
            batch["input_ids"].numpy().ravel(), batch["cu_seq_lens_q"][1:-1].numpy()
        ):
            if ids[-1] not in (tok.eos_id, tok.pad_id):
                cuts += 1
                mid_sentence += not SENTENCE_END.search(tok.decode(ids)[-20:])
    return f"{mid_sentence / cuts:.2%} of {cuts:,}"


def repeated(source: Path, stories: int) -> Path:
    """Return a dataset of at least so many stories, made of hard links to `source`'s shards."""
    folder = source.with_name(f"{source.name}-{stories}")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(source / TOKENIZER, folder / TOKENIZER)
    (folder / TRAIN).mkdir()
    shards = Shards(source)
    manifest, entries = shards.manifest, []
    files = {name: file for name, file in manifest.files.items() if name.startswith(TOKENIZER)}
    for entry in shards.entries * -(-stories // len(shards)):
        name = f"{TRAIN}/{len(entries):05}"
        entries.append(msgspec.structs.replace(entry, name=name))
        for suffix in (".bin", ".npy", ".json"):
            (folder / (name + suffix)).hardlink_to(source / (entry.name + suffix))
            files[name + suffix] = manifest.files[entry.name + suffix]
    msgspec.structs.replace(manifest, splits={TRAIN: entries}, files=files).save(folder)
    return folder
