# Needs only python3 and make: uv is installed in .tools, and the environment in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
UV_VERSION := 0.14.0
BUF := npx --yes @bufbuild/buf@1.76.0
BIOME := npx --yes @biomejs/biome@2.3.8
INSTALLED := .venv/.installed
PROVIDER := .tools/oidc/bin/oidc-provider-mock

.PHONY: help demo serve test bench lint generate lock
.DELETE_ON_ERROR:

help:
	@echo 'make demo      enrol, train, identify and compress real faces, then exit (or: ARGS=--keep)'
	@echo 'make serve     pull the neural models and run a server (options: ARGS="--port 50052")'
	@echo 'make test      run the tests (options: ARGS="-k redis")'
	@echo 'make bench     time it beside its peers (options: ARGS="--data DIR --models DIR")'
	@echo 'make lint      check style, types, the protocol and its generated code (needs Node.js)'
	@echo 'make generate  regenerate the Python code of the protocol'
	@echo 'make lock      pin pyproject.toml in requirements.txt (options: ARGS=--upgrade)'

demo: $(INSTALLED)
	@.venv/bin/eigengate demo --pull $(ARGS)

serve: $(INSTALLED)
	@.venv/bin/eigengate serve $(ARGS)

test: $(INSTALLED) $(PROVIDER)
	@.venv/bin/python scripts/with_programs.py .venv/bin/pytest -n 2 --dist worksteal $(ARGS)

bench: $(INSTALLED)
	@.venv/bin/python -m benchmarks.speed $(ARGS)

lint: $(INSTALLED)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	$(BIOME) ci --error-on-warnings server examples/node
	$(BUF) lint proto
	bash scripts/check_generated.sh

generate: $(UV)
	bash scripts/generate.sh

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-annotate \
	  --custom-compile-command 'make lock' --all-extras --group dev \
	  pyproject.toml --output-file requirements.txt $(ARGS)

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
	  echo 'Eigengate needs Python 3.11 or newer. Name one: make PYTHON=python3.12 ...' >&2; \
	  exit 1; }
	@echo 'Installing uv in .tools'
	@$(PYTHON) scripts/install_uv.py $(UV_VERSION)

# The OpenID provider of the tests needs an older Authlib than the server.
$(PROVIDER): | $(UV)
	@$(UV) venv --quiet --clear --python .tools/bin/python .tools/oidc
	@$(UV) pip install --quiet --python .tools/oidc oidc-provider-mock==0.3.4 'authlib<1.7'

.venv/pyvenv.cfg: | $(UV)
	@$(UV) venv --quiet --python .tools/bin/python .venv

$(INSTALLED): pyproject.toml requirements.txt | $(UV) .venv/pyvenv.cfg
	@.venv/bin/python scripts/check_platform.py
	@echo 'Installing Eigengate and its dependencies in .venv'
	@$(UV) pip install --quiet --compile-bytecode --python .venv --constraints requirements.txt \
	  --editable '.[server]' --group dev
	@touch $@
