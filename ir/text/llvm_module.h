// What the functions of one LLVM module share: symbols, strings, records and alias classes. Each is written out once,
// after the functions, if one of them asked for its name.
#pragma once

#include <map>
#include <set>
#include <string>

#include "ir/module.h"
#include "support/target.h"

namespace c0n::ir::llvm {

using Words = std::initializer_list<std::string_view>;

// Puts the words in place of the pattern's "{}", in order.
std::string splice(std::string_view pattern, Words words);
std::string_view type_name(Type type);

class Globals {
public:
  Globals(const Module& module, c0n::Target target);

  const Module& module() const { return module_; }
  bool keeps_thread_in_register() const { return target_ != c0n::Target::x86_64_linux; }

  // A function value takes its record after its arguments, where a caller in C may leave it out.
  bool takes_record(FunctionId id) const { return has_records_ && is_value_[id]; }
  // If not, a function value is the address of its code, which LLVM follows better.
  bool has_records() const { return has_records_; }

  std::string function(FunctionId id);
  std::string record(FunctionId id);
  std::string string(StringId id);
  std::string alias_tag(MemoryClass memory);
  // The declaration must not depend on who asks.
  void declare(const std::string& symbol, const std::string& declaration);

  std::string opening() const;
  std::string closing() const;

private:
  std::string declaration_of(const Function& function, std::string_view symbol) const;

  const Module& module_;
  c0n::Target target_;
  bool has_records_ = false;
  Table<FunctionId, uint8_t> is_value_;
  std::map<std::string, std::string> declarations_;
  std::set<MemoryClass> classes_;
};

void give_conditions_values(Function& function);

// The definition of one function.
std::string print_function(Globals& globals, FunctionId id);

}  // namespace c0n::ir::llvm
