# `make run` and `make test` need only Python 3.11 to 3.14. `make lock` needs uv.
# The first of these that is within that range is used.
PYTHON ?= python3 python3.14 python3.13 python3.12 python3.11 python
PORT ?= 8000
VENV ?= .venv

BIN := $(VENV)/bin
# pip would compile every module of every dependency. Python compiles only those that are used, and keeps them.
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
unexport PYTHONDONTWRITEBYTECODE
IN_RANGE := -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' 2>/dev/null
NEEDS := Foldwise needs Python 3.11 to 3.14
CHECK_VENV := $(BIN)/python $(IN_RANGE) || { echo "$(NEEDS), and $(VENV) has another. Delete that folder." >&2; exit 1; }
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
	$(LOCK) $(if $(UPGRADE),--upgrade) --extra dev --extra boosters --extra embeddings -c requirements.lock -o requirements-dev.lock

$(BIN)/pip:
	@for python in $(PYTHON); do \
	    if $$python $(IN_RANGE); then echo "Using $$python."; exec $$python -m venv $(VENV); fi; \
	done; \
	echo "$(NEEDS), and found none among: $(PYTHON). Install one, or name it: make PYTHON=/path/to/python" >&2; exit 1

$(VENV)/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	@$(CHECK_VENV)
	@echo "Installing into $(VENV). The first time takes a few minutes."
	$(PIP) -r requirements.lock -e '.[boosters]'
	@touch $@

$(VENV)/.installed-dev: pyproject.toml requirements-dev.lock | $(BIN)/pip
	@$(CHECK_VENV)
	@echo "Installing into $(VENV), with the tools for development. The first time takes a few minutes."
	$(PIP) -r requirements-dev.lock -e '.[boosters]'
	@touch $(VENV)/.installed $@
