PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist worksteal

.PHONY: run test test-all lint install

run: $(INSTALLED)
	$(BIN)/fontbench run model=fsfont $(ARGS)

test: $(INSTALLED)
	$(PYTEST) -m 'not slow and not browser' $(ARGS)

test-all: $(INSTALLED)
	$(PYTEST) $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m fontbench.plugins.revisions --check
	$(BIN)/python benchmarks/doc_tables.py --check

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable '.[dev]'
	touch $@
