"""The suites of `scripts/benchmark.py`; each module has `run(bench)`."""
