// One run of the compiler, from the options to the exit status.
#pragma once

#include "driver/back_ends.h"
#include "driver/embedded.h"
#include "driver/native_code.h"
#include "driver/options.h"

namespace c0n::driver {

class Compilation {
public:
  explicit Compilation(Options options) : options_(std::move(options)), native_code_(options_, diagnostics_) {}

  int run();

private:
  // A step that fails leaves an error in the diagnostics. Those that give a bool give whether to go on.
  void compile();
  bool choose_target();
  bool gather_inputs();
  bool read_program();
  void warn_of_unknown_externs();
  bool read_ir(const std::string& path);
  bool prove();
  ir::Pipeline optimise();
  void show_report(ir::PipelineReport report);
  object::Program generate(ir::Pipeline& pipeline);
  void list(const object::Program& program);
  object::Unit assemble(const object::Program& program);
  void link(object::Unit program);

  void pack_archive();
  void print_interface();
  int execute();
  void show_diagnostics() const;

  std::string output_path() const;
  bool may_overwrite(const std::string& path);
  void write(std::span<const std::string_view> pieces);
  void write_text(std::string_view text);
  bool check(std::string_view problem);
  void report_progress(std::string_view pattern, std::string_view subject) const;

  Options options_;
  Sources sources_;
  Diagnostics diagnostics_;
  NativeCode native_code_;
  const BackEnd* back_end_ = nullptr;
  EmbeddedRuntime runtime_;
  std::vector<frontend::Library> libraries_ = embedded_libraries();
  ir::Module module_;
  std::vector<ir::Remark> remarks_;
};

}  // namespace c0n::driver
