// The front end is quick enough to run afresh for every key and every question, so all that the server keeps is the
// text of the open documents.
#include "driver/lsp/server.h"

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "driver/lsp/positions.h"
#include "driver/lsp/transport.h"
#include "frontend/query.h"
#include "ir/proof/proof.h"

namespace c0n::lsp {
namespace {

using Json = nlohmann::json;
using frontend::Meaning;

// The protocol's numbers.
enum ErrorCode { parse_error = -32700, invalid_request = -32600, no_such_method = -32601, invalid_params = -32602 };
constexpr int sync_whole_text = 1;
constexpr int completion_kinds[] = {6, 21, 3, 22, 5, 14};  // by Meaning::Kind

void send_message(Json message) {
  message["jsonrpc"] = "2.0";
  send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void send_error(const Json& id, ErrorCode code, std::string_view message) {
  send_message({{"id", id}, {"error", {{"code", code}, {"message", message}}}});
}

Json range_of(const Sources& sources, Span span) {
  const auto position = [&](Location location) -> Json {
    const Position at = location == Location::none ? Position() : position_of(sources, location);
    return {{"line", at.line}, {"character", at.character}};
  };
  const Span shown = sources.extent(span);
  return {{"start", position(shown.begin)}, {"end", position(shown.end)}};
}

// Null for a place that no editor can open, such as one in a built-in library.
Json location_of(const Sources& sources, Span span) {
  const File file = sources.file_of(span.begin);
  if (file == File::none || sources.is_borrowed(file)) return nullptr;
  const std::string& path = sources.path(file);
  return {{"uri", path.starts_with('/') ? uri_of(path) : path}, {"range", range_of(sources, span)}};
}

// One that lies in another file is shown at the note that leads here from there, or else at the top.
Json describe(const Sources& sources, const Diagnostic& diagnostic, const std::string& path) {
  const auto is_here = [&](Span span) {
    return span.begin != Location::none && sources.path(sources.file_of(span.begin)) == path;
  };
  Span span = is_here(diagnostic.span) ? diagnostic.span : Span{};
  std::string message = diagnostic.message;
  Json related = Json::array();
  const auto relate = [&](Span place, const std::string& text) {
    if (Json location = location_of(sources, place); !location.is_null())
      related.push_back({{"location", std::move(location)}, {"message", text}});
  };
  if (span.begin != diagnostic.span.begin) {
    relate(diagnostic.span, message);
    message = sources.describe(diagnostic.span.begin) + ": " + message;
  }
  for (const Note& note : diagnostic.notes) {
    if (span.begin == Location::none && is_here(note.span)) span = note.span;
    relate(note.span, note.message);
  }
  for (const std::string& hint : diagnostic.hints) message += "\nhint: " + hint;
  return {{"range", range_of(sources, span)},
          {"severity", diagnostic.severity == Severity::error ? 1 : 2},
          {"source", "c0n"},
          {"message", message},
          {"relatedInformation", related}};
}

class Server {
public:
  explicit Server(frontend::Options options) : options_(std::move(options)) {
    options_.only_typecheck = options_.is_partial = true;
    const auto make_absolute = [](std::string& path) { path = std::filesystem::absolute(path).lexically_normal(); };
    for (frontend::Input& input : options_.inputs) make_absolute(input.path);
    for (std::string& folder : options_.library_paths) make_absolute(folder);
  }

  int run() {
    while (const std::optional<std::string> text = receive()) {
      Json message = Json::parse(*text, nullptr, false);
      if (!message.is_object()) {
        send_error(nullptr, message.is_discarded() ? parse_error : invalid_request, "this is not a JSON object");
        continue;
      }
      if (!message["method"].is_string()) continue;
      if (message["method"] == "exit") break;
      const Json& id = message["id"];
      try {
        if (id.is_null())
          notice(message["method"], message["params"]);
        else
          reply(id, message["method"], message["params"]);
      } catch (const std::exception& problem) {
        if (!id.is_null()) send_error(id, invalid_params, problem.what());
      }
    }
    return is_shut_down_ ? 0 : 1;
  }

private:
  void notice(const std::string& method, const Json& parameters) {
    if (method != "workspace/didChangeWatchedFiles") {
      if (!method.starts_with("textDocument/did")) return;
      const Json& document = parameters.at("textDocument");
      const std::string uri = document.at("uri");
      if (method == "textDocument/didOpen") set_text(uri, document.at("text"));
      if (method == "textDocument/didChange")
        for (const Json& change : parameters.at("contentChanges")) set_text(uri, change.at("text"));
      if (method == "textDocument/didClose" && documents_.erase(uri) > 0) publish(uri, Json::array());
    }
    // Any document may use the one that changed.
    for (const auto& [uri, text] : documents_) publish(uri, check(uri));
  }

  void reply(const Json& id, const std::string& method, const Json& parameters) {
    const auto give = [&](Json result) { send_message({{"id", id}, {"result", std::move(result)}}); };
    if (is_shut_down_) return send_error(id, invalid_request, "the server has been shut down");
    if (method == "initialize") return give(capabilities());
    if (method == "textDocument/hover") return give(hover(parameters));
    if (method == "textDocument/definition") return give(definition(parameters));
    if (method == "textDocument/completion") return give(completion(parameters));
    if (method != "shutdown") return send_error(id, no_such_method, fill("there is no method '{}'", {method}));
    is_shut_down_ = true;
    give(nullptr);
  }

  static Json capabilities() {
    return {{"serverInfo", {{"name", "c0n"}}},
            {"capabilities",
             {{"textDocumentSync", sync_whole_text},
              {"hoverProvider", true},
              {"definitionProvider", true},
              {"completionProvider", {{"triggerCharacters", Json::array({".", ">"})}}}}}};
  }

  void set_text(const std::string& uri, const std::string& text) { documents_[uri] = without_byte_order_mark(text); }

  static void publish(const std::string& uri, Json diagnostics) {
    send_message({{"method", "textDocument/publishDiagnostics"},
                  {"params", {{"uri", uri}, {"diagnostics", std::move(diagnostics)}}}});
  }

  // The document is the last input, and also the first of the unsaved files.
  frontend::Options options_for(const std::string& uri, std::string text) const {
    frontend::Options options = options_;
    const std::string path = path_of(uri);
    const auto is_document = [&](const frontend::Input& input) { return input.path == path; };
    options.inputs.erase(std::ranges::find_if(options.inputs, is_document), options.inputs.end());
    options.inputs.push_back({path, std::nullopt});
    options.unsaved.push_back({path, std::move(text)});
    for (const auto& [other, other_text] : documents_)
      if (other != uri) options.unsaved.push_back({path_of(other), other_text});
    return options;
  }

  Json check(const std::string& uri) const {
    Sources sources;
    Diagnostics diagnostics;
    ir::Module module;
    frontend::compile(options_for(uri, documents_.at(uri)), sources, diagnostics, module);
    if (!diagnostics.has_errors()) ir::prove_parallel_loops(module, {}, diagnostics);
    Json list = Json::array();
    for (const Diagnostic& diagnostic : diagnostics.all()) list.push_back(describe(sources, diagnostic, path_of(uri)));
    return list;
  }

  // With `typed` put in at the cursor.
  frontend::Answer ask(const Json& parameters, Sources& sources, std::string_view typed = {}) const {
    const auto document = documents_.find(parameters.at("textDocument").at("uri"));
    if (document == documents_.end()) return {};
    const Json& position = parameters.at("position");
    std::string text = document->second;
    const uint32_t offset = offset_of(text, {position.at("line"), position.at("character")});
    text.insert(offset, typed);
    return frontend::query(options_for(document->first, std::move(text)), offset, sources);
  }

  Json hover(const Json& parameters) const {
    Sources sources;
    const frontend::Answer answer = ask(parameters, sources);
    if (!answer.meaning) return nullptr;
    std::string code = answer.meaning->summary;
    if (!answer.contracts.empty()) code.append("\n").append(answer.contracts);
    return {{"contents", {{"language", "c0n"}, {"value", code}}}, {"range", range_of(sources, answer.word)}};
  }

  Json definition(const Json& parameters) const {
    Sources sources;
    const frontend::Answer answer = ask(parameters, sources);
    return answer.meaning ? location_of(sources, answer.meaning->declared) : nullptr;
  }

  // One more letter makes sure that there is a word to ask about. The editor narrows the list by what has been typed.
  Json completion(const Json& parameters) const {
    Sources sources;
    Json items = Json::array();
    const bool is_automatic = parameters.contains("context") && parameters["context"].contains("triggerCharacter");
    for (const Meaning& meaning : ask(parameters, sources, "_").candidates)
      if (!is_automatic || meaning.kind == Meaning::Kind::field)  // a `>` may be a comparison
        items.push_back(
            {{"label", meaning.name}, {"kind", completion_kinds[int(meaning.kind)]}, {"detail", meaning.summary}});
    return items;
  }

  frontend::Options options_;
  std::map<std::string, std::string> documents_;  // by URI
  bool is_shut_down_ = false;
};

}  // namespace

int serve(frontend::Options options) { return Server(std::move(options)).run(); }

}  // namespace c0n::lsp
