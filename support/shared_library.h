// A shared library that is loaded only by the compiles that need it, because loading one costs a tenth of a compile.
#pragma once

#include <dlfcn.h>

namespace c0n {

class SharedLibrary {
public:
  explicit SharedLibrary(const char* file_name) : handle_(dlopen(file_name, RTLD_LAZY)) {}
  bool loaded() const { return handle_ != nullptr; }
  void* find(const char* name) const { return dlsym(handle_, name); }

private:
  void* handle_;
};

// The function `name` of a loaded library, with the type that the library's header declares.
#define C0N_LIBRARY_FUNCTION(library, name) reinterpret_cast<decltype(&::name)>((library).find(#name))

}  // namespace c0n
