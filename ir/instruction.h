// One SSA instruction, and what the opcode table says about it.
#pragma once

#include <array>
#include <cstdint>

#include "ir/type.h"
#include "runtime/failure_kind.h"
#include "support/location.h"

namespace c0n::ir {

enum class Value : uint32_t { none = UINT32_MAX };
enum class Block : uint32_t { entry = 0, none = UINT32_MAX };
enum class FunctionId : uint32_t { none = UINT32_MAX };
enum class StringId : uint32_t { empty = 0 };

// Which inlined call an instruction came from.
enum class Frame : uint16_t { own = 0 };

// Accesses of different classes never overlap. The front end gives a class to each field of each type that can be
// allocated, as a cell or as an element, so within a class all accesses have the same scale and offset.
enum class MemoryClass : uint32_t {
  immutable,  // lengths, strings and closure records
  runtime,    // the runtime's own state: such an access is never merged, moved or removed
  first_free,
};

enum class Op : uint8_t {
#define OP(name, operands, traits, fields) name,
#include "ir/ops.def"
#undef OP
};

struct OpInfo {
  enum Trait : uint16_t {
    floating = 1 << 0,  // belongs to no block
    opener = 1 << 1,    // stands before all others in its block
    pure = 1 << 2,      // depends on its operands alone and may run anywhere
    guarded = 1 << 3,   // depends on its operands alone, but relies on an earlier check
    reads = 1 << 4,
    fresh = 1 << 5,    // gives a new object each time
    effect = 1 << 6,   // stays even when its value is unused
    barrier = 1 << 7,  // other threads may have changed any memory
    calls = 1 << 8,
    terminator = 1 << 9,
    commutes = 1 << 10,
    lanes = 1 << 11,
    high = 1 << 12,
    writes = 1 << 13,
  };
  enum Field : uint16_t {
    no_fields = 0,
    bits = 1 << 0,
    text = 1 << 1,
    callee = 1 << 2,
    number = 1 << 3,
    lane_op = 1 << 4,
    condition = 1 << 5,
    failure = 1 << 6,
    size = 1 << 7,
    place = 1 << 8,
    memory_class = 1 << 9,
    memory = place | memory_class,
  };
  static constexpr uint8_t variadic = UINT8_MAX;

  const char* name;
  uint8_t operand_count;
  uint16_t traits;
  uint16_t fields;

  static const OpInfo table[];
};

inline constexpr OpInfo OpInfo::table[] = {
#define OP(name, operands, traits, fields) {#name, operands, traits, fields},
#include "ir/ops.def"
#undef OP
};

constexpr const OpInfo& info(Op op) { return OpInfo::table[uint8_t(op)]; }
constexpr bool has(Op op, unsigned any_of_traits) { return (info(op).traits & any_of_traits) != 0; }

constexpr bool is_arithmetic(Op op) { return op >= Op::add && op <= Op::max; }  // of two numbers
constexpr bool is_floating(Op op) { return has(op, OpInfo::floating) && op != Op::replaced; }
constexpr bool is_direct_call(Op op) { return op == Op::call || op == Op::call_closure; }
constexpr bool mentions_function(Op op) { return op == Op::call_value || (info(op).fields & OpInfo::callee); }
constexpr bool is_allocation(Op op) { return has(op, OpInfo::fresh) || op == Op::allocate_array; }

struct Instruction {
  enum Flag : uint8_t {
    byte = 1 << 0,          // load, store
    pointers = 1 << 1,      // allocate, allocate_array
    non_negative = 1 << 2,  // phi, parameter: its value; div, rem: both operands
    on_stack = 1 << 3,      // closure: its record does not outlive the function
    filled = 1 << 4,        // allocate_array: each element is stored before any is read, so none need be zero
  };

  Op op = Op::constant;
  Type type = Type::none;
  Condition condition = Condition::eq;
  // Of a check. On a load, store, div or rem it means that the processor's own fault stands in for that check.
  abi::Failure failure = abi::Failure::none;
  uint8_t flags = 0;
  Frame frame = Frame::own;
  // Of an op with a fixed count. Function::operands serves all ops.
  std::array<Value, 3> inputs = {Value::none, Value::none, Value::none};
  uint32_t subject = 0;  // a text, callee, number, lane op or memory class
  int32_t offset = 0;
  uint32_t scale = 0;
  Location location = Location::none;
  Block block = Block::none;
  Value previous = Value::none;
  Value next = Value::none;

  bool has_flag(Flag flag) const { return (flags & flag) != 0; }
  StringId text() const { return StringId(subject); }
  FunctionId callee() const { return FunctionId(subject); }
  Op lane_op() const { return Op(subject); }
  MemoryClass memory_class() const { return MemoryClass(subject); }

  // A constant keeps its bits where an access keeps its offset and scale.
  int64_t bits() const { return int64_t(uint64_t(scale) << 32 | uint32_t(offset)); }
  void set_bits(int64_t bits) {
    offset = int32_t(bits);
    scale = uint32_t(uint64_t(bits) >> 32);
  }

  uint32_t source_of_lane(uint32_t lane) const { return uint64_t(bits()) >> 4 * lane & 15; }  // of a permute

  bool has_effect() const { return (unsigned(failure) | (info(op).traits & OpInfo::effect)) != 0; }
  bool is_variadic() const { return info(op).operand_count == OpInfo::variadic; }

  // An operand of an op with a fixed count, or `filler` past the last. A sweep that asks each instruction for three
  // has no branch on the count to mispredict.
  Value input_or(uint32_t number, Value filler) const {
    uint32_t mask = 0 - uint32_t(number < info(op).operand_count);
    return Value((uint32_t(inputs[number]) & mask) | (uint32_t(filler) & ~mask));
  }
};

constexpr int32_t capture_offset(uint32_t capture) { return int32_t(8 * (capture + 1)); }
constexpr uint32_t capture_number(int32_t offset) { return offset / capture_offset(0) - 1; }

}  // namespace c0n::ir
