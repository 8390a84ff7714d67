# build/macho-run, an AArch64 Linux program that runs arm64-macos ones in the tests. It needs no C++ library.

CROSS_LIBC := /usr/aarch64-linux-gnu
MACHO_RUN_SOURCES := $(wildcard tests/macho-run/*.cpp)
MACHO_RUN_FLAGS := --target=aarch64-linux-gnu -march=armv8.3-a -mbranch-protection=pac-ret -std=c++23 -O1 \
  -Wall -Wextra -Werror -I. -fno-exceptions -fno-rtti -fno-threadsafe-statics -nostdlibinc -isystem $(CROSS_LIBC)/include

build/macho-run: $(MACHO_RUN_SOURCES) $(wildcard tests/macho-run/*.h)
	@mkdir -p $(@D)
	clang++-19 $(MACHO_RUN_FLAGS) $(MACHO_RUN_SOURCES) -fuse-ld=lld -nostdlib \
	  $(addprefix $(CROSS_LIBC)/lib/,Scrt1.o libc.so.6) -o $@
