"""Experiments on the example model. `runs` trains it; `losses` and `samples` measure it."""
