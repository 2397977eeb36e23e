BIN := .venv/bin
export DAGSTER_DISABLE_TELEMETRY := 1
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export AWS_EC2_METADATA_DISABLED := true

# The first of these that is supported. If none is, the user's own says why.
CANDIDATES := $(or $(PYTHON),$(BIN)/python python3 python3.13 python3.12 python3.11 python3.14)
SUPPORTED = $(shell for each in $(CANDIDATES); do $$each scripts/supported_python.py 2>/dev/null && echo $$each && break; done)
CHOSEN = $(or $(SUPPORTED),$(error $(shell $(or $(PYTHON),python3) scripts/supported_python.py 2>&1 | tail -1)))
# What another Python left in .venv would break this one.
MAKE_VENV = $(CHOSEN) -m venv $(if $(filter $(BIN)/python,$(CHOSEN)),,--clear) .venv

.PHONY: demo test test-fast lint bench faults wheels pins dbt

demo: .venv/installed
	$(BIN)/review-pipeline demo

test: .venv/installed-dev
	$(BIN)/pytest -n 4 --dist loadgroup

# The rules and the readers, with no browser, daemon or database server.
FAST := reviews sources replies archive/test_s[ht]*.py test_cache.py test_docs.py test_problems.py test_settings.py test_tabular.py
test-fast: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile $(addprefix review_pipeline_tests/,$(FAST))

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.keyword_speed
	$(BIN)/python -m benchmarks.pipeline_speed
	$(BIN)/python -m benchmarks.history_size
	$(BIN)/python -m benchmarks.report_speed
	$(BIN)/python -m benchmarks.replay_speed
	$(BIN)/python -m benchmarks.search_speed
	$(BIN)/python -m benchmarks.app_speed
	$(BIN)/python -m benchmarks.team_load
	$(BIN)/python -m benchmarks.alarm_simulation
	$(BIN)/python -m benchmarks.watch_simulation
	$(BIN)/python -m benchmarks.removal_simulation
	$(BIN)/python -m benchmarks.budget_simulation
	$(BIN)/python -m benchmarks.grave_reviews
	$(BIN)/python -m benchmarks.privacy_check

faults: .venv/installed-dev
	$(BIN)/python -m benchmarks.kill_points
	$(BIN)/python -m benchmarks.any_order
	$(BIN)/python -m benchmarks.ui_faults
	$(BIN)/python -m benchmarks.erasure_on_snowflake

# An environment of its own for the tests of examples/dbt, which skip without it.
dbt: .venv/installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv/dbt
	$(BIN)/uv pip install --quiet --python .venv/dbt --constraint constraints.txt --editable ".[dbt]"

wheels: .venv/installed-dev
	$(BIN)/python -m scripts.check_wheels

# Keeps each pin that still fits. UPGRADE=--upgrade takes the newest of all.
# pathspec has no pin, since mypy and dbt need different ones.
pins:
	echo pathspec | $(BIN)/uv pip compile pyproject.toml --extra dev --extra postgres --extra s3 --extra dbt \
		--overrides - --no-emit-package pathspec --universal --python-version 3.11 \
		--quiet --no-header --no-annotate --output-file constraints.txt $(UPGRADE)

.venv/installed: pyproject.toml constraints.txt
	$(MAKE_VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	$(MAKE_VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,postgres,s3]"
	touch $@ .venv/installed
