# Each target installs what it needs, once. docs/contributing.md describes them.

PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --dist loadfile --no-loadscope-reorder
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Python's images often set it, and then every command that a test starts compiles the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test test-slow test-browsers test-warehouses lint format bench bench-artifacts bench-lineage bench-volumes docs pictures

demo: .venv/core.installed
	$(BIN)/dqreport demo $(ARGS)

# These need no server and no browser.
quick: .venv/dev.installed
	@scripts/ensure-installed node odbc
	node --test tests/js/*.test.js
	$(PYTEST) tests/aggregator tests/render tests/cli/test_flags.py $(ARGS)

test: .venv/dev.installed node_modules/.installed
	@scripts/ensure-installed chromium git odbc postgres
	node --test tests/js/*.test.js
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/dev.installed node_modules/.installed
	@scripts/ensure-installed chromium git odbc postgres
	$(PYTEST) -m slow $(ARGS)

# WebKit has no mode without a screen.
test-browsers: .venv/dev.installed
	@scripts/ensure-installed firefox webkit
	xvfb-run --auto-servernum $(BIN)/pytest tests/browser/other_browsers.py $(ARGS)

test-warehouses: .venv/warehouses/installed
	@scripts/ensure-installed odbc postgres
	.venv/warehouses/bin/pytest tests/warehouse/test_vendor_*.py tests/warehouse/local_servers.py $(ARGS)

lint: .venv/dev.installed node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

format: .venv/dev.installed node_modules/.installed
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	node_modules/.bin/biome check --write

# pip compiles an installed package, but not an editable one.
bench: .venv/dev.installed
	@scripts/ensure-installed postgres
	$(BIN)/python -m compileall -q report
	$(BIN)/python -m benchmarks.run $(ARGS)

bench-artifacts: .venv/dev.installed
	$(BIN)/python -m compileall -q report
	$(BIN)/python -m benchmarks.artifacts $(ARGS)

bench-lineage: .venv/dev.installed
	$(BIN)/python -m compileall -q report
	$(BIN)/python -m benchmarks.lineage $(ARGS)

bench-volumes: .venv/dev.installed
	$(BIN)/python -m benchmarks.volumes $(ARGS)

docs: .venv/dev.installed
	$(BIN)/python scripts/settings_tables.py

pictures: .venv/dev.installed
	@scripts/ensure-installed chromium
	$(BIN)/python scripts/draw_pictures.py

$(BIN)/pip:
	@PYTHON=$(PYTHON) scripts/ensure-installed venv
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) --editable .
	@touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@ .venv/core.installed

# Apart, since Databricks needs an older python-dateutil and pyarrow, and ClickHouse's engine takes 500 MB.
.venv/warehouses/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PYTHON) -m venv $(@D)
	grep -v '^python-dateutil=' constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/python -m pip install --quiet --constraint $(@D)/constraints.txt --editable '.[dev,databricks]' chdb-core
	@touch $@

node_modules/.installed: package.json
	@scripts/ensure-installed node
	npm install --no-package-lock --no-audit --no-fund
	@touch $@
