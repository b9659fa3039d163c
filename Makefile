PYTHON ?= python3
CONFIG ?= paper
# `make run GPU=1` takes the build of PyTorch that has CUDA.
TORCH := .venv/torch-$(if $(GPU),gpu,cpu)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test bench

run: .venv/has-run
	$(BIN)/marketmood run $(CONFIG)

test: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --configfile config/smoke.yaml
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# particles and PAMS ask for an old NumPy that they do not need.
bench: .venv/has-peers
	$(BIN)/python -m pip install --quiet --no-deps particles==0.4 pams==0.3.0
	$(BIN)/python -m benchmarks $(ONLY)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info < (3, 14) else \
		"marketmood needs Python 3.11 to 3.13, not %d.%d; try make PYTHON=python3.12" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv

$(TORCH): constraints.txt | $(BIN)/python
	$(BIN)/python tools/choose_torch.py $(if $(GPU),--gpu)
	rm -f .venv/torch-* && touch $@

.venv/has-run: pyproject.toml $(TORCH)
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml $(TORCH)
	$(INSTALL) '.[$*]'
	touch $@ .venv/has-run
