.DEFAULT_GOAL := help
.PHONY: help install install-dev demo test lint generate test-browser test-label-studio test-cluster test-faults test-deploy
.PHONY: bench bench-kafka bench-gpu bench-page bench-blur bench-accuracy bench-long-tail

SHELL := bash
PYTHON ?= python3
UV := .tools/uv/bin/uv
SERVERS := .tools/cluster .tools/kafka .tools/triton/ready
export PATH := $(CURDIR)/.venv/bin:$(PATH):$(CURDIR)/.tools/deploy/bin:$(CURDIR)/.tools/cluster/bin
PROTOC = .venv/bin/python -m grpc_tools.protoc -Iprotos --python_out=$(1) --mypy_out=quiet:$(1) protos/shelfsight/v1/*.proto && \
	.venv/bin/python -m grpc_tools.protoc -Iprotos --grpc_python_out=$(1) --mypy_grpc_out=quiet:$(1) protos/shelfsight/v1/{ingest,query,store}.proto

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "%-16s%s\n", $$1, $$2}'

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet 'uv>=0.14,<0.15'

.tools/deploy:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge buf kubernetes-helm

.tools/cluster:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge grpcurl minio-server redis-server

.tools/kubernetes:
	micromamba create --quiet --yes --prefix $(CURDIR)/$@ --channel conda-forge docker-compose etcd kubernetes-client kubernetes-server

# Unpacked, as installing it would start a server on every interface. conda-forge's build has no promtool.
.tools/prometheus/ready:
	mkdir -p $(@D) && cd $(@D) && apt-get download -qq prometheus && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb
	touch $@

.tools/kafka: tests/servers/pom.xml
	mvn --quiet --batch-mode --file $< dependency:copy-dependencies -DoutputDirectory=$(CURDIR)/$@
	touch $@

# Triton's Python backend needs NumPy 1: with NumPy 2 it reports ready and returns empty tensors.
.tools/triton/ready: | $(UV)
	$(UV) venv --quiet --clear --python 3.11 $(@D)
	$(UV) pip install --quiet --python $(@D) --no-deps nvidia-pytriton==0.7.0
	$(UV) pip install --quiet --python $(@D) 'numpy<2' onnxruntime torch torchcodec
	touch $@

.tools/label-studio/ready: | $(UV)
	$(UV) venv --quiet --clear --python 3.11 $(@D)
	$(UV) pip install --quiet --python $(@D) label-studio==1.23.2
	touch $@

install: $(UV) ## Install shelfsight into .venv
	$(UV) sync --quiet --locked --no-dev --inexact

install-dev: $(UV) ## Also install the train extra (torch, about 3 GB) and the test tools
	$(UV) sync --locked --all-extras

demo: install ## Simulate a store, run it through all six stages, and open its page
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

generate: install-dev ## Generate Python from the protos, and the dashboards
	$(call PROTOC,libs/common)
	.venv/bin/python deploy/dashboards/generate.py

test-browser: install-dev ## Drive the page in a real browser (needs chromium on PATH, or its path in CHROMIUM)
	.venv/bin/pytest -m browser

test-label-studio: install-dev .tools/label-studio/ready ## Test the ML backend with a real Label Studio server
	.venv/bin/pytest -m label_studio

test-cluster: install-dev $(SERVERS) ## Test on real Kafka, Redis, Triton and MinIO (needs micromamba, Java 17 and Maven)
	.venv/bin/pytest -m cluster

test-faults: install-dev $(SERVERS) ## Run 1,000 frames through crashes, outages and a full disk on those servers
	.venv/bin/pytest -m faults

test-deploy: install-dev $(SERVERS) .tools/deploy .tools/kubernetes .tools/prometheus/ready ## Test the chart on a real kube-apiserver, and dashboards and alerts on a real Prometheus (needs Debian too)
	.tools/deploy/bin/buf lint protos
	.venv/bin/pytest deploy/tests

bench: install-dev bench-kafka ## Measure speed and memory, beside the published recipe and at scale
	.venv/bin/python benchmarks/speed.py
	.venv/bin/python benchmarks/stream_speed.py
	.venv/bin/python benchmarks/search_scale.py
	.venv/bin/python benchmarks/query_scale.py

bench-kafka: install-dev $(SERVERS) ## Measure the whole pipeline on real servers; ARGS="--frames 2000" is the long run
	PYTHONPATH=tests .venv/bin/python benchmarks/kafka_speed.py $(ARGS)

bench-gpu: install-dev ## Measure frames a second on a GPU; ARGS="--triton ADDRESS" goes through Triton
	.venv/bin/python benchmarks/gpu_speed.py $(ARGS)

bench-page: install-dev ## Time the labelling screen at 1,000 boxes and 20,000 products (needs chromium)
	.venv/bin/python benchmarks/page_speed.py

bench-blur: install-dev ## Measure the blurring of people against a stock person detector (needs SHELFSIGHT_DATA)
	$(UV) run --no-sync --with transformers python benchmarks/people_blur.py

bench-accuracy: install ## Measure accuracy on rendered shelves; with SHELFSIGHT_DATA set, on real photos too
	.venv/bin/python benchmarks/accuracy.py $(ARGS)

bench-long-tail: install-dev ## Compare long-tail training methods (needs SHELFSIGHT_DATA); ARGS=--full for every table
	.venv/bin/python benchmarks/long_tail.py $(ARGS)
