"""A dataset in a few lines."""

from collections import Counter
from typing import Any

from storytok.cli.printing import print_table
from storytok.paths import redacted
from storytok.shards.manifest import LanguageCounts, Manifest
from storytok.text.escaping import printable

_MOST_LANGUAGES = 25
_MOST_FILES = 3  # named for each reason


def figures(manifest: Manifest) -> dict[str, Any]:
    return {
        "vocab_size": manifest.vocab_size,
        "dtype": manifest.dtype,
        "splits": {
            split: {
                "stories": sum(shard.stories for shard in shards),
                "tokens": sum(shard.tokens for shard in shards),
                "shards": len(shards),
            }
            for split, shards in manifest.splits.items()
        },
        "languages": manifest.languages,
        "ledger": manifest.ledger,
    }


def print_summary(manifest: Manifest, folder: str) -> None:
    header = ("language", "stories", "tokens", "chars/token", "your tags", "our tags")
    print_table(header, [_row(lang, counts) for lang, counts in _languages(manifest).items()])
    lines = ["", *_ledger_lines(manifest)]
    for split, counts in figures(manifest)["splits"].items():
        sizes = "{stories:,} stories, {tokens:,} tokens in {shards:,} shard".format(**counts)
        lines.append(f"{split}: {sizes}{'s' * (counts['shards'] != 1)}")
    lines.append(f"{redacted(folder)}: {manifest.dtype}, vocabulary of {manifest.vocab_size:,}")
    print(printable("\n".join(lines)))


def _languages(manifest: Manifest) -> dict[str, LanguageCounts]:
    rows: dict[str, LanguageCounts] = {}
    total = LanguageCounts()
    for lang, counts in sorted(manifest.languages.items(), key=lambda item: -item[1].tokens):
        if counts.stories:
            label = lang if len(rows) < _MOST_LANGUAGES else "others"
            rows.setdefault(label, LanguageCounts()).add(counts)
            total.add(counts)
    return rows | {"all": total} if len(rows) > 1 else rows


def _row(lang: str, counts: LanguageCounts) -> tuple[object, ...]:
    density = counts.characters / counts.tokens
    return lang, counts.stories, counts.tokens, density, *counts.tag_totals


def _ledger_lines(manifest: Manifest) -> list[str]:
    ledger = manifest.ledger
    skipped = "".join(f" + {count:,} {reason}" for reason, count in ledger.skipped.items())
    lines = [f"records: {ledger.read:,} read = {ledger.written:,} written{skipped}"]
    lines += [
        f"bad records: listed in {name}" for name in manifest.files if name.endswith(".jsonl")
    ]
    for reason, count in Counter(ledger.passed_over.values()).items():
        names = [name for name, why in ledger.passed_over.items() if why == reason][:_MOST_FILES]
        more = f" and {count - len(names):,} more" if count > len(names) else ""
        lines.append(f"passed over ({reason}): {', '.join(names)}{more}")
    if ledger.tokenizer_losses:
        losses = ", ".join(f"{n:,} {what}" for what, n in ledger.tokenizer_losses.items())
        lines.append(f"not kept exactly by the tokenizer: {losses}")
    return lines
