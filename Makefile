PYTHON ?= python3
EXTRAS ?= test
ifeq ($(OS),Windows_NT)
VENV_PYTHON := .venv/Scripts/python
else
VENV_PYTHON := .venv/bin/python
endif
INSTALLED := .venv/installed-$(EXTRAS)

.PHONY: run test lint bench example reference install

run: install
	$(VENV_PYTHON) -m runner +experiment=all

test: install
	$(VENV_PYTHON) -m pytest -n 2 --dist loadfile

lint:
	$(MAKE) install EXTRAS=test,dev
	$(VENV_PYTHON) -m ruff check
	$(VENV_PYTHON) -m ruff format --check
	$(VENV_PYTHON) -m mypy

bench:
	$(MAKE) install EXTRAS=test,deep
	$(VENV_PYTHON) -m benchmarks $(ARGS)

example: install
	$(VENV_PYTHON) -m runner +experiment=example out=reports/example

reference:
	$(MAKE) install EXTRAS=test,deep
	$(VENV_PYTHON) -m benchmarks.boards $(ARGS)
	$(VENV_PYTHON) -c "import runner; [runner.load(n).figure('elo_roc_auc').savefig(f'docs/images/{n}.png') for n in ('adbench_novelty_tuned', 'oddbench_tuned')]"

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or newer is needed: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv
	$(VENV_PYTHON) -m pip install --constraint constraints.txt --editable ".[$(EXTRAS)]"
	$(VENV_PYTHON) -c "open('$@', 'w')"
