PYTHON ?= python3
PYTHON313 ?= python3.13
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
LOCK := requirements/dev.txt
export PATH := $(BIN):$(PATH)
# pip compiles nothing, which saves minutes. Python must then keep what it compiles on import.
unexport PYTHONDONTWRITEBYTECODE

# A folder of corpora beside the checkout is looked in before anything is downloaded.
ifneq ($(wildcard ../shared/data),)
export ANNOTATED_TRANSFORMER_DATA ?= $(abspath ../shared/data)
endif

.PHONY: demo test book read downloads deck tools page chinese labels accept export lint check-install check-notebooks check-versions record lock

demo: $(VENV)/.package
	$(BIN)/python -m annotated_transformer.cli.demo

test: $(VENV)/.tools
	$(BIN)/pytest -n 2 --dist worksteal $(PYTEST)

book: $(VENV)/.tools book/node_modules/.package-lock.json
	$(BIN)/python -m book build

read: _build/html/zh/index.html
	$(PYTHON) -m http.server --bind 127.0.0.1 -d _build/html

_build/html/zh/index.html:
	$(MAKE) book

downloads: _build/html/zh/index.html
	$(BIN)/python -m book downloads

deck: _build/html/zh/index.html
	$(BIN)/python -m book slides $(or $(DECK),$(error Name a deck, as in `make deck DECK=02`))

tools: $(VENV)/.tools

page: $(VENV)/.tools book/node_modules/.package-lock.json
	$(BIN)/python -m book build $(or $(PAGE),$(error Name a page, as in `make page PAGE=05_masks`))

chinese: $(VENV)/.tools
	@$(BIN)/python -m book chinese $(PAGE)

labels: $(VENV)/.tools
	@$(BIN)/python -m book labels $(PAGE)

accept: $(VENV)/.tools
	@$(BIN)/python -m book accept $(PAGE) $(KEYS)

export: $(VENV)/.tools
	$(BIN)/ruff format nbs
	$(BIN)/python -m book export

lint: $(VENV)/.tools book/node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m book lint
	cd book && npm run --silent lint

check-install: $(VENV)/.tools
	bash tools/check_install.sh

check-notebooks: $(VENV)/.tools
	bash tools/check_notebooks.sh $(NOTEBOOKS)

record: $(VENV)/.tools
	RECORD=1 bash tools/check_notebooks.sh $(or $(NOTEBOOKS),$$($(BIN)/python -m book recorded))

check-versions:
	PYTHON=$(PYTHON) PYTHON313=$(PYTHON313) bash tools/check_versions.sh $(VERSIONS)

lock:
	rm -rf build/lock && $(PYTHON) -m venv build/lock
	build/lock/bin/pip install torch==2.13.0
	build/lock/bin/pip install -r requirements/dev.in -e .
	bash tools/freeze.sh build/lock > $(LOCK)

$(VENV)/.package: pyproject.toml $(LOCK)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: run make with PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile -c $(LOCK) torch
	$(BIN)/pip install --quiet --no-compile -c $(LOCK) -e .
	touch $@

$(VENV)/.tools: $(VENV)/.package
	$(BIN)/pip install --quiet --no-compile -r $(LOCK)
	touch $@

book/node_modules/.package-lock.json: book/package-lock.json
	@command -v npm >/dev/null || { echo "The book's maths fonts and the playground's libraries come from npm. Install Node.js 20 or later, then run this again." >&2; exit 1; }
	cd book && npm ci --no-audit --no-fund --ignore-scripts
