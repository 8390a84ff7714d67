// The one table of c0n's flags, from which both the parser and --help are made.
#pragma once

#include <span>
#include <string_view>

#include "driver/options.h"

namespace c0n::driver {

// The options so far, and what is only needed while reading them.
struct Request {
  Options& options;
  bool wants_help = false;
  bool wants_version = false;
  bool wants_debug = false;
  bool chose_level = false;
  bool chose_cpu = false;
  std::string mistake{};  // the first one

  void complain(std::string another) {
    if (mistake.empty()) mistake = std::move(another);
  }
};

struct Flag {
  std::string_view group;  // empty hides it from --help
  char letter;
  std::string_view name;
  std::string_view value;  // what --help calls it; empty if the flag takes none
  std::string_view help;
  void (*apply)(Request&, const std::string& value);
};

std::span<const Flag> flags();

// Fills in the defaults that depend on other flags, and looks for flags that contradict each other.
void finish(Request& request);

}  // namespace c0n::driver
