// The standard streams, and the functions whose variadic arguments Darwin passes on the stack.
#include <stdarg.h>
#include <stdio.h>

#include "tests/macho-run/loader.h"

namespace macho_run {
namespace {

// The shim names every argument register, so on Linux too its variadic arguments are just those on the stack.
template <auto function, class... Named>
struct Variadic {
  template <class... Unused>
  static int call(Named... named, Unused..., double, double, double, double, double, double, double, double last, ...) {
    va_list arguments;
    va_start(arguments, last);
    int result = function(named..., arguments);
    va_end(arguments);
    return result;
  }

  template <class... Unused>
  static void* shim() {
    if constexpr (sizeof...(Named) + sizeof...(Unused) < 8)
      return shim<long, Unused...>();
    else
      return reinterpret_cast<void*>(call<Unused...>);
  }
};

}  // namespace

const Shim stream_shims[] = {
    {"__stdinp", &stdin},
    {"__stdoutp", &stdout},
    {"__stderrp", &stderr},
    {"printf", Variadic<vprintf, const char*>::shim()},
    {"dprintf", Variadic<vdprintf, int, const char*>::shim()},
    {"fprintf", Variadic<vfprintf, FILE*, const char*>::shim()},
    {"sprintf", Variadic<vsprintf, char*, const char*>::shim()},
    {"snprintf", Variadic<vsnprintf, char*, size_t, const char*>::shim()},
    {"scanf", Variadic<vscanf, const char*>::shim()},
    {"sscanf", Variadic<vsscanf, const char*, const char*>::shim()},
    {},
};

}  // namespace macho_run
