PYTHON ?= python3
BIN := .venv/bin
# Modules are compiled when first imported rather than all at installation.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-bounds lint

demo: .venv/installed
	$(BIN)/storytok build data -o out --vocab-size 4000 --overwrite
	$(BIN)/storytok inspect out --batch 0 --batch-size 2 --seq-len 256

test: .venv/installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses 2 --dist loadfile

# Kernels do not check their indexes, except here.
test-bounds: .venv/installed
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/tagging/speakers tests/cleaning tests/text

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile -r requirements-dev.txt -e .
	touch $@
