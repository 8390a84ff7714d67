#include "driver/json_diagnostics.h"

#include <nlohmann/json.hpp>

namespace c0n::driver {
namespace {

using Json = nlohmann::json;

Json placed(const std::string& message, Span span, const Sources& sources) {
  Json object = {{"message", message}};
  if (span.begin == Location::none) return object;
  const Position begin = sources.position(span.begin);
  const Position end = sources.position(sources.extent(span).end);
  object["file"] = sources.path(begin.file);
  object["line"] = begin.line;
  object["column"] = begin.column;
  object["end_line"] = end.line;
  object["end_column"] = end.column;
  return object;
}

}  // namespace

std::string diagnostics_as_json(const Diagnostics& diagnostics, const Sources& sources) {
  Json list = Json::array();
  for (const Diagnostic& diagnostic : diagnostics.all()) {
    Json& object = list.emplace_back(placed(diagnostic.message, diagnostic.span, sources));
    object["severity"] = diagnostic.severity == Severity::error ? "error" : "warning";
    object["hints"] = diagnostic.hints;
    Json& notes = object["notes"] = Json::array();
    for (const Note& note : diagnostic.notes) notes.push_back(placed(note.message, note.span, sources));
  }
  // A file's name or text need not be UTF-8.
  return list.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace c0n::driver
