PYTHON ?= python3
ARGS ?=
EXTRAS ?= rl,llm,jax,play,cluster,datasets
LOWEST_TESTS ?= --ignore tests/leaderboard/test_site.py --ignore tests/agents/test_engine_pymdp.py -k "not pymdp_agent"

.PHONY: bench test site speed stress examples lowest

bench: .venv/installed
	.venv/bin/aigym bench $(ARGS)

test: .venv-dev/installed
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports
	.venv-dev/bin/pytest -q -n 2 --dist loadfile $(ARGS)

site: .venv-dev/installed
	.venv-dev/bin/sphinx-build -q -W --keep-going -d aigym-manual/.doctrees docs aigym-manual
	@echo "Site: aigym-manual/index.html"

speed: .venv-dev/installed
	.venv-dev/bin/pip install -q -e ".[peers]"
	.venv-dev/bin/python -m benchmarks $(ARGS)

stress: .venv-dev/installed
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$$(mktemp -d) .venv-dev/bin/pytest tests/stress/*.py $(ARGS)

# Each stack gets an environment of its own, as their pins differ.
examples: .venv-stack-torchrl/installed .venv-stack-rllib/installed .venv-stack-supersuit/installed .venv-stack-tianshou/installed
	.venv-stack-torchrl/bin/python examples/stacks/torchrl_ppo.py
	.venv-stack-rllib/bin/python examples/stacks/rllib_ppo.py
	.venv-stack-supersuit/bin/python examples/stacks/supersuit_team.py
	.venv-stack-tianshou/bin/python -c "import tianshou, gymnasium; gymnasium.make('aigym:aigym/ABCD-v0').reset()"

# The lowest version that pyproject.toml allows of each dependency, those of the extras included.
lowest: .venv-dev/installed
	.venv-dev/bin/uv venv -q --clear --python .venv-dev/bin/python .venv-lowest
	.venv-dev/bin/uv pip install -q --python .venv-lowest --resolution lowest-direct -e ".[$(EXTRAS)]"
	.venv-dev/bin/uv pip freeze --python .venv-lowest --exclude-editable > .venv-lowest/pins.txt
	.venv-dev/bin/uv pip install -q --python .venv-lowest -c .venv-lowest/pins.txt hypothesis markdown-it-py pandas pytest pytest-xdist
	.venv-lowest/bin/pytest -q -n 2 --dist loadfile $(LOWEST_TESTS)

STACK_torchrl = torchrl
STACK_rllib = "ray[rllib]"
STACK_supersuit = supersuit sb3-contrib
STACK_tianshou = tianshou

.venv-stack-%/installed: .venv-dev/installed
	.venv-dev/bin/uv venv -q --clear --python .venv-dev/bin/python .venv-stack-$*
	.venv-dev/bin/uv pip install -q --python .venv-stack-$* -e . torch==2.13.0 $(STACK_$*)
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -q -e .
	touch $@

.venv-dev/installed: pyproject.toml
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install -q -e ".[dev]"
	touch $@
