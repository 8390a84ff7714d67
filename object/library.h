// A shared library, as far as a linker cares: the names that it defines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace c0n::object {

struct Export {
  std::string_view name;
  std::string_view version;  // the default one, or empty
  bool is_function = true;
};

struct Library {
  std::string name;    // what the loader is asked for
  std::string folder;  // where the loader must look for it, unless it is one of the system's
  std::vector<Export> exports;
};

// A name that the loader binds when the program starts.
struct Import {
  std::string_view name;
  std::string_view version;
  std::string_view library;
};

}  // namespace c0n::object
