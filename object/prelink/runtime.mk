# Builds the runtime for each target, links it in advance, and embeds it with the libraries.
#
# The runtime declares what it needs of libc itself, so one clang compiles it for every target with no SDK. Its core
# is one translation unit, which lets calls between its files be inlined. Each file of runtime/optional/ goes only
# into the full image.

RUNTIME_CXX ?= $(filter ccache,$(CXX)) clang++-19
RUNTIME_FLAGS := -std=c++23 -O2 -Wall -Wextra -Werror -I. -ffreestanding -nostdlibinc -fbuiltin -fPIC \
  -fvisibility=hidden -fno-exceptions -fno-rtti -fno-stack-protector -fno-threadsafe-statics -fno-strict-aliasing \
  -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
OPTIONAL_FLAGS := -Iruntime/optional/shim -idirafter /usr/include
ARM_FLAGS := -march=armv8.1-a -ffixed-x28 -mno-outline-atomics

flags.x86_64-linux := --target=x86_64-linux-gnu -ftls-model=local-exec
flags.aarch64-linux := --target=aarch64-linux-gnu $(ARM_FLAGS)
flags.arm64-macos := --target=arm64-apple-macos12 $(ARM_FLAGS)

# Where the names and versions of a target's C library are read from. A target without one is left out.
glibc_of = $(foreach name,libc.so.6 libm.so.6,$(firstword $(wildcard \
  /usr/lib/$(1)-gnu/$(name) /lib/$(1)-gnu/$(name) /usr/$(1)-gnu/lib/$(name) $(if $(filter $(HOST),$(1)),/usr/lib64/$(name)))))
libc.x86_64-linux := $(call glibc_of,x86_64-linux)
libc.aarch64-linux := $(call glibc_of,aarch64-linux)
libc.arm64-macos := object/macho/libsystem.txt
TARGETS ?= $(foreach target,x86_64-linux aarch64-linux arm64-macos,$(if $(strip $(libc.$(target))),$(target)))

OPTIONAL_SOURCES := $(wildcard runtime/optional/*.cpp)
CORE_SOURCES := $(filter-out $(OPTIONAL_SOURCES),$(call files_in,runtime,*.cpp))
EMBEDDED := $(sort $(wildcard runtime/lib/*.c0n)) \
  $(foreach file,core.image full.image runtime.o,$(TARGETS:%=build/runtime/%/$(file)))

build/runtime/core.cpp: ALWAYS
	$(call update_to,'#include "%s"\n' $(CORE_SOURCES))
build/embedded.list: ALWAYS
	$(call update_to,'%s\n' $(EMBEDDED))

define runtime_rules
optional.$(1) := $(OPTIONAL_SOURCES:runtime/%.cpp=build/runtime/$(1)/%.o)

build/runtime/$(1)/core.o: build/runtime/core.cpp | have-dependencies
	@mkdir -p $$(@D)
	$(RUNTIME_CXX) $(RUNTIME_FLAGS) $(flags.$(1)) -MMD -MP -c $$< -o $$@
build/runtime/$(1)/optional/%.o: runtime/optional/%.cpp | have-dependencies
	@mkdir -p $$(@D)
	$(RUNTIME_CXX) $(RUNTIME_FLAGS) $(OPTIONAL_FLAGS) $(flags.$(1)) -MMD -MP -c $$< -o $$@
build/runtime/$(1)/start.o: object/prelink/start.S | have-dependencies
	@mkdir -p $$(@D)
	$(RUNTIME_CXX) $(firstword $(flags.$(1))) -c $$< -o $$@

build/runtime/$(1)/%.image: build/prelink build/runtime/$(1)/core.o build/runtime/$(1)/start.o $(libc.$(1))
	$$< image $(1) $$@ $$(filter-out $$<,$$^)
build/runtime/$(1)/full.image: $$(optional.$(1))
build/runtime/$(1)/runtime.o: build/prelink build/runtime/$(1)/core.o $$(optional.$(1))
	$$< object $(1) $$@ $$(filter-out $$<,$$^)
endef
$(foreach target,$(TARGETS),$(eval $(call runtime_rules,$(target))))

# Not through $(CXX), which may be a compiler cache: those cannot see what the assembler includes.
build/embedded.o: driver/embedded.S build/embedded.list $(EMBEDDED)
	$(CC) -DFILES='$(EMBEDDED:%="%")' -c $< -o $@
