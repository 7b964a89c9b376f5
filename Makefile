CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
ENV := $(CURDIR)/.conda
BIN := .conda/bin
READY := .conda/.ready
SPEC ?= environment.yml

export PATH := $(ENV)/bin:$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1
export PYTHONNOUSERSITE := 1

.PHONY: study test test-package test-demo lab env notebooks print cuda lock

study: env  ## run the demo study
	$(BIN)/photocontext run

test: env  ## lint and types; then, side by side on a thread each, the tests and the demo with its notebooks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(MAKE) -j2 test-package test-demo

test-package: env
	$(BIN)/pytest -q -m "not after_demo"

test-demo: env  ## the demo from an empty cache, then on the warm one the notebooks, with their exercises solved
	set -e; PHOTOCONTEXT_CACHE=$$(mktemp -d); export PHOTOCONTEXT_CACHE; trap 'rm -rf "$$PHOTOCONTEXT_CACHE"' EXIT; \
	$(BIN)/photocontext run; \
	$(BIN)/pytest -q -m after_demo; \
	$(BIN)/python scripts/solve_notebooks.py "$$PHOTOCONTEXT_CACHE/solved"; \
	$(BIN)/pytest -q --nbval-lax --nbval-current-env "$$PHOTOCONTEXT_CACHE/solved"

lab: env  ## open the first notebook, with runs/ and figures/ in reach
	$(BIN)/jupyter lab --ServerApp.root_dir=. --LabApp.default_url=/lab/tree/notebooks/00_overview.ipynb

notebooks: env  ## refresh the committed notebooks and demo results from a demo run
	$(BIN)/photocontext run --record
	$(BIN)/python scripts/refresh_notebooks.py runs/demo

print: env  ## refresh the committed figures, tables and article from the recorded results
	rm -rf figures/laptop
	$(BIN)/photocontext figures
	$(BIN)/photocontext article
	cp site/article.pdf docs/

env: $(READY)  ## only the set-up

cuda: env  ## on Linux, put PyPI's CUDA builds in place of conda-forge's CPU builds of torch and torchvision
	$(BIN)/python -m pip uninstall --quiet --yes torch torchvision
	$(BIN)/python -m pip install --quiet torch==2.10.0 torchvision==0.25.0
	@# PyPI's torch would load the system's C++ library first, which may be too old for conda-forge's packages.
	echo 'import ctypes, sys; ctypes.CDLL(sys.prefix + "/lib/libstdc++.so.6")' > .conda/lib/python3.12/site-packages/libstdcxx.pth
	$(BIN)/python -c "import torch, detectron2.modeling; print('CUDA', torch.version.cuda, '- GPUs:', torch.cuda.device_count())"

lock: env  ## pin every package of this environment
	$(BIN)/python scripts/write_lock.py > environment-linux-64.lock.yml

$(READY): .conda/.created pyproject.toml
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

# The build strings in environment.yml are those of Linux on x86-64. Elsewhere, the versions alone are asked for.
.conda/.created: $(SPEC)
	@test -n "$(CONDA)" || { echo "This needs micromamba, mamba or conda. Install micromamba as described at"; \
	echo "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html and run make again."; \
	echo "Or, in a Python 3.12 virtual environment: pip install . && photocontext run"; exit 1; }
	rm -rf .conda
	if [ "$$(uname -sm)" = "Linux x86_64" ]; then cat $(SPEC); else sed 's/=cpu[^ ]*//' $(SPEC); fi > .environment.yml
	"$(CONDA)" env create --yes --quiet --prefix "$(ENV)" --file .environment.yml
	touch $@
