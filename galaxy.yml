---
namespace: sidelab
name: fleet
version: 0.3.0
readme: README.md
authors:
  - The Sidelab maintainers
description: Measure what CPU-vulnerability mitigations cost on your own hardware and workloads.
license:
  - GPL-3.0-or-later
tags: [linux, windows, security, infrastructure, tools, benchmark]
dependencies:
  ansible.windows: ">=3.1.0"
build_ignore:
  - ".*"
  - ansible.cfg
  - benchmarks
  - collections
  - dist
  - execution-environment.yml
  - group_vars
  - inventory
  - lab
  - Makefile
  - molecule
  - pyproject.toml
  - reports
  - requirements
  - run-matrix.yml
  - scripts
  - tests
