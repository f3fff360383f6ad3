"""`storytok export`"""

import logging
import shlex

import click

from storytok.cli.flags import (
    dataset_argument,
    json_option,
)
from storytok.cli.printing import print_json, print_table
from storytok.paths import redacted
from storytok.text.escaping import printable

_WITHOUT_MASKS = ("megatron", "nanogpt", "llmc", "datatrove")
_AS_THEY_ARE = "--no-tag --val 0 --duplicates keep"


@click.command()
@dataset_argument
@click.option("--to", required=True, help="megatron, nanogpt, llmc, datatrove, hf, sft or jsonl.")
@click.option(
    "-o", "--out", metavar="FOLDER", required=True, help="A new or empty folder to write."
)
@click.option("--split", help="Only this split. Default: all.")
@click.option("--seq-len", type=int, help="For sft: the most tokens in a row. Default: 1024.")
@click.option("--chat", is_flag=True, help="For sft: use the tokenizer's own chat template.")
@json_option
def export(
    dataset: str,
    to: str,
    out: str,
    split: str | None,
    seq_len: int | None,
    chat: bool,
    as_json: bool,
) -> None:
    """Write a dataset in another trainer's format, or as text with tags."""
    from storytok.shards import exports
    from storytok.shards.folder import DatasetFolder
    from storytok.sources import to_record

    rows = None
    if to == "sft":
        from storytok.finetuning.sft import SftRows

        rows = SftRows(dataset, 1024 if seq_len is None else seq_len, chat)
    elif seq_len is not None or chat:
        raise click.UsageError("--seq-len and --chat are for --to sft. Other formats have no rows.")
    sizes = exports.export(dataset, to, out, split=split, to_record=to_record, rows=rows)
    manifest = DatasetFolder(dataset).manifest
    if manifest.has_briefs and to in _WITHOUT_MASKS:
        logging.getLogger("storytok").warning(
            "This format has no loss mask, so its trainer sees every brief whole and learns to "
            "write briefs too. For stories alone, build with --no-brief."
        )
    if as_json:
        print_json({"format": to, "out": redacted(out), "files": sizes})
        return
    print_table([printable(redacted(out)), "bytes"], sorted(sizes.items()))
    if to == "jsonl" and not out.endswith(".jsonl"):
        again = ["storytok", "build", redacted(out), "-o", "NEW", "--tokenizer", redacted(dataset)]
        if manifest.has_briefs and (
            manifest.config["tag"] or manifest.config["no_tag"]
        ):  # its stories may have no length
            again += ["--brief-field", "title"]
        print(printable(f"\nFor the same ids again: {shlex.join(again)} {_AS_THEY_ARE}"))
