"""What is wrong with some stories or with a dataset, each with its fix."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np

from storytok.cleaning.findings import STEPS, Example, Findings
from storytok.kinds import OPENING_VALUES
from storytok.report.figures import UNTAGGED, Sampled, Shares
from storytok.shards.manifest import TRAIN, VAL, Manifest
from storytok.tokenizer import Tokenizer

_FEWEST_TOKENS = 2000  # to judge a language by
_THIN_SHARE = 0.05
_COSTLY_TOKENS_A_BYTE = 0.5  # about twice what a vocabulary spends on a language that it knows
_FEWEST_VAL_TOKENS = 2000
_THIN_FIXES = {
    "character": "If these stories have dialogue, check its marks with `storytok tag`.",
    "emotion": "Try --tagging accurate, or teach a tagger with `storytok learn`.",
    "style": "Try --tagging accurate, or give the stories a `style` field.",
}


class Problem(msgspec.Struct):
    name: str
    summary: str
    count: int
    fix: str
    examples: list[Example] = []


def of_text(findings: Findings) -> Iterator[Problem]:
    for step, summary in findings.summaries().items():
        finding, switch = findings.by_step[step], STEPS[step].setting.replace("_", "-")
        yield Problem(
            step, summary, finding.count, f"Pass --clean, or --{switch}.", finding.examples
        )


def of_tags(shares: Shares, kinds_in_use: set[str]) -> Iterator[Problem]:
    for kind, fix in _THIN_FIXES.items():
        resting = OPENING_VALUES.get(kind, UNTAGGED)
        thin = [
            f"{lang} ({share:.1%})"
            for lang, counts in shares.by_kind[kind].items()
            if counts.total() >= _FEWEST_TOKENS
            and (share := 1 - counts[resting] / counts.total()) < _THIN_SHARE
        ]
        if thin and kind in kinds_in_use:
            summary = f"{kind} tags cover little of the text in {', '.join(thin)}"
            yield Problem(f"thin {kind} tags", summary, len(thin), fix)


def of_validation(manifest: Manifest, val_languages: set[str]) -> Iterator[Problem]:
    train, val = (sum(s.tokens for s in manifest.splits.get(name, [])) for name in (TRAIN, VAL))
    share, asked = val / (train + val), manifest.config.get("val", 0)
    missing = [
        lang
        for lang, counts in manifest.languages.items()
        if counts.tokens > (train + val) / 10 and lang not in val_languages
    ]
    if not val:
        summary = "there is no validation split"
    elif asked and not asked / 2 <= share <= 2 * asked:
        summary = f"validation holds {share:.1%} of the tokens, where {asked:.1%} was asked for"
    elif val < _FEWEST_VAL_TOKENS:
        summary = f"validation holds only {val:,} tokens, so its loss will be noisy"
    elif missing:
        summary = f"validation has no story in {', '.join(missing)}"
    else:
        return
    fix = "Raise --val, cut long books with --chapters, or name files with --val-input."
    yield Problem("poor validation split", summary, 1, fix)


def of_tokenizer(stories: list[Sampled], tokenizer: Tokenizer) -> Iterator[Problem]:
    sizes = np.array(list(map(len, tokenizer.piece_bytes)))
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for origin, ids in stories:
        totals[origin.lang].update(tokens=int((sizes[ids] > 0).sum()), bytes=int(sizes[ids].sum()))
    costly = [
        f"{lang} ({cost:.2f} tokens a byte)"
        for lang, total in totals.items()
        if total["tokens"] >= _FEWEST_TOKENS
        and (cost := total["tokens"] / total["bytes"]) > _COSTLY_TOKENS_A_BYTE
    ]
    if costly:
        summary = f"the tokenizer spells out {', '.join(costly)}; about 0.25 is usual"
        fix = "Learn a larger tokenizer on these languages, or choose a model that knows them."
        yield Problem("costly tokenizer", summary, len(costly), fix)
