// Memory in pages of 16 KiB, limits, clocks, and the calls that call back.
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "tests/macho-run/darwin.h"
#include "tests/macho-run/loader.h"

namespace macho_run {
namespace {

constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

size_t whole_pages(size_t size) { return (size + page_size - 1) & -page_size; }

void* on_page(void* address) {
  if (reinterpret_cast<uintptr_t>(address) % page_size != 0) refuse("%p does not start a page", address);
  return address;
}

// __PAGEZERO, and what the kernel keeps for the commpage and the GPU.
bool is_reserved(uintptr_t address) { return address >> 32 == 0 || (address >= 0xFC0000000 && address < 0x7000000000); }

void* map(void* hint, size_t size, int protection, int flags, int descriptor, off_t) {
  bool is_fixed = flags & darwin::map_fixed;
  if ((flags & ~(darwin::map_fixed | darwin::map_no_reserve)) != (darwin::map_private | darwin::map_anonymous) ||
      descriptor != -1)
    refuse("mmap has the flags %#x and the descriptor %d", flags, descriptor);
  size = whole_pages(size);
  if (!is_reserved(reinterpret_cast<uintptr_t>(hint))) {
    void* mapped = mmap(on_page(hint), size, protection, anonymous | (is_fixed ? MAP_FIXED : 0), -1, 0);
    if (mapped == hint || mapped == MAP_FAILED) return mapped;
    munmap(mapped, size);
  }
  char* mapped = is_fixed ? nullptr : map_pages(size, protection);
  return mapped != nullptr ? mapped : MAP_FAILED;
}

int unmap(void* address, size_t size) { return munmap(on_page(address), whole_pages(size)); }
int protect(void* address, size_t size, int protection) {
  return mprotect(on_page(address), whole_pages(size), protection);
}

int get_limit(int resource, rlimit* limit) {
  if (resource != darwin::limit_stack && resource != darwin::limit_address_space) refuse("getrlimit of %d", resource);
  int status = getrlimit(resource == darwin::limit_stack ? RLIMIT_STACK : RLIMIT_AS, limit);
  if (limit->rlim_cur == RLIM_INFINITY) limit->rlim_cur = darwin::no_limit;
  if (limit->rlim_max == RLIM_INFINITY) limit->rlim_max = darwin::no_limit;
  return status;
}

long query(int what) {
  switch (what) {
    case darwin::query_page_size: return page_size;
    case darwin::query_processors: return sysconf(_SC_NPROCESSORS_ONLN);
    case darwin::query_physical_pages: return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / long{page_size};
    default: refuse("sysconf of %d", what);
  }
}

int read_clock(int clock, timespec* time) {
  if (clock != darwin::real_time && clock != darwin::monotonic && clock != darwin::uptime_raw)
    refuse("there is no clock %d", clock);
  return clock_gettime(clock == darwin::real_time ? CLOCK_REALTIME : CLOCK_MONOTONIC, time);
}

// libSystem signs the return addresses that it saves, as every shim does.
[[clang::disable_tail_calls]] void sort(void* items, size_t count, size_t size,
                                        int (*compare)(const void*, const void*)) {
  qsort(items, count, size, compare);
}

extern "C" int __cxa_atexit(void (*function)(void*), void* argument, void* library);
int at_exit(void (*function)(void*)) { return __cxa_atexit(function, nullptr, nullptr); }

}  // namespace

char* map_pages(size_t size, int protection) {
  size = whole_pages(size);
  char* mapped = static_cast<char*>(mmap(nullptr, size + page_size, protection, anonymous, -1, 0));
  if (mapped == MAP_FAILED) return nullptr;
  size_t skipped = -reinterpret_cast<uintptr_t>(mapped) % page_size;
  if (skipped != 0) munmap(mapped, skipped);
  munmap(mapped + skipped + size, page_size - skipped);
  return mapped + skipped;
}

// The numbers of errors stay Linux's. Up to 34 they agree, but for EAGAIN.
const Shim system_shims[] = {
    {"mmap", map},
    {"munmap", unmap},
    {"mprotect", protect},
    {"getrlimit", get_limit},
    {"sysconf", query},
    {"clock_gettime", read_clock},
    {"__error", __errno_location},
    {"qsort", sort},
    {"atexit", at_exit},
    {},
};

}  // namespace macho_run
