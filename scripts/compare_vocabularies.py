"""Train the example model on plain and on word-spanning pieces, and compare their bits a byte.

The vocabularies have one size, so equal steps are equal compute. It goes on where it stopped.
"""

import argparse
import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
import train_example
from transformers import LlamaForCausalLM

import storytok
from storytok.finetuning.probing.figures import estimate, ratio
from storytok.text.language import language_of

MOST_STORIES_OF_A_WORK = 5  # so that no one book decides the figure


def held_out_stories(shards: storytok.Shards) -> list[int]:
    works = defaultdict(list)
    for story in range(len(shards)):
        works[shards.origin(story).work or story].append(story)
    rng = np.random.default_rng(0)
    some = (rng.permutation(work)[:MOST_STORIES_OF_A_WORK] for work in works.values())
    return sorted(int(story) for work in some for story in work)


@torch.no_grad()
def bits(model: LlamaForCausalLM, dataset: Path, stories: list[int]) -> tuple[np.ndarray, int]:
    """Return the bits of each story's text, in rows as the loader cuts them, and the tokens."""
    seq_len = model.config.max_position_embeddings
    rows = storytok.StoryDataset(dataset, "val", seq_len=seq_len, packing="padded")
    is_text = torch.tensor([bool(piece) for piece in rows.tokenizer.piece_bytes])
    totals, tokens, story = dict.fromkeys(stories, 0.0), 0, -1
    for ids in (rows[row]["input_ids"] for row in range(len(rows))):
        story += int(ids[0] == rows.tokenizer.bos_id)
        if story in totals:
            logits = model(ids[None, :-1], use_cache=False).logits[0]
            nats = torch.nn.functional.cross_entropy(logits, ids[1:], reduction="none")
            totals[story] += float(nats[is_text[ids[1:]]].sum()) / math.log(2)
            tokens += int(is_text[ids].sum())
    return np.array(list(totals.values())), tokens


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to the example.")
    parser.add_argument("corpus", help="stories with `work` fields; the English ones are used")
    parser.add_argument("-o", "--out", type=Path, default=Path("vocabulary-runs"))
    parser.add_argument("--vocab-size", type=int, default=4096)
    parser.add_argument("--val", type=float, default=0.15, help="share of works held out")
    parser.add_argument("--steps", default="2000")
    args, flags = parser.parse_known_args(argv)
    english = [one for one in storytok.read(Path(args.corpus)) if language_of(one) == "en"]

    lines, results = [], []
    for name in ("plain", "word-spanning"):
        dataset, folder = args.out / name, args.out / f"{name}-model"
        if not (dataset / "manifest.json").exists():
            settings = {"vocab_size": args.vocab_size, "span_words": name != "plain"}
            storytok.build(english, dataset, val=args.val, no_tag=True, **settings)
        run = [str(dataset), "-o", str(folder), "--steps", args.steps, *flags]
        model, tok = train_example.train(train_example.arguments(run))
        shards = storytok.Shards(dataset, "val")
        stories = held_out_stories(shards)
        sizes = [len(tok.decode(shards[story]).encode()) for story in stories]
        totals, tokens = bits(model, dataset, stories)
        results.append(totals)
        lines.append(
            f"| {name} | {sum(sizes) / tokens:.2f} | {estimate(ratio, totals, sizes):.3f} |"
        )
    plain, spanning = results
    print(
        "\n| Pieces | Bytes a token | Bits a byte (95% interval) |\n|---|---|---|", *lines, sep="\n"
    )
    print(f"| word-spanning against plain | | {estimate(ratio, spanning - plain, plain):+.2%} |")


if __name__ == "__main__":
    main()
