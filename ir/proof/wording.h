// Says what the proof found in the program's own words.
#pragma once

#include "ir/proof/verdict.h"
#include "support/diagnostics.h"

namespace c0n::ir::proof {

class Wording {
public:
  Wording(const Module& module, const Construct& construct, const Terms& terms)
      : module_(module), construct_(construct), terms_(terms) {}

  // What must hold, as a clause: "'A' is not the same array as 'B'".
  std::string clause(const Requirement& requirement) const;
  // `supplier` is the call that passed the loop its function values, if one did.
  Diagnostic error(const Refusal& refusal, Site supplier) const;

  // These are in names.cpp. What has no name is written "...".
  std::string name(Term term) const;
  std::string place(const Access& access) const;

private:
  std::string sum(Term term) const;
  std::string operand(Term term) const;
  std::string outer_name(Value value, Value closure, uint32_t depth) const;
  std::string capture_name(FunctionId function, uint32_t number) const;
  std::string part_of(const std::string& object, MemoryClass memory, std::optional<IndexId> index) const;
  std::string names(const std::vector<Claim>& claims, std::string_view conjunction) const;

  std::string complaint(const Refusal& refusal) const;
  std::string forbidden_function(Event event) const;
  void add_hints(Diagnostic& error, const Refusal& refusal) const;
  void add_calls(Diagnostic& error, Event event) const;

  const Module& module_;
  const Construct& construct_;
  const Terms& terms_;
};

}  // namespace c0n::ir::proof
