export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Ansible refuses to start in a locale that is not UTF-8, and ignores an ansible.cfg
# that it merely finds in a world-writable folder.
export LC_ALL := C.UTF-8
export ANSIBLE_CONFIG := $(CURDIR)/ansible.cfg
# Ansible forks for every task, and would compile its imports each time.
unexport PYTHONDONTWRITEBYTECODE
MAKEFLAGS += --no-print-directory

# Each boot-* and apply-* scenario is one boot layout, and runs the playbooks in molecule/common/layout or apply.
SLOW_SCENARIOS = lab-slow lab-attribution lab-loaders $(notdir $(wildcard molecule/boot-* molecule/apply-*))

.PHONY: run lab unit test test-all kernels slow-tests $(SLOW_SCENARIOS) bench dist docs setup dev lint galaxy containers lock

run: setup  ## The main job on this machine
	@.venv/bin/python -m lab first-run

lab: setup  ## The main job on two emulated guests, with real reboots
	@scripts/install-packages lab
	@.venv/bin/python -m lab demo

unit: .venv/dev.stamp  ## The tests that need no Ansible, container or kernel
	pytest --numprocesses 2 --dist worksteal -m "not slow" tests/unit

# The linters and the containers each keep one core busy; pytest and the lab each keep two.
test: dev  ## What CI runs
	@$(MAKE) --jobs 2 --output-sync=target lint galaxy containers
	pytest --numprocesses 2 --dist loadfile -m "not slow"
	molecule test --scenario-name lab

containers: dev
	molecule test --scenario-name containers </dev/null

# It takes hours, so one failure does not hide the next.
test-all: dev  ## That and every slow scenario
	@scripts/install-packages test-all
	@$(MAKE) --keep-going test kernels slow-tests $(SLOW_SCENARIOS)

slow-tests: dev
	pytest --numprocesses 2 --dist loadfile -m "slow and not grid"

kernels: dev  ## The catalogue against every kernel and CPU of the test bed
	pytest --numprocesses auto --dist loadgroup tests/lab/kernels

$(SLOW_SCENARIOS): dev
	molecule test --scenario-name $@

bench: dev  ## Every benchmark, each ratio beside its target
	@.venv/bin/python -m benchmarks

dist: setup  ## The wheel and the collection's tarball, in dist/. For Galaxy, add REPOSITORY=https://...
	@scripts/build dist $(REPOSITORY)

docs: setup  ## Write docs/settings.md, the roles' READMEs, and the role sidelab's defaults and specs
	@.venv/bin/python -m scripts.reference

setup: .venv/run.stamp

dev: .venv/dev.stamp
	@scripts/install-packages test
	@scripts/install-from-conda .venv/powershell 'powershell>=7.5,<8'
	@scripts/install-from-conda .venv/actionlint 'actionlint>=1.7,<2'
	@scripts/install-from-conda .venv/oldest-python 'python=3.9'
	@scripts/unpack-packages .venv/prometheus prometheus promtool prometheus-node-exporter

lint: dev
	ruff check .
	ruff format --check .
	mypy
	lint-imports
	python -m scripts.reference --check
	ansible-lint </dev/null
	git grep -lE '^#!/bin/(ba)?sh' -- ':!*.py' ':!*.yml' ':!*.md' | xargs shellcheck

galaxy: dev .venv/galaxy.stamp  ## Galaxy's importer and Ansible's sanity tests, on the tarball
	scripts/check-collection

lock: setup  ## Pin the newest versions that pyproject.toml allows
	uv pip compile pyproject.toml $(LOCK) --upgrade --group dev -o requirements/dev.txt
	uv pip compile pyproject.toml $(LOCK) -c requirements/dev.txt -o requirements/run.txt
	uv pip compile $(LOCK) --upgrade --group galaxy -o requirements/galaxy.txt
LOCK = --quiet --universal --python-version 3.11 --no-header --no-annotate

.venv/%.stamp: requirements/%.txt pyproject.toml
	@scripts/setup $*
	@touch $@
