PYTHON ?= python3
BIN := .venv/bin
export DAGSTER_DISABLE_TELEMETRY := 1
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION := true
export AWS_EC2_METADATA_DISABLED := true

.PHONY: demo test lint bench faults

demo: .venv/installed
	$(BIN)/review-pipeline demo

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.keyword_speed
	$(BIN)/python -m benchmarks.pipeline_speed
	$(BIN)/python -m benchmarks.report_speed
	$(BIN)/python -m benchmarks.replay_speed
	$(BIN)/python -m benchmarks.search_speed
	$(BIN)/python -m benchmarks.app_speed
	$(BIN)/python -m benchmarks.alarm_simulation
	$(BIN)/python -m benchmarks.watch_simulation
	$(BIN)/python -m benchmarks.removal_simulation
	$(BIN)/python -m benchmarks.budget_simulation

faults: .venv/installed-dev
	$(BIN)/python -m benchmarks.kill_points
	$(BIN)/python -m benchmarks.any_order

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev,postgres,s3]"
	touch $@ .venv/installed
