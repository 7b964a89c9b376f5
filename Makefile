CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
ENV := $(CURDIR)/.conda
BIN := .conda/bin
READY := .conda/.ready

export PATH := $(ENV)/bin:$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1
export PYTHONNOUSERSITE := 1

.PHONY: study test lab env notebooks

study: env  ## run the demo study
	$(BIN)/photocontext run

test: env  ## lint, types, unit tests, the demo from an empty cache, then the notebooks on the warm one
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -q -m "not after_demo"
	set -e; PHOTOCONTEXT_CACHE=$$(mktemp -d); export PHOTOCONTEXT_CACHE; trap 'rm -rf "$$PHOTOCONTEXT_CACHE"' EXIT; \
	$(BIN)/photocontext run; \
	$(BIN)/pytest -q -m after_demo; \
	$(BIN)/pytest -q --nbval-lax --nbval-current-env notebooks

lab: env  ## open the notebooks
	$(BIN)/jupyter lab notebooks

notebooks: env  ## refresh the committed notebooks and demo results from a demo run
	$(BIN)/photocontext run --record
	$(BIN)/python scripts/refresh_notebooks.py runs/demo

env: $(READY)  ## only the set-up

$(READY): .conda/.created pyproject.toml
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

.conda/.created: environment.yml
	@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda. Install micromamba as described at"; \
	echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html and run make again."; exit 1; }
	rm -rf .conda
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file environment.yml
	touch $@
