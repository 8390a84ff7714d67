// macho-run runs an arm64-macos executable on AArch64 Linux, so that tests can run it under qemu:
//
//   qemu-aarch64 -L /usr/aarch64-linux-gnu build/macho-run PROGRAM [ARGUMENTS]
//
// It shares no code with c0n's Mach-O writer or runtime, so that a mistake there is not repeated here.
//
//   main.cpp     maps the file, applies its fixups and enters it
//   imports.cpp  binds names, to a shim or to the same function in glibc
//   signals.cpp, threads.cpp, system.cpp, streams.cpp
//                the shims, which take Darwin's constants, layouts and variadic convention, and are as strict as Darwin
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace macho_run {

constexpr size_t page_size = 16384;

struct Shim {
  template <class T>
  Shim(const char* name, T* address) : name(name), address(reinterpret_cast<void*>(address)) {}
  Shim() = default;

  const char* name = nullptr;
  void* address = nullptr;
};

// Each ends with an empty one.
extern const Shim signal_shims[], thread_shims[], system_shims[], stream_shims[];

// Of a name as C spells it.
void* address_of_import(const char* name);
// Zeroed memory that starts on one of Darwin's pages, or null.
char* map_pages(size_t size, int protection);
bool is_in_program(uint64_t address);

// For what macOS would not load, and for calls that the shims do not imitate.
[[noreturn, gnu::format(printf, 1, 2)]] void refuse(const char* format, ...);

}  // namespace macho_run
