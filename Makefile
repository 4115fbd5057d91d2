# Each target first installs what it lacks. PYTHON=path chooses the interpreter for a new .venv.

# The targets share one built module, so they run one at a time.
.NOTPARALLEL:
.PHONY: help demo test test-gpu sanitize ecosystem bench fuzz lint wheel test-wheel clean

BUILD = PYTHON=.venv/bin/python scripts/dev-build
RUN = PYTHONPATH="$(CURDIR)/python" .venv/bin/python
# As pip does on installing; start-up is several times slower without it.
PRECOMPILE = .venv/bin/python -m compileall -q python

help:
	@echo "make demo    build, and run an example"
	@echo "make test    build with the IR verifier, and run the tests (ARGS go to pytest)"
	@echo "make test-gpu  the same for the tests of kernels, on a real GPU"
	@echo "make sanitize  run tests under ASan and UBSan, the pool under TSan, and libFuzzer"
	@echo "make ecosystem  run the suites of five packages written for Numba (ARGS=--quick: a part)"
	@echo "make bench   build, and compare with Numba (ARGS go to the benchmark)"
	@echo "make fuzz    compare random programs with CPython and NumPy (ARGS=FIRST:STOP: the seeds)"
	@echo "make lint    check formatting, and run clang-tidy, ruff and mypy"
	@echo "make wheel   build a self-contained wheel in dist/ (ARGS=3.13: for that Python)"
	@echo "make test-wheel  install and test each wheel, the sdist and a git URL (ARGS choose)"
	@echo "make clean   remove what was built"

demo:
	scripts/set-up build
	RELEASE=1 $(BUILD)
	$(PRECOMPILE)
	$(RUN) examples/demo.py

test:
	scripts/set-up test
	$(BUILD)
	$(RUN) -m pytest -q -n 2 $(ARGS)

test-gpu:
	scripts/set-up test
	$(BUILD)
	FERRULE_CUDA_DEVICE=gpu $(RUN) -m pytest tests/cuda $(ARGS)

sanitize:
	scripts/set-up sanitize
	scripts/sanitize $(ARGS)

ecosystem:
	scripts/set-up ecosystem
	$(BUILD)
	$(RUN) -m ecosystem $(ARGS)

bench:
	scripts/set-up bench
	scripts/set-up ecosystem
	RELEASE=1 $(BUILD)
	$(PRECOMPILE)
	PYTHONDONTWRITEBYTECODE= $(RUN) -m bench $(ARGS)

fuzz:
	scripts/set-up test
	RELEASE=1 $(BUILD)
	$(RUN) -m fuzz $(ARGS)

lint:
	scripts/set-up lint
	$(BUILD)
	scripts/lint

wheel:
	scripts/set-up wheel
	scripts/build-wheel $(ARGS)

test-wheel:
	scripts/set-up wheel
	scripts/test-wheel $(ARGS)

clean:
	rm -rf build dist python/ferrule/_core.*.so
