# make           builds build/c0n, or lists the packages that are missing
# make demo      builds it, runs an example, and routes a board in parallel
# make test      runs all the tests
# make lint      runs clang-format, clang-tidy and mypy
# make bench     measures c0n against its peers, and rewrites docs/performance.md
# make fuzz      compares builds of generated programs for ten minutes; FUZZ=... passes options
# make mac-kit   packs cross-compiled tests and benchmarks, to run on a Mac
# make install   copies c0n to $(DESTDIR)$(PREFIX)/bin
#
# DEBUG=1 keeps c0n's assertions (`make clean` first).
# demo, test, lint, bench and fuzz first install the Debian packages that they need and the machine lacks.

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
.DELETE_ON_ERROR:
.SECONDARY:

files_in = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects_of = $(patsubst %.cpp,build/obj/%.o,$(1))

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
	@$(MAKE) run-tests
lint:
	@$(DEPENDENCIES) install build cross test lint
	@$(MAKE) run-lint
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
	@$(DEPENDENCIES) check cross || true
	@$(DEPENDENCIES) check build

PREFIX ?= /usr/local
install: build/c0n
	install -D --strip build/c0n $(DESTDIR)$(PREFIX)/bin/c0n

clean:
	rm -rf build

.PHONY: all demo test lint bench fuzz mac-kit have-dependencies install clean run-tests run-lint

# ---- The compiler

HOST := $(shell uname -m)-linux
CXXFLAGS ?= -O2
FLAGS := -std=c++20 -Wall -Wextra -Werror -I. -fno-pie -ffunction-sections -fdata-sections
FLAGS += $(if $(DEBUG),,-DNDEBUG) $(if $(filter x86_64-linux,$(HOST)),-march=x86-64-v2)
FEATURES := -fno-exceptions -fno-rtti
# Loading even libc as a shared library would add a sixth to a small compile. Sanitizers cannot link statically.
LINK_FLAGS := -fuse-ld=lld -no-pie -Wl,--gc-sections $(if $(findstring -fsanitize,$(CXXFLAGS) $(LDFLAGS)),,-static)
LIBRARIES := -l:libasmjit.a -l:libarchive.a -l:libz.a -l:libnettle.a
LINK = $(CXX) $(LINK_FLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

PRELINK_SOURCE := object/prelink/main.cpp
LINKER_SOURCES := $(filter-out $(PRELINK_SOURCE),$(call files_in,support object,*.cpp))
COMPILER_SOURCES := $(call files_in,frontend ir regalloc codegen-*,*.cpp) $(LINKER_SOURCES)
DRIVER_SOURCES := $(call files_in,driver,*.cpp)

# Precompiling the standard headers takes a third off the build. A file with other FEATURES cannot use them.
# No two builds of them are alike, so ccache is told to go by the list instead.
export CCACHE_PCH_EXTSUM := true
STANDARD_HEADERS := algorithm array bit cassert charconv cstdint cstring initializer_list memory optional span string \
  string_view tuple utility vector
build/standard.h.gch: | have-dependencies
	@mkdir -p $(@D); printf '#include <%s>\n' $(STANDARD_HEADERS) | tee $@.sum > build/standard.h
	$(CXX) $(FLAGS) $(FEATURES) $(CXXFLAGS) -x c++-header -c build/standard.h -o $@

build/obj/%.o: %.cpp | build/standard.h.gch
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) $(if $(FEATURES),$(FEATURES) -include build/standard.h) $(CXXFLAGS) -MMD -MP -c $< -o $@

# These use libraries that throw. The code for JSON is large, and no compile waits for it.
JSON_OBJECTS := $(call objects_of,driver/json_diagnostics.cpp driver/lsp/server.cpp)
build/obj/driver/command_line.o $(JSON_OBJECTS): private FEATURES :=
$(JSON_OBJECTS): private CXXFLAGS += -Os
# With precompiled headers GCC 12 sees an overflow in moving a long std::string.
build/obj/frontend/lower/foreign.o: private FLAGS += -Wno-array-bounds -Wno-stringop-overread

build/libc0n.a: $(call objects_of,$(COMPILER_SOURCES))
	@rm -f $@
	$(AR) rcsT $@ $^

build/c0n: $(call objects_of,$(DRIVER_SOURCES)) build/embedded.o build/libc0n.a
	$(LINK)

build/prelink: $(call objects_of,$(PRELINK_SOURCE) $(LINKER_SOURCES))
	$(LINK)

include object/prelink/runtime.mk

# ---- Tests

TEST_SOURCES := $(sort $(wildcard tests/*.cpp tests/*/*_test.cpp))

build/obj/tests/%.o: private FEATURES :=
build/obj/tests/main.o: private CXXFLAGS := -O0
build/unit-tests: $(call objects_of,$(TEST_SOURCES)) build/libc0n.a
	$(LINK)

include tests/macho-run/macho-run.mk

run-tests: build/c0n build/unit-tests build/macho-run
	build/unit-tests
	tests/run_file_tests.py
	@for script in $(sort $(wildcard tests/*/*_test.py)); do echo $$script; PYTHONPATH=tests python3 $$script || exit; done

include tests/sanitize/sanitize.mk

# ---- Lint. A stamp in build/lint/ stands for each check that has passed.

CODE_FOLDERS := support frontend ir regalloc codegen-* object driver runtime tests bench
TIDIED := $(COMPILER_SOURCES) $(DRIVER_SOURCES) $(PRELINK_SOURCE) $(filter-out tests/main.cpp,$(TEST_SOURCES))
stamp = @mkdir -p $(@D); touch $@

run-lint: build/lint/format build/lint/python build/lint/runtime $(TIDIED:%=build/lint/%.tidy)

build/lint/format: $(call files_in,$(CODE_FOLDERS),*.cpp) $(call files_in,$(CODE_FOLDERS),*.h) .clang-format
	@echo clang-format; clang-format --dry-run --Werror $(filter-out .clang-format,$^)
	$(stamp)

build/lint/python: $(filter-out %_test.py,$(call files_in,$(CODE_FOLDERS) packaging,*.py))
	mypy --strict --cache-dir=build/lint/mypy $^
	$(stamp)

# An object is rebuilt whenever a header that its source includes changes.
build/lint/%.cpp.tidy: build/obj/%.o .clang-tidy
	@echo clang-tidy $*.cpp; clang-tidy --quiet $*.cpp -- -std=c++20 -I. -fno-caret-diagnostics
	$(stamp)

build/lint/runtime: build/runtime/$(HOST)/runtime.o .clang-tidy
	@echo clang-tidy runtime; clang-tidy --quiet build/runtime/core.cpp $(OPTIONAL_SOURCES) -- \
	  $(RUNTIME_FLAGS) $(OPTIONAL_FLAGS) -fno-caret-diagnostics
	$(stamp)

-include $(shell find build -name '*.d' 2>/dev/null)
