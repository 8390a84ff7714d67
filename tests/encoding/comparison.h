// Compares an encoder's bytes with what llvm-mc makes of the same instructions.
//
// Each target's test offers its encoder every mnemonic with every combination from a list of arguments, which is more
// than the back end ever asks for. What the encoder refuses would be an internal error, never wrong code; what llvm-mc
// refuses is no instruction. All the rest must agree.
#pragma once

#include <unistd.h>

#include <catch2/catch.hpp>
#include <filesystem>
#include <fstream>
#include <set>
#include <span>
#include <sstream>

namespace c0n::test {

class Comparison {
public:
  // Where an instruction has several encodings, two are taken to agree if they disassemble alike.
  Comparison(std::string options, std::string separator)
      : options_(std::move(options)), separator_(std::move(separator)) {}

  // `group` names what must have at least one form that both know.
  void add(std::string group, std::string text, std::span<const uint8_t> bytes) {
    forms_.push_back({std::move(group), std::move(text), listed(bytes), {}});
  }
  void require_group(std::string group) { missing_.insert(std::move(group)); }
  // A form that the back end needs under just this spelling.
  void add_required(const std::string& text, std::span<const uint8_t> bytes) {
    require_group(text);
    add(text, text, bytes);
  }

  void check() {
    assemble();
    std::vector<const Form*> differing;
    std::string both;
    for (const Form& form : forms_) {
      if (form.theirs.empty()) continue;
      missing_.erase(form.group);
      if (form.ours == form.theirs) continue;
      differing.push_back(&form);
      both += form.ours + '\n' + separator_ + '\n' + form.theirs + '\n' + separator_ + '\n';
    }
    CAPTURE(missing_);
    CHECK(missing_.empty());

    std::vector<std::string> readings = disassemble(both);
    REQUIRE(readings.size() == 2 * differing.size());
    std::string faults;
    for (size_t index = 0; index < differing.size(); ++index)
      if (readings[2 * index] != readings[2 * index + 1])
        faults += differing[index]->text + " came out as " + differing[index]->ours + ':' + readings[2 * index] + '\n';
    if (!faults.empty()) FAIL(faults);
  }

  std::string reading(std::span<const uint8_t> bytes) const {
    return disassemble(listed(bytes) + '\n' + separator_).at(0);
  }

private:
  struct Form {
    std::string group, text, ours, theirs;
  };

  static std::string listed(std::span<const uint8_t> bytes) {
    std::string text;
    for (uint8_t byte : bytes) text += {',', '0', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    return text.substr(1);
  }

  // Gives standard output. Refusals go to standard error, and make the status 1.
  std::stringstream llvm_mc(const std::string& options, const std::string& input) const {
    std::string path = std::filesystem::temp_directory_path() / ("c0n-encoding-" + std::to_string(getpid()));
    std::ofstream(path) << input;
    FILE* pipe = popen(("llvm-mc-19 " + options_ + ' ' + options + " '" + path + "' 2>/dev/null").c_str(), "r");
    std::stringstream output;
    for (char line[512]; fgets(line, sizeof line, pipe) != nullptr;) output << line;
    pclose(pipe);
    std::filesystem::remove(path);
    return output;
  }

  // A label in front of each form tells whose encodings follow.
  void assemble() {
    std::string source;
    for (size_t index = 0; index < forms_.size(); ++index)
      source += "form" + std::to_string(index) + ": " + forms_[index].text + '\n';
    std::stringstream output = llvm_mc("--show-encoding", source);
    Form* form = nullptr;
    for (std::string line; std::getline(output, line);) {
      if (line.starts_with("form")) form = &forms_[std::stoul(line.substr(4))];
      size_t start = line.find("encoding: [");
      if (start == std::string::npos) continue;
      start = line.find('[', start) + 1;
      form->theirs += (form->theirs.empty() ? "" : ",") + line.substr(start, line.size() - start - 1);
    }
  }

  std::vector<std::string> disassemble(const std::string& bytes) const {
    std::stringstream output = llvm_mc("--disassemble", separator_ + '\n' + bytes);
    std::string mark;
    while (std::getline(output, mark) && mark == "\t.text") continue;
    std::vector<std::string> readings(1);
    for (std::string line; std::getline(output, line);) {
      if (line == mark)
        readings.emplace_back();
      else
        readings.back() += line;
    }
    readings.pop_back();
    return readings;
  }

  std::string options_;
  std::string separator_;  // the bytes of an instruction that no form has
  std::vector<Form> forms_;
  std::set<std::string> missing_;
};

}  // namespace c0n::test
