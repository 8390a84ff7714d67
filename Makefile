# `make` builds build/c0n.

MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc)
.DELETE_ON_ERROR:
.SECONDARY:

files_in = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))
objects_of = $(patsubst %.cpp,build/obj/%.o,$(1))

all: build/c0n

# ---- The compiler

CXXFLAGS ?= -O2
FLAGS := -std=c++20 -Wall -Wextra -Werror -I. -fno-pie -ffunction-sections -fdata-sections
FEATURES := -fno-exceptions -fno-rtti
# Loading a shared library or relocating a PIE would take a good part of a small compile.
LINK_FLAGS := -no-pie -static-libstdc++ -static-libgcc -Wl,--gc-sections
LIBRARIES := -l:libasmjit.a -l:libarchive.a -l:libz.a -l:libnettle.a
LINK = $(CXX) $(LINK_FLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

PRELINK_SOURCE := object/prelink/main.cpp
LINKER_SOURCES := $(filter-out $(PRELINK_SOURCE),$(call files_in,support object,*.cpp))
COMPILER_SOURCES := $(call files_in,frontend ir regalloc codegen-*,*.cpp) $(LINKER_SOURCES)
DRIVER_SOURCES := $(call files_in,driver,*.cpp)

build/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) $(FEATURES) $(CXXFLAGS) -MMD -MP -c $< -o $@

build/obj/driver/command_line.o: FEATURES :=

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

build/obj/tests/%.o: FEATURES :=
build/obj/tests/main.o: CXXFLAGS := -O0
build/unit-tests: $(call objects_of,$(TEST_SOURCES)) build/libc0n.a
	$(LINK)

-include $(shell find build -name '*.d' 2>/dev/null)
