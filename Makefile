PYTHON ?= python3
ARGS ?=

.PHONY: bench test speed stress

bench: .venv/installed
	.venv/bin/aigym bench $(ARGS)

test: .venv-dev/installed
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports
	.venv-dev/bin/pytest -q -n 2 --dist loadfile $(ARGS)

speed: .venv-dev/installed
	.venv-dev/bin/pip install -q -e ".[peers]"
	.venv-dev/bin/python -m benchmarks $(ARGS)

stress: .venv-dev/installed
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$(mktemp -d) .venv-dev/bin/pytest tests/stress/*.py $(ARGS)

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q -e .
	touch $@

.venv-dev/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install -q -e ".[dev]"
	touch $@
