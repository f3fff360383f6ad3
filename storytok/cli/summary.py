"""A dataset in a few lines."""

from collections import Counter
from typing import Any

from storytok.cli.printing import print_table
from storytok.paths import redacted
from storytok.shards.manifest import LanguageCounts, Manifest
from storytok.text.escaping import printable

_MOST_LANGUAGES = 25
_MOST_COUNTS = 12  # on a line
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
        "findings": manifest.findings,
    }


def print_summary(manifest: Manifest, folder: str) -> None:
    header = ("language", "stories", "tokens", "chars/token", "your tags", "our tags")
    print_table(header, [_row(lang, counts) for lang, counts in _languages(manifest).items()])
    lines = ["", *_ledger_lines(manifest)]
    for split, counts in figures(manifest)["splits"].items():
        stories, tokens, shards = counts["stories"], counts["tokens"], counts["shards"]
        sizes = f"{stories:,} {'story' if stories == 1 else 'stories'}, {tokens:,} tokens"
        lines.append(f"{split}: {sizes} in {shards:,} shard{'s' * (shards != 1)}")
    lines.append(f"{redacted(folder)}: {manifest.dtype}, vocabulary of {manifest.vocab_size:,}")
    lines += filter(None, [manifest.findings.describe()])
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
    for stem, what in (("skipped", "bad records"), ("removed", "all that was removed")):
        lines += [f"{what}: listed in {name}" for name in manifest.files if name.startswith(stem)]
    for reason, count in Counter(ledger.passed_over.values()).items():
        names = [name for name, why in ledger.passed_over.items() if why == reason][:_MOST_FILES]
        more = f" and {count - len(names):,} more" if count > len(names) else ""
        lines.append(f"passed over ({reason}): {', '.join(names)}{more}")
    counted = {
        "cleaned": ledger.cleaned,
        "characters dropped": ledger.dropped_characters,
        "no usable answer for": ledger.unanswered,
        "not kept exactly by the tokenizer": ledger.tokenizer_losses,
    }
    for label, counts in counted.items():
        if counts:
            lines.append(f"{label}: {_listed(counts, '{count:,} {name}')}")
    if ledger.unused_fields:
        fields = _listed(ledger.unused_fields, "{name} ({count:,})")
        lines.append(f"fields that did not reach the shards: {fields}")
    return lines


def _listed(counts: dict[str, int], form: str) -> str:
    commonest = Counter(counts).most_common(_MOST_COUNTS)
    more = f" and {len(counts) - _MOST_COUNTS:,} more" if len(counts) > _MOST_COUNTS else ""
    return ", ".join(form.format(name=name, count=count) for name, count in commonest) + more
