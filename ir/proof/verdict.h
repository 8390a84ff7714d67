// Sets each write of an iteration against every access to the same class of memory. A pair is apart by its form, or
// gives the entry test something to check, or refuses the loop.
#pragma once

#include "ir/proof/iteration.h"

namespace c0n::ir::proof {

// The objects at a path, or those that a `deep` stands for.
struct Claim {
  Term object;
  bool is_array = false;
  // If not 0, each iteration has its own objects, and this step of the path picks them.
  uint32_t own_step = 0;
  std::optional<Column> column{};
  // Objects of different groups must differ even within one iteration.
  uint32_t group = 0;

  bool operator==(const Claim&) const = default;
};

struct Requirement {
  enum class Kind : uint8_t {
    indices,   // `unless` holds, or the array is empty
    distinct,  // `unless` holds, or no changed object is one of the others
    owned,     // no changed object is also another iteration's
  };

  Kind kind;
  std::vector<Claim> changed;
  std::vector<Claim> others{};
  Term unless = Term::never;

  bool operator==(const Requirement&) const = default;
};

struct Refusal {
  enum class Reason : uint8_t {
    forbidden,
    too_intricate,
    common_place,  // a write that does not depend on the iteration
    loose_index,   // a write whose index is no window or column
    unbounded_write,
    unbounded_read,
    two_forms,
    reads_others,
    bound_has_effects,
    bound_may_change,
  };

  Reason reason;
  Event event{};  // the culprit
  const Access* access = nullptr;
  const Access* write = nullptr;  // that it may meet
};

// An array that the body alone uses, and that can get a memory class of its own if it is none of the others.
struct Separable {
  Term array;
  std::vector<Term> others;
  std::vector<Value> accesses;
};

struct Verdict {
  std::optional<Refusal> refusal;
  std::vector<Requirement> requirements;
  std::vector<Separable> separable;
};

// `bound` is what the loop's repeated bound does, if it has one.
Verdict judge(Survey& survey, const Construct& construct, Terms& terms, Iteration& iteration, const Findings& body,
              const Findings* bound);

}  // namespace c0n::ir::proof
