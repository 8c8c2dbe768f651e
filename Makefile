# Every target makes the environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
KERNELS = $(shell find lbpkit/_kernels -name '*.pyx' -o -name '*.pxi' -o -name '*.h')
SOURCES = $(shell find lbpkit -name '*.py')
# The tests that bring odd shapes, types and sizes to the kernels. Each kernel has some here.
KERNEL_TESTS = $(addprefix tests/,operators descriptors regions filters preprocessing matching maps \
	_core/test_batches.py test_interfaces.py models/faces/test_features.py models/faces/test_embedder.py \
	_core/test_products.py models/texture/test_defects.py detection/test_cascade_kernels.py)

.PHONY: demo test lint docs bench sanitize sanitize-kernels sdist-check kernels clean

demo: .venv-demo/ready
	.venv-demo/bin/python examples/demo.py $(if $(value DATA),"$$LBPKIT_DEMO_FOLDER")

# The folder's name reaches the shell as a variable, so no character in it is special.
demo: export LBPKIT_DEMO_FOLDER := $(patsubst ~/%,$(HOME)/%,$(value DATA))

test: kernels
	$(BIN)/python -m pytest --numprocesses auto $(ARGS)

lint: kernels
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

docs: kernels
	$(BIN)/sphinx-build -W --keep-going -q docs build/docs

bench: kernels
	$(BIN)/python -m benchmarks $(ARGS)

sanitize: kernels
	.ci/sanitize $(BIN)/python $(ARGS)

sanitize-kernels: kernels
	.ci/sanitize $(BIN)/python $(KERNEL_TESTS) $(ARGS)

sdist-check: kernels
	.ci/sdist-check $(BIN)/python

kernels: $(VENV)/ready

$(VENV)/ready: pyproject.toml setup.py $(KERNELS)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

.venv-demo/ready: pyproject.toml setup.py $(KERNELS) $(SOURCES)
	test -x .venv-demo/bin/python || $(PYTHON) -m venv .venv-demo
	@echo 'Installing, and compiling the kernels. The first time takes a few minutes.'
	.venv-demo/bin/python -m pip install --quiet . scikit-image
	touch $@

clean:
	rm -rf build dist *.egg-info .venv .venv-demo lbpkit/_kernels/*.so
