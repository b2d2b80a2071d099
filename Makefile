VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV := .venv/made-for-$(VERSION)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraints requirements.lock
PYTEST := $(BIN)/python -m pytest -q

.PHONY: install demo test test-bounds test-sklearn lint manual pictures peers bench lock

install: .venv/installed

$(VENV):
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	touch $@

.venv/installed: $(VENV) pyproject.toml requirements.lock
	$(INSTALL) --editable ".[dask,onnx]" --group dev
	touch $@

demo: install
	$(BIN)/python examples/first_model.py

test: install
	$(PYTEST) --numprocesses auto --maxprocesses 4 --dist loadscope

# Kernels check no bounds, so a wrong index can go unseen without this.
test-bounds: install
	NUMBA_BOUNDSCHECK=1 $(MAKE) test

test-sklearn: install
	$(BIN)/python -m tests.drop_in

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

manual: install
	$(BIN)/mkdocs build

PICTURES ?= docs/pictures
pictures: install
	$(BIN)/python -W error -m examples.pictures $(PICTURES)

peers: install
	$(INSTALL) --group peers

GROUP ?= trees
bench: peers
	$(BIN)/python -m compileall -q src
	$(BIN)/python -m benchmarks $(GROUP)

lock: $(VENV)
	$(BIN)/uv pip compile --quiet $(UPGRADE) --universal --python-version $(VERSION) --no-header --no-annotate \
		--all-extras --group dev --group peers pyproject.toml --output-file requirements.lock
