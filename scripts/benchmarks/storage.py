"""`verify` and the binary exports against `cp -r`: whole commands, with the files in memory."""

import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

import msgspec

import storytok
from benchmarks.harness import Bench, python, row, seconds
from storytok.shards.manifest import TRAIN, LanguageCounts

DATASET_BYTES = 2 * 10**9
EXPORTS = ("megatron", "nanogpt", "llmc", "datatrove")


def run(bench: Bench) -> None:
    dataset, target = large_dataset(bench), bench.scratch / "storage-copy"
    size = sum(path.stat().st_size for path in dataset.rglob("*.*"))

    def timed(work: partial) -> float:
        taken = seconds(work)
        shutil.rmtree(target, ignore_errors=True)
        return taken

    commands = {"verify": ["verify", dataset]}
    commands |= {f"export {to}": ["export", dataset, "--to", to, "-o", target] for to in EXPORTS}
    # Where the file system can share blocks, cp would otherwise copy nothing.
    copy = partial(subprocess.run, ["cp", "-r", "--reflink=never", dataset, target], check=True)
    ours = [partial(python, "-m", "storytok", *command) for command in commands.values()]
    copying, *times = bench.race(*(partial(timed, work) for work in (copy, *ours)))
    for name, taken in zip(commands, times, strict=True):
        peer = f"cp -r {size / copying / 1e6:,.0f} MB/s"
        row(
            f"{name}, {size / 1e9:.1f} GB", f"{size / taken / 1e6:,.0f} MB/s", peer, copying / taken
        )


def large_dataset(bench: Bench) -> Path:
    """The 1 KB stories, built once, with the shards copied until start-up no longer dominates."""
    folder = bench.scratch / "storage"
    if folder.exists():
        return folder
    small = bench.scratch / "storage-partial"
    shutil.rmtree(small, ignore_errors=True)
    flags = {"tokenizer": bench.tokenizer, "no_tag": True, "val": 0}
    manifest = storytok.build(bench.file("1kb"), small, **flags)
    shards, ledger = manifest.splits[TRAIN], manifest.ledger
    copies = -(-DATASET_BYTES // sum(file.size for file in manifest.files.values()))
    for shard in shards * (copies - 1):
        shards.append(msgspec.structs.replace(shard, name=f"{TRAIN}/{len(shards):05d}"))
        for suffix in (".bin", ".npy", ".json"):
            shutil.copyfile(small / (shard.name + suffix), small / (shards[-1].name + suffix))
            manifest.files[shards[-1].name + suffix] = manifest.files[shard.name + suffix]
    ledger.read += ledger.written * (copies - 1)
    ledger.written *= copies
    for lang, counts in manifest.languages.items():
        manifest.languages[lang] = LanguageCounts(
            counts.stories * copies, counts.characters * copies, counts.tokens * copies
        )
    manifest.save(small)
    os.sync()  # or writing it back would slow the first contestant
    return small.rename(folder)
