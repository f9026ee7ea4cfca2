PYTHON ?= python3
BIN := .venv/bin

.PHONY: studies test lint bench

studies: .venv/installed
	$(BIN)/precision run --jobs $$($(BIN)/python -c "import os; print(min(8, os.cpu_count() or 1))")
	$(BIN)/precision report

test: .venv/installed-test .venv/installed-gpu .venv/installed-hlsl
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadgroup -m "not fresh"
	$(BIN)/pytest -m fresh

lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deno lint --quiet
	$(BIN)/deno fmt --quiet --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-bench
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/shading.py
	$(BIN)/python benchmarks/long_kernels.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/meshes.py
	$(BIN)/python benchmarks/frames.py
	$(BIN)/python benchmarks/release.py
	$(BIN)/python benchmarks/samples.py
	$(BIN)/python benchmarks/tuning.py
	$(BIN)/python benchmarks/cures.py $(if $(FPBENCH),--fpbench $(FPBENCH))
	$(BIN)/python benchmarks/captures.py
	$(BIN)/python benchmarks/frame_verdicts.py
	$(BIN)/python benchmarks/bounds.py $(FPBENCH)

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

# One stamp for each extra of pyproject.toml.
.venv/installed-%: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@

# On Arm Linux moderngl is built from source. Without a C++ compiler, the tests that draw with it are skipped.
.venv/installed-gpu: .venv/installed
	-$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[gpu]" && touch $@

# slangpy has wheels for only some systems. Without it, the tests of HLSL are skipped.
.venv/installed-hlsl: .venv/installed
	-$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[hlsl]" && touch $@
