// Turns the arguments of a diagnostic into text.
#include "frontend/tree/report.h"

#include "frontend/tree/program.h"

namespace c0n::frontend {

std::string Argument::text(const Program& program) const {
  switch (kind_) {
    case Kind::name: return std::string(program.names.text(Name(number_)));
    case Kind::type: return program.types.describe(Type(number_), program.names);
    case Kind::number: return std::to_string(number_);
    default: return {text_, number_};
  }
}

std::string word(const Program& program, std::string_view pattern, Arguments arguments) {
  std::string text;
  for (const Argument& argument : arguments) {
    const size_t hole = pattern.find("{}");
    if (hole == std::string_view::npos) break;
    text += fill(pattern.substr(0, hole + 2), {argument.text(program)});
    pattern.remove_prefix(hole + 2);
  }
  return text += pattern;
}

Report Report::note(Span span, std::string_view pattern, Arguments arguments) const {
  if (diagnostic_ && span.begin != Location::none) diagnostic_->note(span, word(*program_, pattern, arguments));
  return *this;
}

Report Report::hint(std::string_view pattern, Arguments arguments) const {
  if (diagnostic_) diagnostic_->hint(word(*program_, pattern, arguments));
  return *this;
}

}  // namespace c0n::frontend
