// Indentation is judged from the tokens alone. The statements of a block must line up with each other, and stand to
// the right of the statement that the block belongs to. Lines that continue a statement are free.
#include "frontend/syntax/style.h"

#include "frontend/syntax/lexer.h"

namespace c0n::frontend {
namespace {

constexpr uint32_t max_columns = 80;

// Gives whether the file has tabs.
bool check_lines(Program& program, File file) {
  const std::string_view text = program.sources.text(file);
  const Location start = program.sources.start(file);
  const size_t tab = text.find('\t');
  if (tab != std::string_view::npos)
    program.warning({start + tab, start + (tab + 1)}, "this file has tabs, whose width depends on the editor")
        .hint("indent with spaces");
  uint32_t column = 0;
  for (uint32_t offset = 0; offset < text.size(); ++offset) {
    if (text[offset] == '\n') column = 0;
    if (text[offset] == '\n' || text[offset] == '\r' || (text[offset] & 0xC0) == 0x80 || ++column != max_columns + 1)
      continue;
    const size_t end = std::min(text.find('\n', offset), text.size());
    program.warning({start + offset, start + end}, "this line is longer than {} columns", {max_columns});
  }
  return tab != std::string_view::npos;
}

class IndentationChecker {
public:
  IndentationChecker(Program& program, const Unit& unit)
      : program_(program),
        lexer_(program.sources, unit.file, program.sources.start(unit.file), unit.standard, program.names) {
    lexer_.treat_annotations_as_comments();
  }

  void run() {
    bool starts_statement = true;
    uint32_t previous_line = 0;
    for (Lexeme token = lexer_.next(); token.kind != Token::end; token = lexer_.next()) {
      const Position at = program_.sources.position(token.span.begin);
      const bool is_own_statement = token.kind != Token::right_brace && token.kind != Token::else_;
      if (starts_statement && is_own_statement && at.line != previous_line) check_statement(token.span, at.column);
      previous_line = at.line;
      starts_statement = follow(token.kind, starts_statement);
    }
  }

private:
  struct Block {
    uint32_t owner_column = 0;
    uint32_t column = 0;  // of its first statement that starts a line
    uint32_t open_parentheses = 0;
    bool has_warned = false;
  };

  // Whether a statement starts after this token.
  bool follow(Token kind, bool started_statement) {
    Block& block = blocks_.back();
    if (kind == Token::left_paren) ++block.open_parentheses;
    if (kind == Token::right_paren) --block.open_parentheses;
    if (kind == Token::left_brace) {
      blocks_.push_back({.owner_column = block.column ? block.column : block.owner_column});
      return true;
    }
    if (kind == Token::right_brace && blocks_.size() > 1) blocks_.pop_back();
    const bool ends =
        kind == Token::semicolon || kind == Token::right_brace || (kind == Token::directive && started_statement);
    return ends && blocks_.back().open_parentheses == 0;
  }

  void check_statement(Span span, uint32_t column) {
    Block& block = blocks_.back();
    const bool is_first = block.column == 0;
    if (is_first) block.column = column;
    if (block.has_warned || (is_first ? column > block.owner_column : column == block.column)) return;
    block.has_warned = true;
    if (is_first)
      program_.warning(span, "this line should be indented further than the one that opens its block");
    else
      program_.warning(span, "this line starts in column {}, but the others of its block in column {}",
                       {column, block.column});
  }

  Program& program_;
  Lexer lexer_;
  std::vector<Block> blocks_{1};
};

}  // namespace

void check_style(Program& program, const Unit& unit) {
  const size_t earlier = program.diagnostics.all().size();
  // Tabs make columns meaningless.
  if (!check_lines(program, unit.file)) IndentationChecker(program, unit).run();
  program.diagnostics.sort_since(earlier);
}

}  // namespace c0n::frontend
