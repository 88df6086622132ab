.DEFAULT_GOAL := help
.PHONY: help install install-dev demo test lint generate test-deploy bench bench-accuracy

PYTHON ?= python3
UV := .tools/uv/bin/uv
export PATH := $(CURDIR)/.venv/bin:$(PATH):$(CURDIR)/.tools/deploy/bin
PROTOC = .venv/bin/python -m grpc_tools.protoc -Iprotos --python_out=$(1) --mypy_out=quiet:$(1) protos/shelfsight/v1/*.proto

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "%-16s%s\n", $$1, $$2}'

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet 'uv>=0.14,<0.15'

.tools/deploy:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge buf kubernetes-helm

install: $(UV) ## Install shelfsight into .venv
	$(UV) sync --quiet --locked --no-dev --inexact

install-dev: $(UV) ## Also install the train extra (torch, about 3 GB) and the test tools
	$(UV) sync --locked --all-extras

demo: install ## Render a shelf and name every product on it
	.venv/bin/shelfsight demo

test: install-dev ## Run the tests; with SHELFSIGHT_DATA set, on real photos too
	.venv/bin/pytest

lint: install-dev ## Check style, types, layering and generated code
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-logo
	@fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && $(call PROTOC,$$fresh) && \
		diff -r -x __init__.py -x __pycache__ -x py.typed $$fresh/shelfsight/v1 libs/common/shelfsight/v1 || \
		{ echo "Generated code is stale: run make generate"; exit 1; }

generate: install-dev ## Generate Python from the protos
	$(call PROTOC,libs/common)

test-deploy: install-dev .tools/deploy ## Check the protos with buf and the chart with helm (needs micromamba)
	.tools/deploy/bin/buf lint protos
	.venv/bin/pytest deploy/tests

bench: install ## Measure speed and memory
	.venv/bin/python benchmarks/speed.py

bench-accuracy: install ## Measure accuracy on rendered shelves; with SHELFSIGHT_DATA set, on real photos too
	.venv/bin/python benchmarks/accuracy.py
