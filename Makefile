# glassnet runs on Python 3.15 too, but ONNX Runtime and CatBoost, which test it, have no build for that.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
BENCHMARKS := inference lookup waiting course diagnosis commands reading estimators lab model_view \
	site scores contributions intervals accuracy

.PHONY: demo lab site serve-site test test-windows lint bench browsers

demo: .venv/.base
	$(BIN)/glassnet train

lab: .venv/.base
	$(BIN)/glassnet lab

site: .venv/.base node_modules/.package-lock.json
	website/scripts/install-linker.sh
	node website/scripts/build.js $(BIN)/python

serve-site: site
	$(BIN)/python website/serve.py

# Three workers also suit two cores, since the browser tests often wait.
test: lint browsers site
	$(BIN)/pytest -n 3

test-windows:
	scripts/test-windows.sh

lint: .venv/.test node_modules/.package-lock.json
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npx tsc
	npx tsc -p website
	npx prettier --check src/glassnet/lab/static website tests/site

bench: .venv/.bench browsers site
	$(BIN)/python -m benchmarks.training
	$(BIN)/python -m benchmarks.training --shapes 0
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

browsers:
	scripts/browser-tools.sh

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

$(BIN)/python:
	$(PYTHON) -m venv .venv

# uv installs the packages in a fifth of pip's time.
$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet uv

INSTALL := $(BIN)/uv pip install --quiet --python .venv --editable

.venv/.base: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/uv
	$(INSTALL) '.[test]'
	touch .venv/.base $@

.venv/.bench: .venv/.test
	$(INSTALL) '.[bench]'
	touch $@
