PYTHON ?= python3

.PHONY: check demo bench

# ALL=1 adds the tests that are marked `again`.
check: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/pytest -q -rs -n auto --dist worksteal $(if $(ALL),,-m "not again")

demo: .venv-user/installed
	.venv-user/bin/python demo/run.py

# make bench ARGS="--hook NAME=COMMAND --commands FILE"
bench: .venv-user/installed
	.venv-user/bin/python bench/run.py $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@

# What a user would have: the built package, without the development tools.
.venv-user/installed: pyproject.toml $(shell find guard steps .ai -type f ! -name '*.pyc')
	$(PYTHON) -m venv .venv-user
	.venv-user/bin/pip install --quiet .
	touch $@

include .ai/steps.mk
