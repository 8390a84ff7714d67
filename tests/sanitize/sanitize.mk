# c0n and its readers under AddressSanitizer and UndefinedBehaviorSanitizer, with assertions on.
#
# make build/sanitized/c0n   is the compiler
# make fuzz-readers          runs each libFuzzer target for FUZZ_SECONDS; fuzz-source, fuzz-ir and so on run one
#
# A finding is saved as build/sanitized/NAME-crash-HASH. Give that file to build/sanitized/NAME_fuzzer to see it again.

SANITIZER_CXX ?= clang++-22
SANITIZERS := -fsanitize=address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all
FUZZ_SECONDS ?= 1200
FUZZERS := $(patsubst tests/sanitize/%_fuzzer.cpp,%,$(wildcard tests/sanitize/*_fuzzer.cpp))
sanitized_objects_of = $(patsubst %.cpp,build/sanitized/obj/%.o,$(1))
COMPILE_SANITIZED = $(SANITIZER_CXX) $(GCC_LIBRARY) -std=c++23 -I. -w -O1 -gline-tables-only -ffunction-sections $(SANITIZERS) \
  -fsanitize=fuzzer-no-link
LINK_SANITIZED = $(SANITIZER_CXX) $(GCC_LIBRARY) -static-libstdc++ $(SANITIZERS) -fuse-ld=lld -no-pie -Wl,--gc-sections $^ $(LIBRARIES) -o $@

build/sanitized/standard.pch: build/standard.h
	@mkdir -p $(@D)
	$(COMPILE_SANITIZED) -fpch-instantiate-templates -x c++-header $< -o $@

build/sanitized/obj/%.o: %.cpp build/sanitized/standard.pch
	@mkdir -p $(@D)
	$(COMPILE_SANITIZED) -include-pch build/sanitized/standard.pch -MMD -MP -c $< -o $@

# The sanitizers bring their own heap, so tests/sanitize/memory.cpp stands in for the driver's.
SANITIZED_SOURCES := $(filter-out driver/main.cpp driver/memory.cpp driver/allocator.cpp,$(DRIVER_SOURCES)) \
  $(COMPILER_UNITS) tests/sanitize/memory.cpp
build/sanitized/libc0n.a: $(call sanitized_objects_of,$(SANITIZED_SOURCES))
	@rm -f $@
	$(AR) rcsT $@ $^

build/sanitized/c0n: build/sanitized/obj/driver/main.o build/embedded.o build/sanitized/libc0n.a
	$(LINK_SANITIZED)

build/sanitized/%_fuzzer: build/sanitized/obj/tests/sanitize/%_fuzzer.o build/embedded.o build/sanitized/libc0n.a
	$(LINK_SANITIZED) -fsanitize=fuzzer

fuzz-readers:
	@$(DEPENDENCIES) install build cross test sanitize
	@$(MAKE) --jobs=1 $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: build/sanitized/%_fuzzer build/c0n
	tests/sanitize/seeds.py $* build/sanitized/$*-corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=60 -print_final_stats=1 -artifact_prefix=build/sanitized/$*- \
	  build/sanitized/$*-corpus

.PHONY: fuzz-readers $(FUZZERS:%=fuzz-%)
