# `make` builds build/c0n.

MAKEFLAGS += --no-builtin-rules --jobs=$(shell nproc)
.DELETE_ON_ERROR:

sources_in = $(sort $(shell find $(1) -name '*.cpp' 2>/dev/null))
objects_of = $(patsubst %.cpp,build/obj/%.o,$(1))

CXXFLAGS ?= -O2
FLAGS := -std=c++20 -Wall -Wextra -Werror -I. -fno-pie -ffunction-sections -fdata-sections
FEATURES := -fno-exceptions -fno-rtti
LINK_FLAGS := -no-pie -static-libstdc++ -static-libgcc -Wl,--gc-sections
LIBRARIES := -l:libasmjit.a

COMPILER_SOURCES := $(call sources_in,support frontend ir regalloc codegen-* object)
TEST_SOURCES := $(sort $(wildcard tests/*.cpp tests/*/*_test.cpp))

all: build/libc0n.a

build/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(FLAGS) $(FEATURES) $(CXXFLAGS) -MMD -MP -c $< -o $@

build/libc0n.a: $(call objects_of,$(COMPILER_SOURCES))
	@rm -f $@
	$(AR) rcsT $@ $^

build/obj/tests/%.o: FEATURES :=
build/obj/tests/main.o: CXXFLAGS := -O0
build/unit-tests: $(call objects_of,$(TEST_SOURCES)) build/libc0n.a
	$(CXX) $(LINK_FLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@

-include $(shell find build -name '*.d' 2>/dev/null)
