// Follows a function value from a loop back to where it was made. Where it came in as a parameter, the tracer supposes
// one caller, and `next_callers` goes through the others, so that each gets a verdict of its own.
#pragma once

#include <optional>
#include <set>

#include "ir/proof/survey.h"

namespace c0n::ir::proof {

// What a closure of one function holds at an offset.
struct Capture {
  FunctionId function;
  int32_t offset;

  auto operator<=>(const Capture&) const = default;
};

class Tracer {
public:
  // Sorted; nothing if it may be any function of its type.
  using Targets = std::optional<std::vector<FunctionId>>;

  Tracer(Survey& survey, FunctionId start, bool supposes_callers);

  // Of a value in the starting function, or of what lies behind those captures of it, the last one first.
  Targets trace(Value value, std::vector<Capture> captures);
  bool next_callers();
  // The outermost of the supposed calls that the user wrote.
  Site supplier() const { return supplier_; }
  // False once a recursion has been cut short, so that some function may have been missed.
  bool is_complete() const { return is_complete_; }

private:
  enum class Scope : uint32_t { start, none = UINT32_MAX };
  // Where a function gets its arguments, or its record.
  struct Source {
    bool is_decided = false;
    Scope scope = Scope::none;
    Value site = Value::none;
  };
  // One activation of a function.
  struct Frame {
    FunctionId function;
    Scope found_from = Scope::none;
    Source arguments{};
    Source record{};
  };
  struct Choice {
    uint32_t taken;
    uint32_t count;
  };
  struct Search {
    std::set<std::tuple<Scope, Value, std::vector<Capture>>> seen;
    std::set<FunctionId> found;
    bool finds_any = false;
  };

  void follow(Search& search, Scope scope, Value value, std::vector<Capture> captures);
  void follow_parameter(Search& search, Scope scope, uint32_t number, const std::vector<Capture>& captures);
  void follow_record(Search& search, Scope scope, std::vector<Capture> captures);
  void follow_result(Search& search, Scope scope, Value call, const std::vector<Capture>& captures);
  std::vector<Site> callers(FunctionId function);
  Source choose(Scope scope, const std::vector<Site>& sites);
  Scope open(Frame frame);

  Survey& survey_;
  const Module& module_;
  bool supposes_callers_;
  Table<Scope, Frame> frames_;
  std::vector<Choice> choices_;
  uint32_t choices_made_ = 0;
  uint32_t rounds_ = 0;
  uint32_t steps_left_ = 0;
  Site supplier_;
  bool is_complete_ = true;
};

}  // namespace c0n::ir::proof
