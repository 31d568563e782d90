# Each target sets up what it needs, in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint bench docs site

demo: $(VENV)/.core
	@$(BIN)/kinreg demo

test: $(VENV)/.test
	$(BIN)/python tests/install_cmdstan.py
	$(BIN)/python tests/install_tools.py
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers' current releases need Python 3.12 or newer: make bench PYTHON=python3.12 VENV=.venv-bench
bench: $(VENV)/.bench
	$(BIN)/python tests/install_cmdstan.py
	$(BIN)/python -m tests.benchmarks $(ARGS)

docs: $(VENV)/.test
	$(BIN)/python docs/reference.py
	@$(MAKE) --no-print-directory site

site: $(VENV)/.test
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs docs/_build/html
	@echo "The manual is in docs/_build/html/index.html"

$(VENV)/.pip:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'
	@touch $@

$(VENV)/.core: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[all]' --group test --group lint --group docs
	@touch $@ $(VENV)/.core

$(VENV)/.bench: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[all]' --group bench
	@touch $@ $(VENV)/.core
