// Parses the command line with CLI11. A first look at the words serves two ends: it spells out cc0's forms that CLI11
// lacks (abbreviated names, -WNAME, -O0), and it finds the flags in use, so that only those are set up. Setting up
// all of them would take a tenth of a small compile.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "driver/flags.h"
#include "driver/host.h"
#include "driver/output.h"

namespace c0n::driver {
namespace {

constexpr std::string_view version = "c0n 0.1.0\n";

std::string help_text() {
  constexpr size_t help_column = 28;
  std::string text =
      "Compiles C0, C1 and c0n to native code.\n\n"
      "Usage: c0n [options] files...\n\n"
      "Files are sources (.c0 .c1 .c0n .h0 .h1), archives of one (.o0 .o1), or C code to link (.o .a .so).\n";
  std::string_view group;
  for (const Flag& flag : flags()) {
    if (flag.group.empty()) continue;
    if (flag.group != group) text += fill("\n{}:\n", {flag.group});
    group = flag.group;
    std::string line = flag.letter ? fill("  -{}, --", {{&flag.letter, 1}}) : "      --";
    line.append(flag.name).append(flag.value.empty() ? "" : "=").append(flag.value);
    line.resize(std::max(line.size() + 1, help_column), ' ');
    text.append(line).append(flag.help).push_back('\n');
  }
  return text;
}

class Words {
public:
  Words(int argc, char** argv, Request& request) : request_(request) {
    for (int index = 1; index < argc; ++index) {
      std::string word = argv[index];
      bool value_follows = !after_flags_ && look_at(word);
      words.push_back(std::move(word));
      if (!value_follows) continue;
      if (++index < argc)
        words.emplace_back(argv[index]);
      else
        refuse(fill("{} needs a value after it", {words.back()}));
    }
  }

  std::vector<std::string> words;
  std::vector<const Flag*> used;

private:
  // These give whether the next word is the flag's value.
  bool look_at(std::string& word) {
    // Word processors turn a hyphen into an en dash, an em dash or a minus sign.
    if (!after_flags_ && (word.starts_with("\u2013") || word.starts_with("\u2014") || word.starts_with("\u2212")))
      return refuse(
          fill("'{}' starts with a dash that is not '-'; if it was pasted from a handout, type it again", {word}));
    if (word == "--") after_flags_ = true;
    if (word.size() < 2 || word[0] != '-' || after_flags_) return false;
    if (word[1] == 'W' && word.size() > 2) word = "--warning=" + word.substr(2);
    if (word[1] == 'O') word = "--optimise=" + (word.size() > 2 ? word.substr(2) : "3");
    return word[1] == '-' ? look_at_name(word) : look_at_letters(word);
  }

  bool look_at_letters(std::string_view word) {
    for (size_t index = 1; index < word.size(); ++index) {
      const Flag* flag = find([&](const Flag& row) { return row.letter == word[index]; });
      if (!flag) return refuse(fill("there is no option '{}'; try 'c0n --help'", {word}));
      if (use(*flag)) return index + 1 == word.size();
    }
    return false;
  }

  bool look_at_name(std::string& word) {
    size_t end = std::min(word.find('='), word.size());
    std::string name = word.substr(2, end - 2);
    const Flag* flag = find([&](const Flag& row) { return row.name == name; });
    if (!flag) {
      flag = find([&](const Flag& row) { return row.name.starts_with(name); });
      if (!flag) return refuse(fill("there is no option '--{}'; try 'c0n --help'", {name}));
      if (const Flag* other = find([&](const Flag& row) { return &row > flag && row.name.starts_with(name); }))
        return refuse(fill("'--{}' could mean --{} or --{}", {name, flag->name, other->name}));
    }
    bool has_value = end < word.size();
    if (has_value && flag->value.empty()) return refuse(fill("--{} takes no value", {flag->name}));
    if (end + 1 == word.size()) return refuse(fill("--{} needs a value after the '='", {flag->name}));
    word.replace(2, name.size(), flag->name);
    return use(*flag) && !has_value;
  }

  template <class Test>
  static const Flag* find(Test test) {
    for (const Flag& flag : flags())
      if (test(flag)) return &flag;
    return nullptr;
  }

  bool use(const Flag& flag) {
    if (!std::ranges::contains(used, &flag)) used.push_back(&flag);
    return !flag.value.empty();
  }

  bool refuse(std::string mistake) {
    request_.complain(std::move(mistake));
    return false;
  }

  Request& request_;
  bool after_flags_ = false;
};

// Applies the flags in the order given, so that a later one overrides an earlier one.
void parse(Words& words, Request& request) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();  // the files
  std::vector<std::pair<const CLI::Option*, size_t>> values_taken;
  for (const Flag* flag : words.used) {
    std::string names = std::string("--").append(flag->name);
    if (flag->letter) names.append(",-").push_back(flag->letter);
    CLI::Option* option = flag->value.empty() ? app.add_flag(names) : app.add_option(names);
    values_taken.emplace_back(option->take_all(), 0);
  }
  std::ranges::reverse(words.words);
  try {
    app.parse(words.words);
  } catch (const CLI::ParseError& error) {
    request.mistake = error.what();
    return;
  }
  for (const CLI::Option* option : app.parse_order())
    for (size_t index = 0; index < values_taken.size(); ++index)
      if (values_taken[index].first == option)
        words.used[index]->apply(request, option->results()[values_taken[index].second++]);
  std::vector<std::string> files = app.remaining();
  if (auto mark = std::ranges::find(files, "--"); mark != files.end()) files.erase(mark);
  request.options.files.insert(request.options.files.end(), files.begin(), files.end());
}

}  // namespace

std::optional<int> parse_command_line(int argc, char** argv, Options& options) {
  options.target = host_target;
  options.words = {argv + std::min(argc, 1), argv + argc};
  Request request{options};
  Words words(argc, argv, request);
  if (request.mistake.empty()) parse(words, request);
  if (request.wants_help || request.wants_version) {
    request.mistake = print(request.wants_help ? help_text() : std::string(version));
    if (request.mistake.empty()) return 0;
  }
  finish(request);
  if (request.mistake.empty()) return std::nullopt;
  print_error("c0n: error: " + request.mistake + '\n');
  return 1;
}

}  // namespace c0n::driver
