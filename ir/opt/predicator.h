// Runs both arms of a branch. A store of the arm not taken goes to a spare word of the frame, or writes back what was
// just loaded. If a check of either arm would fail, the branch as it was takes over before anything has changed.
#pragma once

#include "ir/builder.h"
#include "ir/opt/diamond.h"

namespace c0n::ir {

// With `calls`, each arm has one. Nothing changes before it, and nothing can fail after it.
bool can_predicate(const Function& function, const Diamond& diamond, bool calls);

class Predicator {
public:
  explicit Predicator(Function& function)
      : function_(function), build_(function), copies_(function.value_count(), Value::none) {}

  void predicate(Block fork);

private:
  Value copy_of(Value value) const;
  Instruction translated(Value value) const;
  void run_ahead(Value value, Block fallback);
  void call_once(Value condition, Value (&calls)[2]);
  void emit_stores(Value condition, SmallVector<Value, 4> (&stores)[2]);
  void store_either(Value condition, const Instruction& one, const Instruction& other);
  Value just_loaded(const Instruction& store) const;
  Value spare_word();

  Function& function_;
  Builder build_;
  Table<Value, Value> copies_;
  Value spare_word_ = Value::none;
  Value call_ = Value::none;          // that stands for those of the current branch
  Value last_in_fork_ = Value::none;  // of the current branch, unless a call has come since
};

}  // namespace c0n::ir
