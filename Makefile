PYTHON ?= python3
BIN := .venv/bin
SIMULATOR := $(shell find simulator/src -name '*.rs') simulator/Cargo.toml
PYTEST := $(BIN)/python -m pytest -n auto --dist worksteal

# pip compiles nothing here, since little of what it installs is imported. Python must then keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-rust test-long lint

demo: .venv/installed
	$(BIN)/python -m jouletune sweep configs/paper.toml --out runs/demo
	$(BIN)/python -m jouletune solve runs/demo --energy "2 mJ"
	$(BIN)/python -m jouletune solve runs/demo --deadline "1/6 s"
	$(BIN)/python -m jouletune plot runs/demo --energy "2 mJ" --out runs/plots/energy
	$(BIN)/python -m jouletune plot runs/demo --deadline "1/6 s" --out runs/plots/deadline

# pip keeps one core busy at most, so the Rust tests go beside it.
test:
	$(MAKE) --no-print-directory --jobs=2 test-rust .venv/installed-test
	$(PYTEST) -m "not long"

# With MAKEFLAGS, cargo would take its number of jobs from make.
test-rust:
	MAKEFLAGS= cargo test --quiet --manifest-path simulator/Cargo.toml

test-long: .venv/installed-test
	$(PYTEST) -m long

lint: .venv/installed-lint
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/python -m mypy
	# Workloads' scripts share names such as check.py, so each folder is checked alone.
	for folder in $$(git ls-files 'firmware/*.py' | xargs -n1 dirname | sort -u); do \
		$(BIN)/python -m mypy $$folder/*.py || exit; \
	done
	git ls-files -z '*.c' '*.cc' '*.h' | xargs -0 $(BIN)/clang-format --dry-run --Werror
	cargo fmt --check --manifest-path simulator/Cargo.toml
	cargo clippy --quiet --manifest-path simulator/Cargo.toml --all-targets --all-features -- -D warnings

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml setup.py $(SIMULATOR)
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	touch $@

.venv/installed-%: .venv/pyvenv.cfg pyproject.toml setup.py $(SIMULATOR)
	MAKEFLAGS= $(BIN)/python -m pip install --quiet --no-compile --editable ".[$*]"
	touch $@ .venv/installed
