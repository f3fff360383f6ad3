"""Train the example model on plain and on word-spanning pieces, and compare their bits a byte."""

import math

from steering import losses
from steering.intervals import estimate, ratio
from steering.runs import Runs

from storytok import Shards

MOST_STORIES_OF_A_WORK = 5


def compare(runs: Runs) -> None:
    """The vocabularies have one size, so equal steps are equal compute."""
    datasets = {
        "plain": runs.dataset("untagged", no_tag=True),
        "word-spanning": runs.dataset("spanning", no_tag=True, span_words=True),
    }
    models = {name: runs.model(dataset) for name, dataset in datasets.items()}
    shards = Shards(datasets["plain"], "val")
    stories = losses.held_out_stories(shards, MOST_STORIES_OF_A_WORK)
    sizes = [len(shards.tokenizer.decode(shards[story]).encode()) for story in stories]

    print("\n| Pieces | Bytes a token | Bits a byte (95% interval), stories |\n|---|---|---|")
    bits = []
    for name, model in models.items():
        rows = losses.held_out_rows(datasets[name], stories, model.config.max_position_embeddings)
        bits.append(losses.text_losses(model, rows) / math.log(2))
        compression = sum(sizes) / int(rows.is_text.sum())
        print(f"| {name} | {compression:.2f} | {estimate(ratio, bits[-1], sizes):.3f} |")
    plain, spanning = bits
    print(f"| word-spanning against plain | | {estimate(ratio, spanning - plain, plain):+.2%} |")


if __name__ == "__main__":
    compare(Runs(__doc__))
