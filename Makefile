# Each target works alone on a fresh clone. Without make: `cmake --preset release` in any
# environment that has the libraries of environment.yml.

CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
JOBS ?= $(shell nproc)
CMAKE_ARGS ?=
BENCH_ARGS ?= --docs
FUZZ_ARGS ?=
TARGET ?= ingot ingot-run ingot_api ingot_python

ENVIRONMENTS := $(or $(realpath .env),$(CURDIR)/.env)
BUILD_ENV := $(ENVIRONMENTS)/build
LINT_ENV := $(ENVIRONMENTS)/lint
PAGE_ENV := $(ENVIRONMENTS)/page
MODELS_ENV := $(ENVIRONMENTS)/models
OPTIMUM_ENV := $(ENVIRONMENTS)/optimum
WHEEL_ENV := $(ENVIRONMENTS)/wheel
SANITIZER_ENV := $(ENVIRONMENTS)/sanitizer
BUILD := build/release

# An environment is made again when its file's content changes.
stamp = .env/$(1)/.ready-$(firstword $(shell cksum $(2)))
BUILD_READY := $(call stamp,build,environment.yml)
LINT_READY := $(call stamp,lint,cmake/lint-environment.yml)
PAGE_READY := $(call stamp,page,cmake/page-environment.yml)
MODELS_READY := $(call stamp,models,models/environment.yml)
OPTIMUM_READY := $(call stamp,optimum,models/optimum-requirements.txt)
WHEEL_READY := $(call stamp,wheel,cmake/wheel-environment.yml)
SANITIZER_READY := $(call stamp,sanitizer,cmake/sanitizer-environment.yml)

# The last folder has ar, nm and strip, for a system without them.
export PATH := $(BUILD_ENV)/bin:$(PATH):$(BUILD_ENV)/x86_64-conda-linux-gnu/bin
export CCACHE_BASEDIR := $(CURDIR)

define create_environment
	@test -n "$(CONDA)" || { echo "Ingot's build needs micromamba, mamba or conda: see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2; exit 1; }
	rm -rf "$(1)"
	"$(CONDA)" env create --yes --quiet --prefix "$(1)" --file $(2)
	touch $@
endef

configure = CONDA_PREFIX="$(BUILD_ENV)" CC="$(BUILD_ENV)/bin/cc" CXX="$(BUILD_ENV)/bin/c++" cmake --preset $(1) --log-level=WARNING $(CMAKE_ARGS)

# Runs a command on the scripts and styles of the HTML report. tsc finds itself by CONDA_PREFIX.
on_page = cd pipeline/reports/html && export CONDA_PREFIX="$(PAGE_ENV)" PATH="$(PAGE_ENV)/bin:$$PATH" && $(1)

.PHONY: build configure test test-packages package wheel demo bench models-environment lint format clean
.PHONY: bench-decoding bench-stacks reference configure-sanitized test-sanitized fuzz

# The programs, the C library and the Python module. TARGET=name builds another CMake target.
build: configure
	cmake --build --preset release --parallel $(JOBS) --target $(TARGET)

configure: $(BUILD_READY)
	$(call configure,release)

test: configure
	cmake --build --preset release --parallel $(JOBS)
	ctest --preset release --parallel $(JOBS)

# Rewrites docs/operators.md, docs/options.md and the stub of Python's keywords.
reference: build
	python -B cmake/write_reference.py $(BUILD)

# Tests that build the project again, as its users do.
test-packages: $(BUILD_READY)
	$(MAKE) build TARGET=ingot
	python -B -m pytest -q -p no:cacheprovider tests/packages/rebuilds

# Clang compiles against the C++ library of the build's GCC, which the other libraries need.
CLANG_FLAGS := --target=x86_64-conda-linux-gnu --gcc-toolchain=$(BUILD_ENV) --sysroot=$(BUILD_ENV)/x86_64-conda-linux-gnu/sysroot -idirafter $(SANITIZER_ENV)/include
CLANG_LINK_FLAGS := --ld-path=$(SANITIZER_ENV)/bin/ld.lld -L$(BUILD_ENV)/lib -L$(SANITIZER_ENV)/lib -Wl,-rpath,$(BUILD_ENV)/lib:$(SANITIZER_ENV)/lib
test-sanitized fuzz: export ASAN_SYMBOLIZER_PATH := $(SANITIZER_ENV)/bin/llvm-symbolizer-22
test-sanitized fuzz: export LSAN_OPTIONS := suppressions="$(CURDIR)/cmake/leak-suppressions.txt":print_suppressions=0

configure-sanitized: $(BUILD_READY) $(SANITIZER_READY)
	CONDA_PREFIX="$(BUILD_ENV)" CC="$(SANITIZER_ENV)/bin/clang-22" CXX="$(SANITIZER_ENV)/bin/clang++-22" CFLAGS="$(CLANG_FLAGS)" CXXFLAGS="$(CLANG_FLAGS)" LDFLAGS="$(CLANG_LINK_FLAGS)" cmake --preset sanitized --log-level=WARNING $(CMAKE_ARGS)

test-sanitized: configure-sanitized
	cmake --build --preset sanitized --parallel $(JOBS)
	ctest --preset sanitized --parallel $(JOBS)

# FUZZ_ARGS="--help" lists what can be chosen.
fuzz: configure-sanitized
	cmake --build --preset sanitized --parallel $(JOBS) --target ingot-fuzz ingot-fuzz-seeds
	python -B tests/fuzz/fuzz.py --jobs $(JOBS) $(FUZZ_ARGS)

package: $(BUILD_READY)
	$(MAKE) build TARGET="ingot ingot-run ingot_api"
	cmake -DFOLDER=build -P $(BUILD)/package.cmake

# One for Python 3.11, and one for all later versions.
wheel: export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)
wheel: $(BUILD_READY) $(WHEEL_READY)
	rm -f build/ingot-*.whl
	for prefix in "$(BUILD_ENV)" "$(WHEEL_ENV)"; do "$$prefix/bin/python" -m pip wheel --no-build-isolation --no-deps --wheel-dir build . || exit; done
	python -B cmake/tag_wheels.py build/ingot-*.whl

demo: $(BUILD_READY)
	$(MAKE) build TARGET=ingot
	python models/demo.py $(BUILD)/bin/ingot build/demo

# BENCH_ARGS="--help" lists what can be chosen.
bench: $(MODELS_READY)
	$(MAKE) build TARGET="ingot ingot-run ingot-timer"
	"$(MODELS_ENV)/bin/python" bench/compare_speed.py $(BENCH_ARGS)

# PyTorch needs its environment's C++ library, also where a wheel is imported first.
with_optimum = LD_LIBRARY_PATH="$(MODELS_ENV)/lib" PYTHONPATH=$(BUILD)/python "$(OPTIMUM_ENV)/bin/python" -B

bench-decoding: $(OPTIMUM_READY) build
	$(with_optimum) bench/compare_decoding.py $(BENCH_ARGS)

# BENCH_ARGS must name --photos and --sentences.
bench-stacks: $(OPTIMUM_READY) build
	$(with_optimum) bench/compare_stacks.py $(BENCH_ARGS)

# PyTorch, transformers, Optimum and the peers, 2.6 GB. The tests that need them are skipped without it.
models-environment: $(OPTIMUM_READY)

# clang-tidy skips sources that passed and have not changed. FILES="a.cpp b.cpp" limits it to these.
lint: $(BUILD_READY) $(LINT_READY) $(PAGE_READY)
	ruff format --check .
	ruff check .
	mypy
	$(call on_page,biome ci --error-on-warnings && tsc)
	$(call configure,lint)
	cmake --build build/lint --target ingot_generated
	python cmake/lint_cpp.py --clang "$(LINT_ENV)/bin" --build build/lint --jobs $(JOBS) $(FILES)

format: $(BUILD_READY) $(LINT_READY) $(PAGE_READY)
	ruff format .
	$(call on_page,biome check --write)
	python cmake/lint_cpp.py --clang "$(LINT_ENV)/bin" --reformat

clean:
	rm -rf build

$(BUILD_READY):
	$(call create_environment,$(BUILD_ENV),environment.yml)

$(LINT_READY):
	$(call create_environment,$(LINT_ENV),cmake/lint-environment.yml)

$(PAGE_READY):
	$(call create_environment,$(PAGE_ENV),cmake/page-environment.yml)

$(MODELS_READY):
	$(call create_environment,$(MODELS_ENV),models/environment.yml)

$(OPTIMUM_READY): $(MODELS_READY)
	"$(MODELS_ENV)/bin/python" -m venv --clear --system-site-packages "$(OPTIMUM_ENV)"
	"$(OPTIMUM_ENV)/bin/pip" install --quiet --no-warn-conflicts --requirement models/optimum-requirements.txt
	touch $@

$(WHEEL_READY):
	$(call create_environment,$(WHEEL_ENV),cmake/wheel-environment.yml)

$(SANITIZER_READY):
	$(call create_environment,$(SANITIZER_ENV),cmake/sanitizer-environment.yml)
