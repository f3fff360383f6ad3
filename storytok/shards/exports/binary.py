"""Formats that hold bare little-endian ids, as shards do, with an index or header of their own."""

import logging
import pickle
import struct
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from storytok.errors import StorytokError
from storytok.paths import redacted
from storytok.shards.exports.destination import Destination
from storytok.shards.exports.split import Split
from storytok.shards.manifest import TOKENIZER, TRAIN, VAL

LLMC_FILE_TOKENS = 100_000_000
_LLMC_MAGIC, _LLMC_VERSION, _LLMC_HEADER_INTS = 20240520, 1, 256
_MEGATRON_MAGIC, _MEGATRON_VERSION = b"MMIDIDX\0\0", 1
_MEGATRON_CODES = {2: 8, 4: 4}  # by bytes an id: uint16, and int32 since it has no uint32


def megatron(splits: list[Split], out: Destination) -> None:
    for split in splits:
        lengths = [split.index(shard)["length"].copy() for shard in split.shards]
        out.write(f"{split.name}.idx", megatron_index(lengths, split.folder.dtype.itemsize))
        out.write(f"{split.name}.bin", split.blocks())


def megatron_index(lengths: Sequence[NDArray[np.int64]], id_bytes: int) -> Iterator[Any]:
    """Yield an `.idx` file in which each story is a document. `lengths` come shard by shard."""
    if (longest := max(int(part.max()) for part in lengths)) >= 2**31:
        raise StorytokError(
            f"A story has {longest:,} tokens, and Megatron's index holds at most {2**31 - 1:,}. "
            "Cut it into parts and build again."
        )
    stories, code = sum(map(len, lengths)), _MEGATRON_CODES[id_bytes]
    yield _MEGATRON_MAGIC + struct.pack("<QBQQ", _MEGATRON_VERSION, code, stories, stories + 1)
    for part in lengths:
        yield part.astype("<i4")
    before = 0
    for part in lengths:
        ends = before + part.cumsum()
        yield ((ends - part) * id_bytes).astype("<i8")
        before = int(ends[-1])
    yield np.arange(stories + 1, dtype="<i8")


def nanogpt(splits: list[Split], out: Destination) -> None:
    _check_suits(splits, "nanoGPT")
    for split in splits:
        out.write(f"{split.name}.bin", split.blocks())
    out.write("meta.pkl", [pickle.dumps({"vocab_size": splits[0].folder.manifest.vocab_size}, 4)])


def llmc(splits: list[Split], out: Destination) -> None:
    """Files are all of one size, since llm.c's loader aborts on one that is short of a batch."""
    _check_suits(splits, "llm.c")
    for split in splits:
        tokens, stream = sum(shard.tokens for shard in split.shards), _Stream(split.blocks())
        files = -(-tokens // LLMC_FILE_TOKENS)
        for number in range(files):
            count = tokens * (number + 1) // files - tokens * number // files
            header = np.zeros(_LLMC_HEADER_INTS, "<i4")
            header[:3] = _LLMC_MAGIC, _LLMC_VERSION, count
            out.write(f"{split.name}_{number:06d}.bin", [header], stream.take(2 * count))
        stream.finish()


def datatrove(splits: list[Split], out: Destination) -> None:
    tokenizer = redacted(out.final / TOKENIZER)
    for split in splits:
        for number, shard in enumerate(split.shards):
            name, index = f"{split.name}/{number:05d}.ds", split.index(shard)
            out.write(name, split.blocks(shard))
            out.write(f"{name}.index", [(index["start"] + index["length"]).astype("<u8")])
            lines = (
                f"{tokenizer}|{split.folder.dtype.itemsize}",
                shard.tokens,
                _metric(shard.tokens),
            )
            out.write(f"{name}.metadata", ["\n".join(map(str, lines)).encode()])


def _metric(tokens: int) -> str:
    """1234567 -> "1.23 MT" """
    rounded = int(float(f"{tokens:.3g}"))
    power = (len(str(rounded)) - 1) // 3
    return f"{rounded / 1000**power:.3g} {' kMGT'[power].strip()}T"


def _check_suits(splits: list[Split], tool: str) -> None:
    manifest = splits[0].folder.manifest
    if manifest.dtype != "uint16":
        raise StorytokError(
            f"{tool} reads 16-bit ids, and this vocabulary has {manifest.vocab_size:,}. Export to "
            "megatron, datatrove or hf, or build with a vocabulary of at most 65,536."
        )
    for name in (TRAIN, VAL):
        if not manifest.splits.get(name):
            logging.getLogger("storytok").warning(
                f"{tool} needs a {name} file too, and this dataset has no {name} stories. "
                "Build it with another --val."
            )


class _Stream:
    """Blocks of bytes, handed out in other amounts."""

    def __init__(self, blocks: Iterator[memoryview]) -> None:
        self.blocks, self.rest = blocks, memoryview(b"")

    def take(self, size: int) -> Iterator[memoryview]:
        while size:
            block = self.rest or next(self.blocks)
            self.rest = block[size:]
            yield block[:size]
            size -= min(size, len(block))

    def finish(self) -> None:
        for _ in self.blocks:  # the last file's hash is checked when it runs out
            pass
