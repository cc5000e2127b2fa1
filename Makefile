# `make run` and `make test` need only Python 3.11 or later. `make lock` needs uv.
PYTHON ?= python3
PORT ?= 8000
VENV ?= .venv

BIN := $(VENV)/bin
# pip would compile every module of every dependency. Python compiles only those that are used, and keeps them.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
unexport PYTHONDONTWRITEBYTECODE
LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test test-fast lint lock

# Start the service, run an example job on it, and keep serving.
run: $(VENV)/.installed
	@exec $(BIN)/python scripts/run.py --port $(PORT)

# The tests run side by side, so each gets one thread for linear algebra. Many wait, so three suit even two cores.
test: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 3 --dist loadgroup --no-loadscope-reorder $(PYTEST_ARGS)

# Only what starts no server, installs nothing and is quick.
test-fast: $(VENV)/.installed-dev
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist worksteal -m "not (slow or service or packaging)" $(PYTEST_ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Pins that still satisfy pyproject.toml stay as they are; `make lock UPGRADE=1` takes the newest.
lock:
	$(LOCK) $(if $(UPGRADE),--upgrade) --extra boosters -o requirements.lock
	$(LOCK) $(if $(UPGRADE),--upgrade) --extra dev --extra boosters -c requirements.lock -o requirements-dev.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Foldwise needs Python 3.11 or later. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(PIP) -r requirements.lock -e '.[boosters]'
	@touch $@

$(VENV)/.installed-dev: pyproject.toml requirements-dev.lock | $(BIN)/pip
	@echo "Installing into $(VENV), with the tools for development. The first time takes a few minutes."
	$(PIP) -r requirements-dev.lock -e '.[boosters]'
	@touch $(VENV)/.installed $@
