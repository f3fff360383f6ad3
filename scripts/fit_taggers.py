"""Fit everything in storytok/tagging/weights: the tables, the encoder's maps and the heads.

    python -m scripts.fit_taggers LABELLED CORPUS

LABELLED holds `alm.jsonl.xz`, with the folder `modern` beside it; CORPUS holds a JSONL file a
language. `tagger_data/README.md` describes the labels, and `tagger_data/recipes.yaml` has the
settings. The encoder's vectors are cached, so only the first run is long.
"""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from scripts.tagger_fitting import evidence
from scripts.tagger_fitting.heads import Fold, Group, fit_head, groups_of
from scripts.tagger_fitting.labels import DATA, Data
from storytok.config.options import read_yaml
from storytok.tagging.accurate import ENCODER_HEADS
from storytok.tagging.builtin import ANY_LANGUAGE, HEADS, WEIGHTS
from storytok.tagging.judging import TABLES, VALUES, Head

Recipe = Mapping[str, Any]


def main(data: Data) -> None:
    recipes = read_yaml(DATA / "recipes.yaml")
    tables, encoder = {}, {}
    for kind in TABLES:
        langs, penalties = recipes[kind]["languages"], recipes[kind]["penalties"]
        encoder[kind] = evidence.fit_encoder(kind, penalties["encoder"], data)
        tables[kind] = evidence.fit_tables(kind, langs, penalties, data, encoder[kind][-1])
    *folds, whole = (
        Fold(
            {k: fits[at] for k, fits in tables.items()},
            {k: fits[at] for k, fits in encoder.items()},
        )
        for at in range(len(evidence.LEFT_OUT))
    )
    heads: dict[str, dict[str, Head]] = {ANY_LANGUAGE: {}}
    for kind in TABLES:
        add_heads(heads, kind, recipes[kind], folds, data)

    recipe, lenders = recipes["borrowed"], whole.tables["emotion"]
    langs = recipe["languages"] + recipe["calibrated_on"]
    borrowed = evidence.borrowing_fit(langs, lenders, recipe["penalties"], data).models()

    for file in WEIGHTS.glob("*.tagger"):
        file.unlink()
    for kind, models in {**whole.tables, "emotion": borrowed | lenders}.items():
        for lang, model in models.items():
            model.save(WEIGHTS / f"{kind}.{lang}.tagger")
    HEADS.write_bytes(msgspec.json.encode(heads))
    ENCODER_HEADS.write_bytes(msgspec.json.encode(whole.encoder))


def add_heads(
    heads: dict[str, dict[str, Head]], kind: str, recipe: Recipe, folds: Sequence[Fold], data: Data
) -> None:
    """Fit a head for each mix of sources: with all of the kind's tables or fewer, and each tier."""
    labels = evidence.head_labels(kind, data)
    groups = list(groups_of(kind, labels, folds))
    for lang, settings in recipe["heads"].items():
        for count in range(len(TABLES[kind]) + 1):
            for tier in ("fast", "accurate"):
                tables = TABLES[kind][:count]
                if not tables and tier == "fast" and kind != "climax":
                    continue
                some = [one for one in groups if _suits(one, lang, tables)]
                judges = [
                    one.judge(
                        tables, tier == "accurate", heads[ANY_LANGUAGE] | heads.get(one.lang, {})
                    )
                    for one in some
                ]
                head = fit_head(
                    kind, some, judges, settings["sources"], recipe["penalties"]["head"]
                )
                # A value with no threshold is never given.
                thresholds = tuple(settings.get(tier, {}).get(value, 1.0) for value in VALUES[kind])
                name = judges[0].head_name(kind)
                heads.setdefault(lang, {})[name] = Head(head.weights, thresholds)


def _suits(group: Group, lang: str, tables: Sequence[str]) -> bool:
    return lang in (ANY_LANGUAGE, group.lang) and all(kind in group.tables for kind in tables)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Data(*map(Path, sys.argv[1:])))
