// The rows are counted first, so that each is written once, straight to its place. Only the text grows at the end.
#include "object/site_tables.h"

#include <algorithm>

namespace c0n::object {
namespace {

class TableWriter {
public:
  TableWriter(Bytes& out, const Program& program, const Sources& sources, Target target)
      : out_(out), base_(size_of(out)), program_(program), sources_(sources), target_(target) {
    make_room();
  }

  void add_function(const FunctionCode& function, uint32_t start) {
    const SymbolInfo& symbol = program_.symbols[function.symbol];
    uint32_t own_frame = tables_.frames.count;
    auto frame_of = [&](InlinedCall call) {
      return call == InlinedCall::none ? own_frame : own_frame + 1 + index_of(call);
    };
    add(tables_.frames, abi::Frame{function.is_hidden ? abi::none : text(symbol.name), abi::none, {}});
    for (const InlinedCallInfo& call : function.inlined_calls)
      add(tables_.frames, abi::Frame{text(call.callee), frame_of(call.parent), position(call.location)});

    add(tables_.functions, abi::Site{start, own_frame, position(symbol.location)});
    for (const Site& site : function.sites) {
      abi::Site place{start + site.offset, frame_of(site.inlined), position(site.location)};
      if (site.failure == abi::Failure::none)
        add(tables_.calls, place);
      else
        add(tables_.checks, abi::Check{place, text(site.text), site.failure, site.is_wide, site.first, site.second});
    }

    add(tables_.unwind, unwind_row(start, 0));
    for (const UnwindRow& row : function.unwind_rows)
      add(tables_.unwind, unwind_row(start + row.offset, row.frame_size));
    tables_.code_size = start + static_cast<uint32_t>(function.bytes.size());
  }

  void finish(CpuLevel cpu) {
    for (File file : sources_.files())
      add(tables_.files, abi::File{text(sources_.path(file)), sources_.is_borrowed(file)});
    for (std::string_view name : program_.tag_names) add(tables_.tags, text(name));
    tables_.cpu_level = target_ == Target::x86_64_linux ? index_of(cpu) : 0;
    store(&out_[base_], tables_);
  }

private:
  void make_room() {
    size_t functions = program_.functions.size();
    size_t calls = 0, sites = 0, unwind_rows = functions, frames = functions;
    for (const FunctionCode& function : program_.functions) {
      for (const Site& site : function.sites) calls += site.failure == abi::Failure::none;
      sites += function.sites.size();
      unwind_rows += function.unwind_rows.size();
      frames += function.inlined_calls.size();
    }
    size_t size = sizeof(abi::Tables);
    auto reserve = [&](abi::Span& table, size_t bytes) {
      table.offset = static_cast<uint32_t>(size);
      size += bytes;
    };
    reserve(tables_.functions, functions * sizeof(abi::Site));
    reserve(tables_.calls, calls * sizeof(abi::Site));
    reserve(tables_.checks, (sites - calls) * sizeof(abi::Check));
    reserve(tables_.unwind, unwind_rows * sizeof(abi::UnwindRow));
    reserve(tables_.frames, frames * sizeof(abi::Frame));
    reserve(tables_.files, sources_.files().end().index * sizeof(abi::File));
    reserve(tables_.tags, program_.tag_names.size() * sizeof(abi::Text));
    reserve(tables_.text, 0);
    out_.reserve(base_ + size + size / 4 + 512);
    out_.resize(base_ + size);
  }

  template <class Row>
  void add(abi::Span& table, const Row& row) {
    store(&out_[base_ + table.offset + table.count++ * sizeof row], row);
  }

  abi::Text text(std::string_view wanted) {
    if (wanted.empty()) return abi::none;
    Recent& recent = recent_texts_[std::hash<std::string_view>()(wanted) % recent_texts_.size()];
    if (recent.text == wanted) return recent.offset;
    recent = {wanted, tables_.text.count};
    append_string(out_, wanted);
    tables_.text.count += size_of(wanted) + 1;
    return recent.offset;
  }

  abi::Position position(Location location) const {
    Position found = sources_.position(location);
    if (found.file == File::none || index_of(found.file) > UINT16_MAX) return {};
    auto column = static_cast<uint16_t>(std::min<uint32_t>(found.column, UINT16_MAX));
    return {found.line, column, static_cast<uint16_t>(found.file)};
  }

  abi::UnwindRow unwind_row(uint32_t pc, uint32_t frame_size) const {
    if (target_ == Target::x86_64_linux) return {pc, frame_size};
    return {pc, frame_size == 0 ? abi::UnwindRow::in_link_register : frame_size - 8};
  }

  // A text that has dropped out of this cache is merely stored again.
  struct Recent {
    std::string_view text;
    abi::Text offset = abi::none;
  };

  Bytes& out_;
  uint32_t base_;
  const Program& program_;
  const Sources& sources_;
  Target target_;
  abi::Tables tables_{};
  std::array<Recent, 128> recent_texts_;
};

}  // namespace

void append_site_tables(Bytes& out, const Program& program, std::span<const uint32_t> starts, const Sources& sources,
                        const AssemblyOptions& options) {
  TableWriter writer(out, program, sources, options.target);
  for (size_t index = 0; index < starts.size(); ++index) writer.add_function(program.functions[index], starts[index]);
  writer.finish(options.cpu);
}

}  // namespace c0n::object
