#include "driver/flags.h"

#include <algorithm>

#include "driver/host.h"
#include "driver/output.h"

namespace c0n::driver {
namespace {

using Value = const std::string&;

// The position of the value among the choices. A wrong value is a mistake, and gives 0.
size_t choose(Request& request, std::string_view flag, Value value, std::span<const std::string_view> choices) {
  size_t found = std::ranges::find(choices, value) - choices.begin();
  if (found < choices.size()) return found;
  std::string list;
  for (std::string_view choice : choices) list.append(list.empty() ? "" : ", ").append(choice);
  request.complain(fill("'{}' is not a choice for {}; the choices are ", {value, flag}) + list);
  return 0;
}

void set_emit(Request& request, Value value) {
  static constexpr std::string_view names[] = {"exe", "obj", "runtime", "asm", "ir", "llvm"};
  request.options.emit = static_cast<Emit>(choose(request, "--emit", value, names));
}

void set_target(Request& request, Value value) {
  request.options.target = static_cast<Target>(choose(request, "--target", value, target_names));
}

void set_cpu(Request& request, Value value) {
  static constexpr std::string_view names[] = {"native", "x86-64-v2", "x86-64-v3", "x86-64-v4", "skylake"};
  static constexpr Cpu cpus[] = {{}, {CpuLevel::v2}, {CpuLevel::v3}, {CpuLevel::v4}, skylake};
  size_t choice = choose(request, "--cpu", value, names);
  request.chose_cpu = choice > 0;
  request.options.cpu = cpus[choice];
}

void set_standard(Request& request, Value value) {
  static constexpr std::string_view names[] = {"c0", "c1", "c0n"};
  request.options.frontend.standard = static_cast<frontend::Standard>(choose(request, "--standard", value, names));
}

void set_diagnostics(Request& request, Value value) {
  static constexpr std::string_view names[] = {"text", "json"};
  request.options.json_diagnostics = names[choose(request, "--diagnostics", value, names)] == "json";
}

// `bare` asks cc0 for a runtime with no collector. A program cannot tell, so it gets the usual one.
void set_runtime(Request& request, Value value) {
  static constexpr std::string_view names[] = {"c0rt", "bare", "unsafe"};
  request.options.frontend.safety_checks = names[choose(request, "-r", value, names)] != "unsafe";
}

void set_optimisation(Request& request, Value value) {
  static constexpr std::string_view names[] = {"0", "1", "2", "3"};
  request.options.pipeline.optimise = choose(request, "-O", value, names) > 0;
  request.chose_level = true;
}

void set_warning(Request& request, Value value) {
  static constexpr std::string_view names[] = {"all", "none", "unreachable-code", "unused-variable",
                                               "unused-expression"};
  frontend::Warnings& warnings = request.options.frontend.warnings;
  bool* switches[] = {&warnings.unreachable_code, &warnings.unused_variable, &warnings.unused_expression};
  size_t choice = choose(request, "-W", value, names);
  if (choice >= 2)
    *switches[choice - 2] = true;
  else
    for (bool* on : switches) *on = choice == 0;
}

// The value may list several passes, between commas.
void add_passes(Request& request, std::string_view flag, Value value, std::vector<std::string>& passes) {
  std::vector<std::string_view> names;
  for (const ir::PassName& pass : ir::pass_names())
    if (!pass.required || flag != "--disable-pass") names.push_back(pass.name);
  for (size_t start = 0; start <= value.size(); start += passes.back().size() + 1) {
    passes.push_back(value.substr(start, value.find(',', start) - start));
    choose(request, flag, passes.back(), names);
  }
}

void start_action(Request& request, Action action, Value file) {
  request.options.action = action;
  request.options.files.push_back(file);
}

void refuse_bytecode(Request& request, Value) {
  request.complain("c0n makes native code only; use cc0 for C0VM bytecode (-b, -m, --bytecode-ext)");
}

void ignore_c_back_end(Request&, Value) {
  print_error("c0n: note: -c and -s concern the C that cc0 generates; c0n generates none, and ignores them\n");
}

constexpr std::string_view building = "Building and running", checking = "Checking", linking = "Libraries and archives",
                           code = "Code generation", inspecting = "Looking inside", other = "Other";

// clang-format off
constexpr Flag flag_table[] = {
    {building, 'o', "output", "FILE", "name the output (default: a.out)",
     [](Request& request, Value value) { request.options.output = value; }},
    {building, 'x', "exec", "", "run the program once it is built",
     [](Request& request, Value) { request.options.execute = true; }},
    {building, 'a', "argument", "ARG", "pass an argument to that run; may be repeated",
     [](Request& request, Value value) { request.options.program_arguments.push_back(value); }},
    {building, 0, "debug", "", "let gdb see the variables; implies -O0",
     [](Request& request, Value) { request.wants_debug = true; }},

    {checking, 'd', "dyn-check", "", "check contracts while the program runs",
     [](Request& request, Value) { request.options.frontend.check_contracts = true; }},
    {checking, 0, "race-check", "", "build a program that runs in order and reports its races",
     [](Request& request, Value) { request.options.race_check = true; }},
    {checking, 'w', "warn", "", "warn of style: tabs, long lines, indentation",
     [](Request& request, Value) { request.options.frontend.warnings.style = true; }},
    {checking, 'W', "warn-all", "", "warn of all that --warning can",
     [](Request& request, Value) { set_warning(request, "all"); }},
    {checking, 0, "warning", "NAME", "or -WNAME: unreachable-code, unused-variable, unused-expression, all, none", set_warning},
    {checking, 0, "only-typecheck", "", "stop after the static checks",
     [](Request& request, Value) { request.options.frontend.only_typecheck = true; }},
    {checking, 0, "no-purity-check", "", "let contracts call functions that write memory",
     [](Request& request, Value) { request.options.frontend.check_purity = false; }},
    {checking, 0, "standard", "NAME", "c0, c1 or c0n, whatever the files' extensions say", set_standard},
    {checking, 'r', "runtime", "NAME", "c0rt (default), bare (the same), or unsafe (no safety checks)", set_runtime},
    {checking, 0, "diagnostics", "FORMAT", "text (default), or json for editors and autograders", set_diagnostics},
    {checking, 0, "lsp", "", "be a language server on standard input and output",
     [](Request& request, Value) { request.options.action = Action::serve_editor; }},
    {"", 0, "stdio", "", "some editors add it to a server's command", [](Request&, Value) {}},

    {linking, 'l', "library", "NAME", "use a C0 library, or else the C library libNAME",
     [](Request& request, Value value) { request.options.frontend.libraries.push_back(value); }},
    {linking, 'L', "library-path", "FOLDER", "look for libraries there too",
     [](Request& request, Value value) { request.options.frontend.library_paths.push_back(value); }},
    {linking, 'g', "genobj", "SOURCE", "pack a source into a .o0 or .o1 archive",
     [](Request& request, Value value) { start_action(request, Action::pack_archive, value); }},
    {linking, 'i', "interface", "ARCHIVE", "print the interface in such an archive",
     [](Request& request, Value value) { start_action(request, Action::print_interface, value); }},

    {code, 0, "optimise", "LEVEL", "-O0 compiles fastest; -O, the default, optimises fully", set_optimisation},
    {code, 0, "target", "NAME", "x86_64-linux, aarch64-linux or arm64-macos (default: this machine)", set_target},
    {code, 0, "cpu", "NAME", "native (default), x86-64-v2, x86-64-v3, x86-64-v4 or skylake", set_cpu},
    {code, 0, "emit", "KIND", "exe (default), obj, runtime (to link with obj), asm, ir or llvm", set_emit},

    {inspecting, 0, "explain", "", "say what the optimiser did to each line, and why not",
     [](Request& request, Value) { request.options.pipeline.explain = true; }},
    {inspecting, 0, "compare", "", "build with c0n and with clang -O3, run both, and print the ratios",
     [](Request& request, Value) { request.options.compare = true; }},
    {"", 0, "no-compare", "", "for the builds that --compare starts",
     [](Request& request, Value) { request.options.compare = false; request.options.program_arguments.clear(); }},
    {inspecting, 0, "dump-ast", "", "print the parsed program",
     [](Request& request, Value) { request.options.frontend.dump_ast = true; }},
    {inspecting, 0, "print-after", "PASS", "print the IR after a pass",
     [](Request& request, Value value) { add_passes(request, "--print-after", value, request.options.pipeline.print_after); }},
    {inspecting, 0, "disable-pass", "PASS", "skip a pass",
     [](Request& request, Value value) { add_passes(request, "--disable-pass", value, request.options.pipeline.disabled_passes); }},
    {"", 0, "passes", "PASSES", "run only these; for tests, with --emit=ir",
     [](Request& request, Value value) { add_passes(request, "--passes", value, request.options.pipeline.only_passes); }},
    {inspecting, 0, "time-passes", "", "print the time that each stage took",
     [](Request& request, Value) { request.options.time_passes = true; }},
    {inspecting, 0, "verify", "", "check the compiler's own work after every pass",
     [](Request& request, Value) { request.options.pipeline.verify = true; }},

    {other, 'v', "verbose", "", "report progress", [](Request& request, Value) { request.options.verbose = true; }},
    {other, 'V', "version", "", "print the version", [](Request& request, Value) { request.wants_version = true; }},
    {other, 'h', "help", "", "print this text", [](Request& request, Value) { request.wants_help = true; }},

    // cc0's flags for what c0n does not have: usage logs, generated C and bytecode.
    {"", 'n', "no-log", "", "", [](Request&, Value) {}},
    {"", 'c', "c-option", "ARG", "", ignore_c_back_end},
    {"", 's', "save-files", "", "", ignore_c_back_end},
    {"", 'b', "bytecode", "", "", refuse_bytecode},
    {"", 'm', "bc-arch", "N", "", refuse_bytecode},
    {"", 0, "bytecode-ext", "", "", refuse_bytecode},
};
// clang-format on

}  // namespace

std::span<const Flag> flags() { return flag_table; }

void finish(Request& request) {
  Options& options = request.options;
  auto forbid = [&](bool is_wrong, const char* mistake) {
    if (is_wrong) request.complain(mistake);
  };
  if (request.wants_debug && !request.chose_level) options.pipeline.optimise = false;
  options.frontend.show_variables = request.wants_debug && !options.pipeline.optimise;
  if (!request.chose_cpu) options.cpu = host_cpu();
  forbid(request.chose_cpu && options.target != Target::x86_64_linux, "--cpu applies only to --target=x86_64-linux");
  if (options.action == Action::serve_editor) return;
  forbid(options.files.empty() && options.emit != Emit::runtime, "no input files; try 'c0n --help'");
  forbid(options.action != Action::compile && options.files.size() > 1, "-g and -i take one file and no others");
  forbid(options.output && options.output->empty(), "the name after -o is empty");
  forbid(!options.program_arguments.empty() && !options.execute && !options.compare,
         "-a gives an argument to the run of -x, so it needs -x");
  forbid(options.compare && (options.execute || options.output || options.emit != Emit::executable),
         "--compare builds and runs the program by itself, so it takes no -x, -o or --emit");
  forbid(options.compare && options.target != host_target, "--compare cannot run a program for another target");
  forbid(options.execute && options.emit != Emit::executable, "-x runs an executable, so it needs --emit=exe");
  forbid(options.execute && options.target != host_target, "-x cannot run a program for another target");
  forbid(options.frontend.check_contracts && !options.frontend.safety_checks, "-d cannot be used with -r unsafe");
  forbid(!options.pipeline.only_passes.empty() && options.emit != Emit::ir, "--passes needs --emit=ir");
}

}  // namespace c0n::driver
