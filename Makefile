# Each target sets up what it needs, in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet

.PHONY: demo test lint bench docs

demo: $(VENV)/.core
	@$(BIN)/kinreg demo

test: $(VENV)/.test
	$(BIN)/python tests/install_cmdstan.py
	$(BIN)/python tests/install_tools.py
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The peers' current releases need Python 3.12 or newer: make bench PYTHON=python3.12 VENV=.venv-bench
bench: $(VENV)/.bench
	$(BIN)/python tests/install_cmdstan.py
	$(BIN)/python -m tests.benchmarks $(ARGS)

docs: $(VENV)/.core
	$(BIN)/python docs/reference.py

$(VENV)/.pip:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'
	@touch $@

$(VENV)/.core: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.test: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[all]' --group test --group lint
	@touch $@ $(VENV)/.core

$(VENV)/.bench: pyproject.toml $(VENV)/.pip
	$(INSTALL) --editable '.[all]' --group bench
	@touch $@ $(VENV)/.core
