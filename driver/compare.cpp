// Each build is a process of its own, c0n's too, so that both compile times are what a user would wait. The runs take
// turns, so that a slow spell of the machine hits both alike, and all of them get the same arguments and input.
#include "driver/compare.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "driver/host.h"
#include "driver/output.h"
#include "support/diagnostics.h"
#include "support/sources.h"

namespace c0n::driver {
namespace {

using Command = std::vector<std::string>;

constexpr int oldest_clang = 16;  // the first to read the attributes that --emit=llvm writes
constexpr int newest_clang = 40;
constexpr size_t fewest_runs = 3;
constexpr size_t most_runs = 21;
constexpr double enough_seconds = 4;

Command operator+(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

std::string contents(const std::string& path) {
  std::string bytes;
  read_file(path, bytes);
  return bytes;
}

// The size of the executable sections of an ELF object.
double code_bytes(const std::string& object) {
  Elf64_Ehdr header{};
  object.copy(reinterpret_cast<char*>(&header), sizeof header);
  double total = 0;
  for (size_t number = 0; number < header.e_shnum; ++number) {
    Elf64_Shdr section{};
    size_t offset = header.e_shoff + number * sizeof section;
    object.copy(reinterpret_cast<char*>(&section), sizeof section, std::min(offset, object.size()));
    if (section.sh_flags & SHF_EXECINSTR) total += double(section.sh_size);
  }
  return total;
}

struct Samples {
  std::vector<double> values;

  double median() const {
    std::vector<double> sorted = values;
    std::sort(sorted.begin(), sorted.end());
    return sorted[sorted.size() / 2];
  }
  double spread() const {
    auto [least, most] = std::minmax_element(values.begin(), values.end());
    return (*most - *least) / median();
  }
};

struct Contender {
  std::string name;
  Command build;  // lacks only the output's name
  Samples compile_time{}, run_time{};
  double code_size = 0;
};

class Comparison {
public:
  Comparison(const Options& options, std::span<const std::string> native_files, std::string input)
      : options_(options), native_files_(native_files.begin(), native_files.end()), input_(std::move(input)) {}

  std::string run() {
    if (!folder_.problem.empty()) return folder_.problem;
    if (prepare() && measure_builds() && measure_runs()) problem_ = print(table());
    if (!problem_.empty() || !differing_line_) return problem_;
    return fill("the outputs differ at line {}; unless that line depends on the clock or on a race, please report this",
                {std::to_string(differing_line_)});
  }

private:
  bool refuse(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  std::string file(const char* name) { return folder_.file(name); }

  // Runs a step of a build, and passes on what it has to say only if it fails.
  bool step(const Command& command, Samples* times = nullptr) {
    if (timed(command, {.errors = file("log"), .output = "/dev/null"}, times).succeeded) return true;
    print_error(contents(file("log")));
    return refuse(fill("--compare could not build the program with {}", {command[0]}));
  }

  static ProcessResult timed(const Command& command, const Redirections& files, Samples* times) {
    auto start = std::chrono::steady_clock::now();
    ProcessResult result = run_process(command, files);
    if (times) times->values.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return result;
  }

  bool is_new_enough(const std::string& clang) {
    if (!run_process({clang, "-dumpversion"}, {.errors = "/dev/null", .output = file("log")}).succeeded) return false;
    return std::atoi(contents(file("log")).c_str()) >= oldest_clang;
  }

  std::string find_clang() {
    for (int version = newest_clang; version >= oldest_clang; --version)
      if (std::string name = "clang-" + std::to_string(version); is_new_enough(name)) return name;
    return is_new_enough("clang") ? "clang" : "";
  }

  // The user's own command, with more flags in front of any `--`, where they override the earlier ones.
  Command own_command(const Command& flags) const {
    Command command = Command{"/proc/self/exe"} + Command(options_.words.begin(), options_.words.end());
    Command added = Command{"--no-compare"} + flags;
    command.insert(std::ranges::find(command, "--"), added.begin(), added.end());
    return command;
  }

  bool prepare() {
    std::string clang = find_clang();
    if (clang.empty())
      return refuse(fill("--compare needs clang {} or later on the PATH; on Debian or Ubuntu, 'apt install clang-19'",
                         {std::to_string(oldest_clang)}));
    bool is_native = host_target != Target::x86_64_linux || options_.cpu.level == host_cpu().level;
    std::string processor = is_native ? "-march=native" : "-march=x86-64-v" + std::to_string(int(options_.cpu.level));
    Command compile = {clang, "-O3", processor, "-w", file("program.ll")};
    ours_ = {"c0n", own_command({"-o", file("ours")})};
    theirs_ = {clang + " -O3", compile + Command{file("runtime.o"), "-o", file("theirs")}};
    for (const std::string& path : native_files_) theirs_.build.push_back(path[0] == '/' ? path : "./" + path);
    theirs_.build.emplace_back("-lm");

    if (!step(own_command({"--emit=llvm", "-o", file("program.ll")})) ||
        !step(own_command({"--emit=runtime", "-o", file("runtime.o")})) ||
        !step(own_command({"--emit=obj", "-o", file("ours.o")})) ||
        !step(compile + Command{"-c", "-o", file("theirs.o")}))
      return false;
    ours_.code_size = code_bytes(contents(file("ours.o")));
    theirs_.code_size = code_bytes(contents(file("theirs.o")));
    return true;
  }

  static bool wants_more(const Samples& ours, const Samples& theirs) {
    size_t count = ours.values.size();
    return count < fewest_runs ||
           (count < most_runs && double(count) * (ours.median() + theirs.median()) < enough_seconds);
  }

  bool measure_builds() {
    for (size_t round = 0; round < fewest_runs; ++round)
      for (Contender* contender : {&ours_, &theirs_})
        if (!step(contender->build, &contender->compile_time)) return false;
    return true;
  }

  bool run_once(Contender& contender, const char* program, const char* output) {
    Redirections files = {.errors = file("log"), .output = file(output), .input = file("input")};
    if (timed(Command{file(program)} + options_.program_arguments, files, &contender.run_time).succeeded) return true;
    print_error(contents(file("log")));
    return refuse(fill("the program failed as {} built it, so there is nothing to time", {contender.name}));
  }

  bool measure_runs() {
    problem_ = write_file(file("input"), std::array<std::string_view, 1>{input_});
    if (!problem_.empty()) return false;
    while (wants_more(ours_.run_time, theirs_.run_time)) {
      if (!run_once(ours_, "ours", "ours.txt") || !run_once(theirs_, "theirs", "theirs.txt")) return false;
      std::string ours = contents(file("ours.txt"));
      std::string theirs = contents(file("theirs.txt"));
      auto place = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end()).first;
      if (ours != theirs) differing_line_ = std::count(ours.begin(), place, '\n') + 1;
    }
    return true;
  }

  template <class... Values>
  static std::string formatted(const char* format, Values... values) {
    char text[160];
    std::snprintf(text, sizeof text, format, values...);
    return text;
  }

  static std::string time_row(const char* name, const Samples& ours, const Samples& theirs) {
    return formatted("%-14s%11.1f ms%11.1f ms%9.3f   %.0f%% and %.0f%% over %zu runs\n", name, 1000 * ours.median(),
                     1000 * theirs.median(), ours.median() / theirs.median(), 100 * ours.spread(),
                     100 * theirs.spread(), ours.values.size());
  }

  std::string table() const {
    return formatted("%-14s%14s%14s%9s   %s\n", "", ours_.name.c_str(), theirs_.name.c_str(), "ratio", "spread") +
           time_row("run time", ours_.run_time, theirs_.run_time) +
           time_row("compile time", ours_.compile_time, theirs_.compile_time) +
           formatted("%-14s%12.0f B%12.0f B%9.3f\n", "code size", ours_.code_size, theirs_.code_size,
                     ours_.code_size / theirs_.code_size) +
           (differing_line_ ? "" : "The outputs agree. ") +
           "Times are medians, and a spread is their range over the median.\n";
  }

  const Options& options_;
  Command native_files_;
  std::string input_;
  TemporaryFolder folder_;
  Contender ours_, theirs_;
  ptrdiff_t differing_line_ = 0;
  std::string problem_;
};

// A terminal cannot give the same input twice, and a pipe may never close, so it is read only for a program that can.
std::string input_for(const ir::Module& module) {
  bool may_read = false;
  for (ir::FunctionId id : module.functions())
    may_read |= module[id].linkage == ir::Linkage::external && module[id].effects.uses_system;
  struct stat input{};
  bool is_redirected = fstat(STDIN_FILENO, &input) == 0 && (S_ISREG(input.st_mode) || S_ISFIFO(input.st_mode));
  return may_read && is_redirected ? contents("/dev/stdin") : "";
}

}  // namespace

std::string compare_with_clang(const Options& options, const ir::Module& module,
                               std::span<const std::string> native_files) {
  return Comparison(options, native_files, input_for(module)).run();
}

}  // namespace c0n::driver
