// What the command line asks for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontend/frontend.h"
#include "ir/pipeline.h"
#include "support/target.h"

namespace c0n::driver {

enum class Action : uint8_t { compile, pack_archive, print_interface, serve_editor };
enum class Emit : uint8_t { executable, object, runtime, assembly, ir, llvm };

struct Options {
  Action action = Action::compile;
  std::vector<std::string> files;  // of every kind, in the order given
  std::optional<std::string> output;
  Emit emit = Emit::executable;
  Target target = Target::x86_64_linux;
  Cpu cpu;
  frontend::Options frontend;  // but for its inputs and embedded libraries
  ir::PipelineOptions pipeline;
  bool json_diagnostics = false;
  bool race_check = false;
  bool verbose = false;
  bool time_passes = false;
  bool execute = false;
  bool compare = false;
  std::vector<std::string> program_arguments;
  std::span<char* const> words;  // of the command line, after c0n's name
};

// Gives an exit status if there is nothing more to do: after --help, --version or a mistake, which it reports.
std::optional<int> parse_command_line(int argc, char** argv, Options& options);

}  // namespace c0n::driver
