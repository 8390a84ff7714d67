// Collects diagnostics and renders them for a terminal. Source text is quoted so that it cannot upset the terminal or
// the underline: tabs become spaces, control bytes become '?', and a very long line is cut down to the part in
// question.
#include "support/diagnostics.h"

#include <algorithm>

namespace c0n {
namespace {

constexpr size_t max_quoted_bytes = 160;
constexpr size_t max_argument_bytes = 120;
constexpr size_t tab_width = 4;

constexpr std::string_view bold = "\033[1m";
constexpr std::string_view red = "\033[1;31m";
constexpr std::string_view green = "\033[1;32m";
constexpr std::string_view magenta = "\033[1;35m";
constexpr std::string_view cyan = "\033[1;36m";

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }
bool is_control(char byte) { return static_cast<unsigned char>(byte) < ' ' || byte == 0x7F; }

size_t character_start(std::string_view text, size_t offset) {
  while (offset > 0 && offset < text.size() && continues_character(text[offset])) --offset;
  return std::min(offset, text.size());
}

// A line as it is shown, and the columns to underline.
struct Quote {
  std::string text;
  size_t indent = 0;
  size_t width = 0;
};

Quote quote(std::string_view line, size_t begin, size_t end) {
  const bool cut_front = line.size() > max_quoted_bytes && begin > max_quoted_bytes / 2;
  const size_t first = cut_front ? character_start(line, begin - max_quoted_bytes / 2) : 0;
  const size_t last = character_start(line, first + max_quoted_bytes);
  Quote result;
  if (cut_front) result.text = "...";
  size_t column = result.indent = result.text.size();
  for (size_t offset = first; offset < last; ++offset) {
    const char byte = line[offset];
    const size_t width = byte == '\t' ? tab_width - column % tab_width : continues_character(byte) ? 0 : 1;
    if (byte == '\t')
      result.text.append(width, ' ');
    else
      result.text += is_control(byte) ? '?' : byte;
    column += width;
    if (offset < begin) result.indent += width;
    if (offset >= begin && offset < end) result.width += width;
  }
  if (last < line.size()) result.text += "...";
  return result;
}

class Renderer {
public:
  Renderer(const Sources& sources, bool colour) : sources_(sources), colour_(colour) {}

  void add(const Diagnostic& diagnostic) {
    const bool is_error = diagnostic.severity == Severity::error;
    add_message(diagnostic.span, is_error ? "error: " : "warning: ", is_error ? red : magenta, diagnostic.message);
    for (const Note& note : diagnostic.notes) add_message(note.span, "note: ", cyan, note.message);
    for (const std::string& hint : diagnostic.hints) {
      paint(green, "  hint: ");
      add_line(hint);
    }
  }

  void add_message(Span span, std::string_view label, std::string_view style, std::string_view message) {
    paint(bold, sources_.describe(span.begin) + ": ");
    paint(style, label);
    add_line(message);
    if (span.begin != Location::none) add_source(span, style);
  }

  std::string take() { return std::move(text_); }

private:
  void paint(std::string_view style, std::string_view text) {
    if (colour_) text_ += style;
    for (const char byte : text) text_ += is_control(byte) ? '?' : byte;
    if (colour_ && !style.empty()) text_ += "\033[0m";
  }

  void add_line(std::string_view text) {
    paint("", text);
    text_ += '\n';
  }

  void add_source(Span span, std::string_view style) {
    const Position at = sources_.position(span.begin);
    const std::string_view line = sources_.line(at.file, at.line);
    const size_t line_offset = line.data() - sources_.text(at.file).data();
    const size_t begin = index_of(span.begin) - index_of(sources_.start(at.file)) - line_offset;
    const Quote quoted = quote(line, begin, begin + sources_.text(sources_.extent(span)).size());

    std::string gutter = std::to_string(at.line);
    gutter.insert(0, gutter.size() < 5 ? 5 - gutter.size() : 0, ' ');
    text_ += gutter + (quoted.text.empty() ? " |" : " | ") + quoted.text + '\n';
    text_ += std::string(gutter.size(), ' ') + " | " + std::string(quoted.indent, ' ');
    paint(style, '^' + std::string(std::max<size_t>(quoted.width, 1) - 1, '~'));
    text_ += '\n';
  }

  const Sources& sources_;
  bool colour_;
  std::string text_;
};

}  // namespace

std::string fill(std::string_view pattern, std::initializer_list<std::string_view> arguments) {
  std::string text;
  for (const std::string_view argument : arguments) {
    const size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    text += pattern.substr(0, hole);
    text += argument.substr(0, character_start(argument, max_argument_bytes));
    if (argument.size() > max_argument_bytes) text += "...";
    pattern.remove_prefix(hole + 2);
  }
  return text += pattern;
}

Diagnostic& Diagnostic::note(Span where, std::string_view text) {
  notes.push_back({where, std::string(text)});
  return *this;
}

Diagnostic& Diagnostic::hint(std::string_view text) {
  hints.emplace_back(text);
  return *this;
}

Diagnostic& Diagnostics::add(Severity severity, Span span, std::string_view message) {
  uint32_t& count = severity == Severity::error ? error_count_ : warning_count_;
  Diagnostic& added = ++count > max_kept ? dropped_ : kept_.emplace_back();
  added = {severity, span, std::string(message), {}, {}};
  return added;
}

void Diagnostics::sort_since(size_t count) {
  if (kept_.size() <= count + 1) return;
  std::stable_sort(kept_.begin() + count, kept_.end(),
                   [](const Diagnostic& a, const Diagnostic& b) { return a.span.begin < b.span.begin; });
}

std::string Diagnostics::render(const Sources& sources, bool colour) const {
  Renderer renderer(sources, colour);
  for (const Diagnostic& diagnostic : kept_) renderer.add(diagnostic);
  const std::string kept = std::to_string(max_kept);
  if (warning_count_ > max_kept)
    renderer.add_message({}, "note: ", cyan, fill("only the first {} warnings are shown", {kept}));
  if (error_count_ > max_kept)
    renderer.add_message({}, "note: ", cyan, fill("only the first {} errors are shown", {kept}));
  return renderer.take();
}

}  // namespace c0n
