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

# The peers get an environment of their own, because adelie needs NumPy below 2.
benchmark: $(VENV)/.test .venv-peers/.installed
	$(VENV)/bin/python benchmarks/solver.py .venv-peers/bin/python
	$(VENV)/bin/python benchmarks/scale.py
	$(VENV)/bin/python benchmarks/stress.py

.venv-peers/.installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	touch $@

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(VENV)/pyvenv.cfg
	$(PIP) .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(VENV)/pyvenv.cfg
	$(PIP) '.[$*]'
	touch $@
