# make           builds build/c0n, or lists the packages that are missing
# make demo      builds it, runs an example, and routes a board in parallel
# make test      runs all the tests
# make lint      runs clang-format, clang-tidy, mypy, pyflakes and shellcheck
# make bench     measures c0n against its peers, and rewrites docs/performance.md
# make fuzz      compares builds of generated programs for ten minutes; FUZZ=... passes options
# make mac-kit   packs cross-compiled tests and benchmarks, to run on a Mac
# make install   copies c0n and its manual to $(DESTDIR)$(PREFIX); make uninstall removes them
# make dist      packs those into a tarball and a Debian package, in build/dist
#
# DEBUG=1 keeps c0n's assertions, and skips the tuning of packaging/tuning.mk (`make clean` first).
# demo, test, lint, bench and fuzz first install the Debian packages that they need and the machine lacks.

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:

files_in = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects_of = $(patsubst %.cpp,build/obj/%.o,$(1))
# Replaces the target only if its text changes, so that adding or removing a file rebuilds just what lists it.
update_to = @mkdir -p $(@D); printf $(1) | cmp -s - $@ || printf $(1) > $@

all: build/c0n

# What is installed decides which targets are built, so the work is left to a second make.
DEPENDENCIES := packaging/dependencies.sh
demo:
	@$(DEPENDENCIES) install build cross
	@$(MAKE) all
	build/c0n -d examples/primes.c0 -o build/primes
	build/primes
	bench/demo.sh
test:
	@$(DEPENDENCIES) install build cross test
	@$(MAKE) --keep-going --output-sync run-tests
lint:
	@$(DEPENDENCIES) install build cross test lint
	@$(MAKE) --keep-going --output-sync run-lint
bench:
	@$(DEPENDENCIES) install build cross bench
	@$(MAKE) all
	bench/run.py --write
fuzz:
	@$(DEPENDENCIES) install build cross test
	@$(MAKE) all
	tests/fuzz/fuzz.py $(FUZZ)
mac-kit:
	@$(DEPENDENCIES) install build cross kit
	@$(MAKE) all
	bench/mac-kit/pack.py

have-dependencies:
	@[ "$$($(CXX) -dumpversion | cut -d. -f1)" -ge 16 ] || \
	  { echo "c0n needs GCC 16 or later, and $(CXX) is not that. Name one with: make CXX=PATH CC=PATH" >&2; exit 1; }
	@$(DEPENDENCIES) check cross || true
	@$(DEPENDENCIES) check build

clean:
	rm -rf build

.PHONY: ALWAYS all demo test lint bench fuzz mac-kit have-dependencies clean run-tests run-lint

# ---- The compiler

HOST := $(shell uname -m)-linux
CXXFLAGS ?= -O2
FLAGS := -std=c++23 -Wall -Wextra -Werror -I. -fno-pie -ffunction-sections -fdata-sections
FLAGS += $(if $(DEBUG),,-DNDEBUG) $(if $(filter x86_64-linux,$(HOST)),-march=x86-64-v2)
# Gives clang the C++ library of this GCC, which need not be the system's.
GCC_LIBRARY = --gcc-install-dir=$(dir $(shell $(CXX) -print-libgcc-file-name))
FEATURES := -fno-exceptions -fno-rtti
# Loading even libc as a shared library would add a sixth to a small compile. Sanitizers cannot link statically.
LINK_FLAGS := -fuse-ld=lld -no-pie -Wl,--gc-sections $(if $(findstring -fsanitize,$(CXXFLAGS) $(LDFLAGS)),,-static)
# A static program would also index all its unwind tables at start-up. At address 0, these two are not called.
LINK_FLAGS += -Wl,--eh-frame-hdr,--defsym=__register_frame_info=0,--defsym=__deregister_frame_info=0
# A file written in one piece lies in large runs of the page cache, as an installed copy does, and maps faster.
LINK_FLAGS += -Wl,--no-mmap-output-file
LIBRARIES := -l:libasmjit.a -l:libarchive.a -l:libz.a -l:libnettle.a
LINK = $(CXX) $(LINK_FLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

# The files of a folder are compiled as one unit, since the headers that they share are most of the work.
units_of = $(patsubst %/,build/units/%.cpp,$(sort $(dir $(1))))
build/units/%.cpp: ALWAYS
	$(call update_to,'#include "%s"\n' $(sort $(wildcard $*/*.cpp)))

PRELINK_SOURCE := object/prelink/main.cpp
LINKER_FILES := $(filter-out $(PRELINK_SOURCE),$(call files_in,support object,*.cpp))
COMPILER_FILES := $(call files_in,frontend ir regalloc codegen-*,*.cpp) $(LINKER_FILES)
COMPILER_UNITS := $(call units_of,$(COMPILER_FILES))
DRIVER_SOURCES := $(call files_in,driver,*.cpp)

# Precompiling the standard headers takes a quarter off the build. A file with other FEATURES cannot use them.
STANDARD_HEADERS := algorithm array bit cassert charconv cstdint cstring initializer_list memory optional span string \
  string_view tuple utility vector
# No two builds of them are alike, so ccache is told to go by their list instead.
export CCACHE_PCH_EXTSUM := true

build/standard.h: | have-dependencies
	@mkdir -p $(@D); printf '#include <%s>\n' $(STANDARD_HEADERS) | tee $@.gch.sum > $@
build/standard.h.gch: build/standard.h
	$(CXX) $(FLAGS) $(FEATURES) $(CXXFLAGS) -x c++-header -c $< -o $@

COMPILE = $(CXX) $(FLAGS) $(if $(FEATURES),$(FEATURES) -include build/standard.h) $(CXXFLAGS)
build/obj/%.o: %.cpp | build/standard.h.gch
	@mkdir -p $(@D)
	$(COMPILE) $(TUNING) -MMD -MP -c $< -o $@

# These use libraries that throw. The code for JSON is large, and no compile waits for it.
JSON_OBJECTS := $(call objects_of,driver/json_diagnostics.cpp driver/lsp/server.cpp)
build/obj/driver/command_line.o $(JSON_OBJECTS): private FEATURES :=
$(JSON_OBJECTS): private CXXFLAGS += -Os

build/libc0n.a: $(call objects_of,$(COMPILER_UNITS))
	@rm -f $@
	$(AR) rcsT $@ $^

build/c0n: $(call objects_of,$(DRIVER_SOURCES)) build/embedded.o build/libc0n.a
	$(LINK)

build/prelink: $(call objects_of,$(PRELINK_SOURCE) $(call units_of,$(LINKER_FILES)))
	$(LINK)

include object/prelink/runtime.mk
include packaging/package.mk
ifeq ($(DEBUG),)
include packaging/tuning.mk
endif

# ---- Tests

TEST_SOURCES := $(sort $(wildcard tests/*.cpp tests/*/*_test.cpp))

build/obj/tests/%.o: private FEATURES :=
build/obj/tests/main.o: private CXXFLAGS := -O0
build/unit-tests: $(call objects_of,$(TEST_SOURCES)) build/libc0n.a
	$(LINK)

include tests/macho-run/macho-run.mk

TEST_SCRIPTS := $(sort $(wildcard tests/*/*_test.py))
run-tests: run-unit-tests run-file-tests $(TEST_SCRIPTS:%=run/%)
run-unit-tests: build/unit-tests
	$<
run-file-tests: build/c0n build/macho-run
	tests/run_file_tests.py
run/%.py: build/c0n build/macho-run
	PYTHONPATH=tests python3 $*.py
.PHONY: run-unit-tests run-file-tests

include tests/sanitize/sanitize.mk

# ---- Lint. A stamp in build/lint/ stands for each check that has passed.

CODE_FOLDERS := support frontend ir regalloc codegen-* object driver runtime tests bench examples packaging
SOURCES := $(call files_in,$(CODE_FOLDERS),*.cpp)
HEADERS := $(call files_in,$(CODE_FOLDERS),*.h)
PYTHON := $(call files_in,$(CODE_FOLDERS),*.py)
# These have no C++ library, or are for another processor, so each set is checked under its own flags.
FREESTANDING := $(OPTIONAL_SOURCES) $(wildcard tests/scheduler/*.cpp)
TIDIED := $(COMPILER_UNITS) \
  $(filter-out $(COMPILER_FILES) runtime/% tests/main.cpp $(FREESTANDING) $(MACHO_RUN_SOURCES),$(SOURCES))
# This version skips the system's headers, where earlier ones spend most of their time.
TIDY := clang-tidy-22 --quiet
TIDY_FLAGS = -std=c++23 $(GCC_LIBRARY) -I. -fno-caret-diagnostics
stamp = @mkdir -p $(@D); touch $@

run-lint: $(addprefix build/lint/,format python shell runtime macho-run $(TIDIED:%=%.tidy))

build/lint/format: $(SOURCES) $(HEADERS) .clang-format
	@echo clang-format; clang-format-22 --dry-run --Werror $(SOURCES) $(HEADERS)
	$(stamp)

build/lint/python: $(PYTHON)
	@echo pyflakes; pyflakes3 $^
	@echo mypy; mypy --strict --cache-dir=build/lint/mypy $(filter-out %_test.py,$^)
	$(stamp)

build/lint/shell: .ci/run $(call files_in,$(CODE_FOLDERS),*.sh) packaging/completions/c0n.bash
	shellcheck --shell=bash $^
	$(stamp)

build/lint/standard.pch: build/standard.h
	@mkdir -p $(@D)
	clang++-22 $(TIDY_FLAGS) -fpch-instantiate-templates -x c++-header $< -o $@

build/lint/%.cpp.tidy: %.cpp $(HEADERS) build/lint/standard.pch .clang-tidy
	@echo clang-tidy $<; $(TIDY) $< -- $(TIDY_FLAGS) -include-pch build/lint/standard.pch
	$(stamp)
$(COMPILER_UNITS:%=build/lint/%.tidy): $(COMPILER_FILES)

build/lint/runtime: build/runtime/core.cpp $(FREESTANDING) $(filter runtime/%,$(SOURCES) $(HEADERS)) .clang-tidy
	@echo clang-tidy runtime; $(TIDY) $< $(FREESTANDING) -- $(RUNTIME_FLAGS) $(OPTIONAL_FLAGS) -fno-caret-diagnostics
	$(stamp)

build/lint/macho-run: $(MACHO_RUN_SOURCES) $(filter tests/macho-run/%,$(HEADERS)) .clang-tidy
	@echo clang-tidy tests/macho-run; $(TIDY) $(MACHO_RUN_SOURCES) -- $(MACHO_RUN_FLAGS) -fno-caret-diagnostics
	$(stamp)

-include $(shell find build -name '*.d' 2>/dev/null)
