export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Ansible refuses to start in a locale that is not UTF-8, and ignores an ansible.cfg
# that it merely finds in a world-writable folder.
export LC_ALL := C.UTF-8
export ANSIBLE_CONFIG := $(CURDIR)/ansible.cfg
# Ansible forks for every task, and would compile its imports each time.
unexport PYTHONDONTWRITEBYTECODE
MAKEFLAGS += --no-print-directory

.PHONY: run lab test test-all bench setup dev lint lock

run: setup  ## The main job on this machine
	@ansible-playbook run-matrix.yml

lab: setup  ## The main job on two emulated guests, with real reboots
	@scripts/install-packages lab
	@.venv/bin/python -m lab demo

test: dev lint  ## What CI runs
	pytest --numprocesses 2 --dist loadfile -m "not slow"
	molecule test --scenario-name containers
	molecule test --scenario-name lab

test-all: test  ## That and every slow scenario
	@scripts/install-packages test-all
	pytest -m slow
	molecule test --scenario-name lab-slow
	molecule test --scenario-name lab-attribution
	molecule test --scenario-name lab-loaders

bench: dev  ## Every benchmark, each ratio beside its target
	@.venv/bin/python -m benchmarks

setup: .venv/run.stamp

dev: .venv/dev.stamp
	@scripts/install-packages test

lint: dev
	ruff check .
	ruff format --check .
	mypy
	lint-imports
	ansible-lint
	git grep -lE '^#!/bin/(ba)?sh' -- ':!*.py' ':!*.yml' ':!*.md' | xargs shellcheck

lock: setup  ## Pin the newest versions that pyproject.toml allows
	uv pip compile $(LOCK) --upgrade --group dev -o requirements/dev.txt
	uv pip compile $(LOCK) -c requirements/dev.txt -o requirements/run.txt
LOCK = pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

.venv/%.stamp: requirements/%.txt pyproject.toml
	@scripts/setup $*
	@touch $@
