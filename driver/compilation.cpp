// `compile` is the whole pipeline. The rest of the file is its steps, in order.
#include "driver/compilation.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "driver/compare.h"
#include "driver/files.h"
#include "driver/host.h"
#include "driver/json_diagnostics.h"
#include "driver/lsp/server.h"
#include "driver/memory.h"
#include "driver/output.h"
#include "driver/source_archive.h"
#include "ir/proof/proof.h"
#include "ir/proof/race_check.h"
#include "ir/text/llvm.h"
#include "ir/text/parser.h"
#include "ir/text/printer.h"
#include "object/assemble.h"
#include "object/link.h"
#include "support/timing.h"

namespace c0n::driver {
namespace {

bool wants_colour() {
  auto is_set_to = [](const char* name, std::string_view value) {
    const char* found = std::getenv(name);
    return found && found == value;
  };
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDERR_FILENO) && !(no_colour && *no_colour) && !is_set_to("TERM", "dumb") &&
         !is_set_to("C0_ENABLE_FANCY_OUTPUT", "0");
}

}  // namespace

void Compilation::compile() {
  if (!choose_target()) return;
  if (options_.emit == Emit::runtime) return write({&runtime_.object, 1});

  if (!read_program() || !prove() || options_.frontend.only_typecheck) return;
  if (options_.compare) return void(check(compare_with_clang(options_, module_, native_code_.paths())));
  if (options_.emit == Emit::llvm) return write_text(ir::print_llvm(module_, options_.target));
  ir::Pipeline pipeline = optimise();
  if (options_.emit == Emit::ir) {
    pipeline.finish_all();
    show_report(pipeline.report());
    return write_text(ir::print(module_));
  }

  object::Program program = generate(pipeline);
  show_report(pipeline.report());
  if (options_.emit == Emit::assembly) return list(program);
  if (!check(program.main == object::Symbol::none ? "the program has no 'main'" : "")) return;

  object::Unit unit = assemble(program);
  if (options_.emit == Emit::object) return write(object::write_object(std::move(unit)).pieces());
  link(std::move(unit));
}

int Compilation::run() {
  if (options_.time_passes) Stage::start_timing();
  switch (options_.action) {
    case Action::compile: compile(); break;
    case Action::pack_archive: pack_archive(); break;
    case Action::print_interface: print_interface(); break;
    case Action::serve_editor:
      if (gather_inputs()) return lsp::serve(options_.frontend);
  }
  show_diagnostics();
  if (options_.time_passes) print_error(Stage::timing_report());
  if (diagnostics_.has_errors()) return 1;
  bool has_program = options_.action == Action::compile && !options_.frontend.only_typecheck;
  return options_.execute && has_program ? execute() : 0;
}

bool Compilation::choose_target() {
  std::optional<EmbeddedRuntime> runtime = embedded_runtime(options_.target);
  if (!runtime) return check(fill("this c0n was built without the target {}", {name_of(options_.target)}));
  runtime_ = *runtime;
  back_end_ = &back_end_for(options_.target);
  return true;
}

bool Compilation::gather_inputs() {
  options_.frontend.embedded_libraries = libraries_;
  std::vector<frontend::Input>& inputs = options_.frontend.inputs;
  for (const std::string& path : options_.files) {
    report_progress("reading {}", path);
    expect_source(path.c_str());
    if (is_native_file(path))
      native_code_.add_file(path);
    else if (is_source_archive(path))
      inputs.push_back({with_extension(path, path.back() == '0' ? ".c0" : ".c1"), unpack_source(path, diagnostics_)});
    else
      inputs.push_back({path, std::nullopt});
  }
  // A file is read once by its name, so the second of these would be skipped.
  for (const frontend::Input& archive : inputs)
    if (archive.text && std::ranges::contains(options_.files, archive.path))
      check(fill("'{}' and the archive of that name cannot both be inputs", {archive.path}));
  return !diagnostics_.has_errors();
}

bool Compilation::read_program() {
  Stage stage("front end");
  const std::vector<frontend::Input>& inputs = options_.frontend.inputs;
  if (!gather_inputs() || !check(inputs.empty() ? "there is no source file among the inputs" : "")) return false;
  if (inputs.size() == 1 && inputs[0].path.ends_with(".ir")) return read_ir(inputs[0].path);

  frontend::Result result = frontend::compile(options_.frontend, sources_, diagnostics_, module_);
  release_deep_stack();
  if (!check(print(result.ast)) || !result.succeeded) return false;
  if (options_.emit == Emit::executable && !options_.frontend.only_typecheck)
    for (const std::string& name : result.native_libraries) native_code_.add_library(name);
  if (options_.emit == Emit::llvm && result.native_libraries.empty() && native_code_.paths().empty())
    warn_of_unknown_externs();
  return !diagnostics_.has_errors();
}

// LLVM's text has no lines, so clang's linker could not say where these are.
void Compilation::warn_of_unknown_externs() {
  const object::RuntimeImage runtime(runtime_.full_image);
  for (ir::FunctionId id : module_.functions()) {
    const ir::Function& function = module_[id];
    if (function.linkage == ir::Linkage::external)
      object::warn_if_undefined(function.name, function.location, runtime, diagnostics_);
  }
}

bool Compilation::read_ir(const std::string& path) {
  std::optional<std::string> text = read_input(path, diagnostics_);
  if (!text) return false;
  File file = sources_.add(path, std::move(*text));
  std::optional<ir::ParseError> error = ir::parse(sources_.text(file), module_);
  if (error) diagnostics_.error(sources_.start(file) + error->offset, error->message);
  return !error;
}

bool Compilation::prove() {
  if (!module_.parallel_loops.empty()) {
    Stage stage("proof");
    ir::ProofOptions options{.optimise = options_.pipeline.optimise,
                             .explain = options_.pipeline.explain,
                             .says_why = options_.frontend.check_contracts,
                             .checks_races = options_.race_check};
    remarks_ = ir::prove_parallel_loops(module_, options, diagnostics_);
  }
  if (diagnostics_.has_errors()) return false;
  if (options_.race_check && module_.main != ir::FunctionId::none) ir::add_race_checks(module_, sources_);
  return true;
}

ir::Pipeline Compilation::optimise() {
  Stage stage("optimiser");
  return {module_, back_end_->describe(options_), options_.pipeline};
}

void Compilation::show_report(ir::PipelineReport report) {
  remarks_.insert(remarks_.end(), report.remarks.begin(), report.remarks.end());
  ir::sort_remarks(remarks_);
  for (const ir::Remark& remark : remarks_) {
    File file = sources_.file_of(remark.location);
    if (file != File::none && !sources_.is_borrowed(file))
      report.printed += sources_.describe(remark.location) + ": " + remark.text + "\n";
  }
  check(print(report.printed));
}

object::Program Compilation::generate(ir::Pipeline& pipeline) {
  Stage stage("back end");
  report_progress("generating code for {}", name_of(options_.target));
  return back_end_->generate(pipeline, options_);
}

void Compilation::list(const object::Program& program) {
  std::optional<std::string> listing = back_end_->listing(program, sources_);
  if (listing) return write_text(*listing);
  check(fill("--emit=asm needs the disassembler {}, which is not installed", {back_end_->disassembler}));
}

object::Unit Compilation::assemble(const object::Program& program) {
  Stage stage("assemble");
  return object::assemble(program, sources_, {options_.target, options_.cpu.level, module_.debug_info});
}

void Compilation::link(object::Unit program) {
  Stage stage("link");
  if (native_code_.needs_system_linker()) {
    report_progress("linking with {}", "the system's linker");
    std::optional<std::string> executable = native_code_.link_with_system_linker(std::move(program), runtime_.object);
    if (executable) write(std::array<std::string_view, 1>{*executable});
    return;
  }
  std::string path = output_path();
  object::LinkInputs inputs{object::RuntimeImage(runtime_.core_image), object::RuntimeImage(runtime_.full_image),
                            native_code_.shared_libraries(), file_name(path)};
  std::optional<object::FileImage> executable = object::link_executable(std::move(program), inputs, diagnostics_);
  if (executable) write(executable->pieces());
}

int Compilation::execute() {
  std::string path = output_path();
  std::vector<std::string> command = options_.program_arguments;
  command.insert(command.begin(), !path.contains('/') ? "./" + path : path);
  report_progress("running {}", command[0]);
  ProcessResult result = run_process(command);
  if (result.start_error != 0)
    print_error(fill("c0n: error: cannot run '{}': {}\n", {path, std::strerror(result.start_error)}));
  return result.succeeded ? 0 : 1;
}

// ---- cc0's archives

void Compilation::pack_archive() {
  const std::string& path = options_.files[0];
  if (!path.ends_with(".c0") && !path.ends_with(".c1")) {
    check(fill("-g packs a .c0 or .c1 file, which '{}' is not", {path}));
    return;
  }
  if (!options_.output) options_.output = with_extension(path, path.back() == '0' ? ".o0" : ".o1");
  if (std::optional<std::string> text = read_input(path, diagnostics_))
    write(std::array<std::string_view, 1>{pack_source(file_name(path), *text)});
}

void Compilation::print_interface() {
  if (std::optional<std::string> text = unpack_source(options_.files[0], diagnostics_)) write_text(interface_of(*text));
}

// ---- Output

std::string Compilation::output_path() const {
  if (options_.output) return *options_.output;
  if (options_.emit == Emit::runtime) return "c0n-runtime.o";
  if (options_.emit == Emit::object) return with_extension(file_name(options_.frontend.inputs.back().path), ".o");
  return "a.out";
}

// Inputs are recognised under any name. Other sources are spared too, since `-o prog.c0` is a common slip.
bool Compilation::may_overwrite(const std::string& path) {
  struct stat output{};
  if (stat(path.c_str(), &output) != 0 || !S_ISREG(output.st_mode)) return true;
  std::vector<std::string> inputs = options_.files;
  inputs.insert(inputs.end(), native_code_.paths().begin(), native_code_.paths().end());
  for (File file : sources_.files())
    if (!sources_.is_borrowed(file)) inputs.push_back(sources_.path(file));
  for (const std::string& name : inputs) {
    struct stat input{};
    if (stat(name.c_str(), &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
      return check(fill("the output '{}' would overwrite the input '{}'", {path, name}));
  }
  bool is_source =
      frontend::has_source_extension(path) || (is_source_archive(path) && options_.action != Action::pack_archive);
  return !is_source || check(fill("the output '{}' would overwrite a source file", {path}));
}

void Compilation::write(std::span<const std::string_view> pieces) {
  Stage stage("write");
  std::string path = output_path();
  if (diagnostics_.has_errors() || !may_overwrite(path)) return;
  report_progress("writing {}", path);
  check(write_file(path, pieces, options_.action == Action::compile && options_.emit == Emit::executable));
}

void Compilation::write_text(std::string_view text) {
  if (options_.output && *options_.output != "-")
    write({&text, 1});
  else
    check(print(text));
}

void Compilation::show_diagnostics() const {
  if (options_.json_diagnostics)
    print_error(diagnostics_as_json(diagnostics_, sources_));
  else if (!diagnostics_.all().empty())
    print_error(diagnostics_.render(sources_, wants_colour()));
}

// Reports the problem, if there is one.
bool Compilation::check(std::string_view problem) {
  if (!problem.empty()) diagnostics_.error(Span{}, problem);
  return problem.empty();
}

void Compilation::report_progress(std::string_view pattern, std::string_view subject) const {
  if (options_.verbose) print_error("c0n: " + fill(pattern, {subject}) + "\n");
}

}  // namespace c0n::driver
