PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
EDITABLE := --config-settings editable_mode=strict --editable

.PHONY: demo test lint format link servers

demo: $(VENV)/installed
	@$(MAKE) --no-print-directory link
	$(BIN)/erstwhile demo $(if $(MODEL),--model $(MODEL))

test: $(VENV)/installed-dev link servers
	$(BIN)/pytest --numprocesses 2 --dist worksteal $(ARGS)

lint: $(VENV)/installed-dev link
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy --package erstwhile
	$(BIN)/mypy benchmarks examples

format: $(VENV)/installed-dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'setuptools>=77' $(EDITABLE) .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(PIP) $(EDITABLE) '.[dev]'
	touch $(VENV)/installed $@

# A strict editable install is a tree of links, which misses any file added since.
link:
	@$(PIP) --no-deps --no-build-isolation $(EDITABLE) .

servers:
	@tests/install-servers
