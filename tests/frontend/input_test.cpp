// Input that a text file test cannot hold: other encodings, and damaged text.
#include <catch2/catch.hpp>
#include <random>

#include "frontend/frontend.h"
#include "ir/module.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"

namespace c0n::frontend {
namespace {

struct Outcome {
  std::string messages;
  std::string code;
  bool is_valid = true;
};

Outcome compile_text(const std::string& text, const char* path = "a.c0n") {
  Options options;
  options.inputs.push_back({path, text});
  options.check_contracts = true;
  Sources sources;
  Diagnostics diagnostics;
  ir::Module module;
  Outcome outcome;
  if (compile(options, sources, diagnostics, module).succeeded) {
    for (const ir::FunctionId id : module.functions())
      if (module[id].has_body() && ir::verify(module, module[id])) outcome.is_valid = false;
    outcome.code = ir::print(module);
  }
  outcome.messages = diagnostics.render(sources, false);
  return outcome;
}

std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

std::string with_line_ending(std::string_view text, std::string_view ending) {
  std::string changed;
  for (const char byte : text) changed += byte == '\n' ? ending : std::string_view(&byte, 1);
  return changed;
}

constexpr char sample[] = R"(// Sums, with an accent: é
const START: long = 1L << 3;
struct Box<T> { item: T, next: Box<T>* }
typedef int pick(int n);
extern pure fn labs(n: long) -> long;
fn apply<T, U>(box: Box<T>*, f: fn(T) -> U) -> U { return f(box->item); }
int same(int n) { return n; }
int sum(int[] A, int n)
//@requires n <= \length(A);
/*@ensures \result >= 0
  @     || same(n) > 0; @*/
{
  int total = 0;
  for (int i = 0; i < n; i++) { if (A[i] < 0) continue; total += A[i]; }
  return total;
}
fn main() -> int {
  let xs = alloc_array(int, 3);
  for x in mut xs { x = 'a' as int; }
  pick* p = &same;
  void* v = (void*)p;
  let wide = apply(alloc(Box<int>), |n: int| -> long { return labs(START + n + xs[0]); });
  while (wide > 0 && v != NULL) { wide--; if (wide == 2) break; else error("two" " parts"); }
  return (*(pick*)v)(sum(xs, 3)) + (1.5 * wide as double) as int;
}
// the end
)";

using Catch::Contains;

TEST_CASE("a source compiles the same however an editor saved it") {
  const Outcome clean = compile_text(sample);
  REQUIRE(clean.messages.empty());
  const std::string text = sample;
  CHECK(compile_text(with_line_ending(text, "\r\n")).code == clean.code);
  CHECK(compile_text(text, "A.C0N").code == clean.code);
  CHECK(compile_text("\xEF\xBB\xBF" + text).code == clean.code);
  CHECK(compile_text(text.substr(0, text.size() - 1)).code == clean.code);
  CHECK(compile_text("\xEF\xBB\xBFint main() {\r\n  return x;\r\n}").messages ==
        compile_text("int main() {\n  return x;\n}\n").messages);
}

TEST_CASE("a file that is no source text is refused with the cause") {
  using namespace std::string_literals;
  const std::string wide = "c0n: error: 'a.c0n' is saved as UTF-16 or UTF-32\n  hint: save it as UTF-8\n";
  CHECK(compile_text("\xFF\xFEi\0n\0t\0"s).messages == wide);
  CHECK(compile_text("\0i\0n\0t"s).messages == wide);
  CHECK(compile_text("\177ELF\2\1\1\0\0"s).messages == "c0n: error: 'a.c0n' is a binary file, not source text\n");
  CHECK_THAT(compile_text("{\\rtf1\\ansi int main").messages,
             Contains("'a.c0n' is saved as rich text\n  hint: save it as plain text"));
  CHECK_THAT(
      compile_text(with_line_ending(sample, "\r")).messages,
      Contains("the lines of 'a.c0n' end in a carriage return alone\n  hint: save it with LF or CRLF line endings"));
  CHECK_THAT(compile_text(sample, "a.txt").messages,
             Contains("cannot tell the language of 'a.txt' from its name\n"
                      "  hint: end the name in .c0, .c1 or .c0n, or choose with --standard"));
  CHECK_THAT(compile_text("#a \\\n b").messages,
             Contains("this directive is continued with '\\', and the file ends before it does"));
}

TEST_CASE("damaged text gives either an error or valid code") {
  const std::string text = sample;
  std::mt19937 random(1);
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string piece = text.substr(random() % text.size(), 1 + random() % 8);
    const std::string rest = text.substr(std::min(at + random() % 8, text.size()));
    for (const std::string& tail : {std::string(), rest, piece + rest}) {
      const Outcome outcome = compile_text(text.substr(0, at) + tail);
      INFO(text.substr(0, at) + tail);
      REQUIRE(outcome.is_valid);
      REQUIRE(outcome.code.empty() == (outcome.messages.contains("error: ")));
    }
  }
}

TEST_CASE("only the first errors are shown") {
  const std::string messages = compile_text("int main() {\n" + repeated("1 + true;\n", 100) + "return 0; }").messages;
  CHECK_THAT(messages, Contains("a.c0n:21:") && !Contains("a.c0n:22:"));
  CHECK_THAT(messages, Catch::EndsWith("c0n: note: only the first 20 errors are shown\n"));
}

}  // namespace
}  // namespace c0n::frontend
