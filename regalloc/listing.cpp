#include "regalloc/listing.h"

#include <algorithm>
#include <cctype>
#include <cstdio>

namespace c0n::regalloc {
namespace {

constexpr size_t longest_quote = 100;
constexpr size_t comment_column = 52;

// Keeps a user's text on one line, and out of the terminal's control.
std::string printable(std::string_view text) {
  std::string result;
  for (char byte : text.substr(0, longest_quote)) result += std::iscntrl(uint8_t(byte)) ? ' ' : byte;
  return text.size() > longest_quote ? result + "..." : result;
}

const char* words_for(abi::Failure failure) {
  switch (failure) {
    case abi::Failure::null_pointer: return "NULL check";
    case abi::Failure::default_array: return "default array check";
    case abi::Failure::index: return "bounds check";
    case abi::Failure::divide:
    case abi::Failure::divide_by_zero:
    case abi::Failure::divide_overflow: return "division check";
    case abi::Failure::shift: return "shift check";
    case abi::Failure::tag: return "tag check";
    case abi::Failure::stack_overflow: return "depth check";
    default: return "contract";
  }
}

class FunctionListing {
public:
  FunctionListing(const object::Program& program, const object::FunctionCode& code, const Sources& sources,
                  Disassembler& disassembler, std::string& out)
      : program_(program), code_(code), sources_(sources), disassembler_(disassembler), out_(out) {}

  void write() {
    decode_all();
    out_ += printable(program_.symbols[code_.symbol].name) + ":\n";
    uint32_t offset = 0;
    for (const Disassembler::Line& line : lines_) {
      if (std::binary_search(targets_.begin(), targets_.end(), offset)) out_ += label_at(offset) + ":\n";
      write_source(offset);
      write_instruction(offset, line);
      offset += line.size;
    }
    out_ += '\n';
  }

private:
  void decode_all() {
    auto relocation = code_.relocations.begin();
    for (uint32_t offset = 0; offset < code_.bytes.size(); offset += lines_.back().size) {
      while (relocation != code_.relocations.end() && relocation->offset < offset) ++relocation;
      Disassembler::Reference reference;
      if (relocation != code_.relocations.end()) reference = {&*relocation, name_of(relocation->symbol)};
      lines_.push_back(disassembler_.decode(code_.bytes, offset, reference));
      if (lines_.back().target) targets_.push_back(*lines_.back().target);
    }
    std::sort(targets_.begin(), targets_.end());
    targets_.erase(std::unique(targets_.begin(), targets_.end()), targets_.end());
  }

  std::string name_of(object::Symbol symbol) const {
    if (symbol == object::Symbol::pool) return ".pool";
    const object::SymbolInfo& info = program_.symbols[symbol];
    if (info.kind == object::SymbolKind::string) return '"' + printable(info.name) + '"';
    return printable(info.name) + (info.kind == object::SymbolKind::record ? ".record" : "");
  }

  std::string label_at(uint32_t offset) const {
    return ".L" + std::to_string(std::lower_bound(targets_.begin(), targets_.end(), offset) - targets_.begin() + 1);
  }

  const object::Site* check_at(uint32_t offset) {
    for (; site_ < code_.sites.size() && code_.sites[site_].offset <= offset; ++site_)
      if (code_.sites[site_].offset == offset && code_.sites[site_].failure != abi::Failure::none)
        return &code_.sites[site_];
    return nullptr;
  }

  void write_source(uint32_t offset) {
    Location location = Location::none;
    for (; row_ < code_.line_rows.size() && code_.line_rows[row_].offset <= offset; ++row_)
      location = code_.line_rows[row_].location;
    Position position = sources_.position(location);
    if (position.file == File::none || (position.file == shown_.file && position.line == shown_.line)) return;
    std::string_view text = sources_.line(position.file, position.line);
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    out_ += "  " + std::string(disassembler_.comment_mark()) + ' ';
    if (position.file != shown_.file) out_ += printable(sources_.path(position.file)) + ':';
    out_ += std::to_string(position.line) + ": " + printable(text) + '\n';
    shown_ = position;
  }

  void write_instruction(uint32_t offset, const Disassembler::Line& line) {
    char number[16];
    std::snprintf(number, sizeof number, "  %4x    ", offset);
    std::string text = number + line.text + (line.target ? label_at(*line.target) : "");
    if (const object::Site* site = check_at(offset)) {
      text.resize(std::max(text.size() + 1, comment_column), ' ');
      text += std::string(disassembler_.comment_mark()) + ' ' + words_for(site->failure);
    }
    out_ += text + '\n';
  }

  const object::Program& program_;
  const object::FunctionCode& code_;
  const Sources& sources_;
  Disassembler& disassembler_;
  std::string& out_;
  std::vector<Disassembler::Line> lines_;
  std::vector<uint32_t> targets_;
  size_t site_ = 0;
  size_t row_ = 0;
  Position shown_;
};

}  // namespace

std::string list_program(const object::Program& program, const Sources& sources, Disassembler& disassembler) {
  std::string out;
  for (const object::FunctionCode& code : program.functions)
    FunctionListing(program, code, sources, disassembler, out).write();
  return out;
}

}  // namespace c0n::regalloc
