"""Learning a tokenizer, against sentencepiece called directly: time, memory and tokens."""

import json
from functools import partial
from pathlib import Path

import sentencepiece

from benchmarks.encode import race_batches
from benchmarks.harness import Bench, python, row
from storytok import Tokenizer

# Each runs in a fresh process, on stories that are already in memory, and prints seconds and MB.
_PROGRAM = """
import json, sys, time
{imports}
with open(sys.argv[1], encoding="utf-8") as lines:
    records = [json.loads(line) for line in lines]
start = time.perf_counter()
{train}
seconds = time.perf_counter() - start
{save}
with open("/proc/self/status") as status:
    print(seconds, next(int(line.split()[1]) for line in status if "VmHWM" in line) / 1000)
"""
_OURS = _PROGRAM.format(
    imports="from storytok import Story, Tokenizer",
    train="""stories = [Story(record["text"], lang=record["lang"]) for record in records]
tokenizer = Tokenizer.train(stories, **json.loads(sys.argv[3]))""",
    save="tokenizer.save(sys.argv[2])",
)
# Lossless, and fed runs of lines, so that it too has pieces for newlines.
_STOCK = _PROGRAM.format(
    imports="import os, sentencepiece",
    train="""texts = [record["text"] for record in records]
sentencepiece.SentencePieceTrainer.train(
    sentence_iterator=(text[at : at + 1000] for text in texts for at in range(0, len(text), 1000)),
    model_prefix=sys.argv[2], model_type="bpe", vocab_size=50_000, byte_fallback=True,
    normalization_rule_name="identity", add_dummy_prefix=False, remove_extra_whitespaces=False,
    allow_whitespace_only_pieces=True, num_threads=os.cpu_count(), minloglevel=2,
)""",
    save="",
)
SPANNING = {
    "word-spanning": {"span_words": True},
    "word-spanning, temperature 1": {"span_words": True, "temperature": 1},
}


def run(bench: Bench) -> None:
    source, memory = bench.file("learn"), {}

    def learn(program: str, name: str, **options: object) -> float:
        printed = python("-c", program, source, bench.scratch / name, json.dumps(options))
        seconds, memory[name] = map(float, printed.split())
        return seconds

    ours, peer = bench.race(partial(learn, _OURS, "default"), partial(learn, _STOCK, "stock"))
    row(
        "Training the default tokenizer",
        f"{ours:.1f} s, {memory['default']:.0f} MB",
        f"sentencepiece {peer:.1f} s, {memory['stock']:.0f} MB",
        peer / ours,
    )
    for name, options in SPANNING.items():
        seconds = learn(_OURS, name, **options)
        row(f"Training, {name}", f"{seconds:.1f} s, {memory[name]:.0f} MB")
    for part, label in (("all", "all languages"), ("en", "English")):
        texts = [story.text for story in bench.stories(part)]
        stock = _stock_tokens(bench.scratch / "stock.model", texts)
        for name in ("default", *SPANNING):
            tokens = sum(map(len, Tokenizer.load(bench.scratch / name).encode_batch(texts)))
            row(
                f"Held-out tokens, {name}, {label}",
                f"{tokens:,} ({tokens / stock - 1:+.1%})",
                f"sentencepiece {stock:,}",
            )
        race_batches(bench, bench.scratch / "word-spanning", texts, f"word-spanning, {label}")


def _stock_tokens(model: Path, texts: list[str]) -> int:
    encoder = sentencepiece.SentencePieceProcessor(model_file=str(model))
    return sum(map(len, encoder.encode(texts, out_type="numpy")))
