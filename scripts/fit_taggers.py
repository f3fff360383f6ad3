"""Fit the built-in emotion and style classifiers, with the code behind `storytok learn`.

    python scripts/fit_taggers.py LABELLED CORPUS [emotion.en style.zh ...]

LABELLED holds `alm.jsonl.xz`; CORPUS holds a JSONL file a language. The cues, labels and passages
in `tagger_data/` are described in its README. Needs `opencc-python-reimplemented`.
"""
