"""The steps of `fit_taggers.py`."""
