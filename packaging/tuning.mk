# Tunes c0n to its work. The code that compiles spend their time in is built twice: first with counters, to compile the
# project's own programs, and then by those counts. They are kept until `make clean`, so an edit rebuilds no more than
# it would without them, and a function that has changed is built untuned.

HOST_BACK_END := $(if $(filter x86_64-linux,$(HOST)),codegen-x86,codegen-arm64)
HOT_FILES := $(filter-out ir/text/% ir/proof/%,$(filter frontend/% ir/% regalloc/% $(HOST_BACK_END)/%,$(COMPILER_FILES)))
HOT_UNITS := $(call units_of,$(HOT_FILES))
UNTUNED_OBJECTS := build/embedded.o build/tuning/main.o \
  $(call objects_of,$(filter-out $(HOT_UNITS) driver/main.cpp,$(COMPILER_UNITS) $(DRIVER_SOURCES)))
TRAINING_PROGRAMS := $(call files_in,bench/programs bench/compile examples,*.c[01]*)

# GCC finds the counts of a unit, and of its static functions, by this name. So both builds must give the same one.
COUNTS = -dumpbase build/tuning/counts/$*

build/tuning/counting/%.o: %.cpp | build/standard.h.gch
	@mkdir -p $(@D)
	$(COMPILE) -fprofile-generate $(COUNTS) -MMD -MP -c $< -o $@

# Counters are saved by exit, which c0n otherwise skips.
build/tuning/main.o: build/obj/driver/main.o
	@mkdir -p $(@D)
	objcopy --redefine-sym _exit=exit $< $@

build/tuning/c0n: $(HOT_UNITS:%.cpp=build/tuning/counting/%.o) $(UNTUNED_OBJECTS)
	$(LINK) -fprofile-generate

# On one thread, the counts are the same every time.
build/tuning/trained: | $(UNTUNED_OBJECTS)
	$(MAKE) build/tuning/c0n
	rm -rf build/tuning/counts
	for program in $(TRAINING_PROGRAMS); do for flag in -O -O0 -d; do \
	  C0N_COMPILE_THREADS=1 build/tuning/c0n $$flag $$program -o build/tuning/program || exit; done; done
	@touch $@

# The first build has made warnings errors. In the second they depend on the counts, and so on the machine.
$(call objects_of,$(HOT_UNITS)): | build/tuning/trained
$(call objects_of,$(HOT_UNITS)): private TUNING = -fprofile-use -fprofile-correction -fprofile-partial-training $(COUNTS) \
  -Wno-error -Wno-coverage-mismatch -Wno-missing-profile

# Skylake decodes code anew on every pass if a jump in it crosses a 32-byte boundary, and a compiler is dense with jumps.
ifeq ($(HOST),x86_64-linux)
$(call objects_of,$(HOT_UNITS)): private TUNING += -Wa,-mbranches-within-32B-boundaries
endif
