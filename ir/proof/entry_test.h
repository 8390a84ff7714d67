// Builds the function that decides, each time a loop is entered, whether its iterations may run at once.
#pragma once

#include "ir/proof/proof.h"
#include "ir/proof/runtime_calls.h"
#include "ir/proof/verdict.h"

namespace c0n::ir::proof {

// What the proof asks for, if the loop's function values are as it assumed.
struct Case {
  std::vector<Assumption> assumptions;
  std::vector<Requirement> requirements;
  Labyrinth labyrinth;
  Site supplier;
};

struct Plan {
  std::vector<Case> cases;
  bool may_have_other_cases = false;
  std::vector<Separable> separated;

  bool needs_test() const;
};

enum class Outcome : int32_t { in_order, at_once, at_once_and_separate };

// Whether anything but the speed could tell how the test came out.
bool shows_outcome(const Construct& construct, const ProofOptions& options);

class EntryTests {
public:
  EntryTests(Module& module, const ProofOptions& options) : module_(module), options_(options), call_(module) {}

  // Calls a new test just before the loop, and gives its Outcome.
  Value add(const Construct& construct, Terms& terms, const Plan& plan);

private:
  Module& module_;
  const ProofOptions& options_;
  RuntimeCalls call_;
};

}  // namespace c0n::ir::proof
