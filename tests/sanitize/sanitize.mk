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
LINK_SANITIZED = $(SANITIZER_CXX) $(SANITIZERS) -fuse-ld=lld -no-pie -Wl,--gc-sections $^ $(LIBRARIES) -o $@

build/sanitized/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(SANITIZER_CXX) -std=c++20 -I. -w -O1 -gline-tables-only -ffunction-sections $(SANITIZERS) -fsanitize=fuzzer-no-link \
	  -MMD -MP -c $< -o $@

build/sanitized/c0n: build/embedded.o $(call sanitized_objects_of,$(COMPILER_SOURCES) \
  $(filter-out driver/memory.cpp driver/allocator.cpp,$(DRIVER_SOURCES)) tests/sanitize/memory.cpp)
	$(LINK_SANITIZED)

IR_TEXT_SOURCES := $(wildcard support/*.cpp ir/*.cpp ir/analysis/control_flow.cpp ir/text/*.cpp)
IR_TEXT_SOURCES := $(filter-out ir/pipeline.cpp ir/text/llvm%,$(IR_TEXT_SOURCES))
build/sanitized/source_fuzzer: build/embedded.o \
  $(call sanitized_objects_of,driver/embedded.cpp $(call files_in,frontend,*.cpp) $(IR_TEXT_SOURCES))
build/sanitized/ir_fuzzer: $(call sanitized_objects_of,$(IR_TEXT_SOURCES))
build/sanitized/archive_fuzzer: $(call sanitized_objects_of,driver/source_archive.cpp $(wildcard support/*.cpp))
build/sanitized/object_fuzzer: $(call sanitized_objects_of,$(LINKER_SOURCES))
build/sanitized/%_fuzzer: build/sanitized/obj/tests/sanitize/%_fuzzer.o
	$(LINK_SANITIZED) -fsanitize=fuzzer

fuzz-readers:
	@$(DEPENDENCIES) install build cross test sanitize
	@$(MAKE) --jobs=1 $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: build/sanitized/%_fuzzer build/c0n
	tests/sanitize/seeds.py $* build/sanitized/$*-corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=16384 -timeout=60 -print_final_stats=1 -artifact_prefix=build/sanitized/$*- \
	  build/sanitized/$*-corpus

.PHONY: fuzz-readers $(FUZZERS:%=fuzz-%)
