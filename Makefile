PYTHON ?= python3
VENV := .venv
PIP := $(VENV)/bin/python -m pip install --quiet --editable

.PHONY: report test lint benchmark

report: $(VENV)/.product
	$(VENV)/bin/mtmk-verify report

test: $(VENV)/.test
	$(VENV)/bin/pytest -q -n auto

lint: $(VENV)/.lint
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(VENV)/pyvenv.cfg
	$(PIP) .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(PIP) '.[$*]'
	touch $@
