// Machine code over virtual registers: what selection writes, the allocator annotates and emission reads.
//
// It is still in SSA form. Opcodes mean something only to a target; the allocator sees operands and clobbers. Nothing
// but values passes from one instruction to the next: a comparison and what consumes its flags are one instruction, so
// any move may go between any two. Allocation never changes the list of instructions. It gives each operand a
// register, and keeps the moves that it needs in a list of their own.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ir/instruction.h"
#include "object/code.h"
#include "regalloc/registers.h"
#include "support/table.h"

namespace c0n::regalloc {

enum class Virtual : uint32_t { none = UINT32_MAX };
// Every function's first value is there only for its slot, which breaks cycles of moves.
constexpr Virtual spare_value = Virtual(0);
// Blocks are numbered in the order of allocation, in which a block comes after all that dominate it.
enum class Block : uint32_t { entry = 0, none = UINT32_MAX };
// A place in the emitted code. The first ones are the blocks, by number.
enum class Label : uint32_t { none = UINT32_MAX };

// A constant has no definition. It is made again wherever it is needed, and so is never stored.
enum class ConstantKind : uint8_t {
  none,
  number,        // `bits` is its value; that of an i32 is zero-extended
  pooled,        // `bits` is where its bytes start in Function::pool
  address,       // of `symbol`, plus `bits`
  import,        // the address of `symbol`, which a shared library may define
  thread_state,  // the address of this thread's abi::ThreadState
};

struct VirtualInfo {
  Bank bank = Bank::general;
  uint8_t size = 8;  // in bytes. A value of 4 bytes is zero-extended to 8, in a register and in a slot
  ConstantKind constant = ConstantKind::none;
  bool is_cheap = false;  // a constant that takes one short instruction
  int32_t slot = -1;      // after allocation: how far above sp it is kept when it is in no register
  object::Symbol symbol = object::Symbol::none;
  int64_t bits = 0;

  bool is_constant() const { return constant != ConstantKind::none; }
};

struct Operand {
  enum Flag : uint8_t {
    defines = 1 << 0,
    fixed = 1 << 1,     // must be in `reg`
    lasting = 1 << 2,   // a use that is read after results are written, or a result written before uses are read
    foldable = 1 << 3,  // may stay in memory, as at most one operand of an instruction does; `reg` is then `none`
    tied = 1 << 4,      // a use whose register the result would like; if it gets another, the target copies
  };

  Virtual value = Virtual::none;
  uint8_t flags = 0;
  Register reg = Register::none;

  bool has(unsigned any_of_flags) const { return (flags & any_of_flags) != 0; }
};

// What every target has. Its own opcodes follow these.
enum class CommonOpcode : uint8_t {
  nothing,  // only names its operands, as the first instruction does the parameters
  jump,
  ret,
  stop,
  call,         // of the object::Symbol in `immediate`; `variant` counts the vector registers passed
  call_record,  // of the code that the record in the convention's register points at
  count,
};

struct Instruction {
  enum Flag : uint8_t {
    calls = 1 << 0,       // needs an aligned stack
    uses_frame = 1 << 1,  // touches the outgoing arguments or a stack object
    has_fixed = 1 << 2,   // some operand is fixed
    stops = 1 << 3,       // ends a block that neither returns nor goes on
  };

  RegisterSet clobbers{};  // overwritten after plain uses are read; they hold no lasting use and no free result
  uint32_t first_operand = 0;
  uint16_t operand_count = 0;
  uint8_t flags = 0;

  // The allocator looks at none of the rest, whose meaning is the target's.
  uint8_t opcode = 0;
  uint16_t variant = 0;
  uint8_t size = 0;
  uint8_t source_size = 0;
  uint8_t condition = 0;
  uint8_t shape = 0;
  uint8_t scale = 0;
  int32_t displacement = 0;
  int32_t immediate = 0;
  ir::Value origin = ir::Value::none;  // what it was selected for
  ir::Value access = ir::Value::none;  // the load, store or division in it whose fault stands in for a check

  bool has(unsigned any_of_flags) const { return (flags & any_of_flags) != 0; }
};

// A register, or a value's home outside registers: its slot, or for a constant the constant itself.
enum class Place : uint32_t {};

constexpr Place place_of(Register reg) { return Place(uint32_t(reg)); }
constexpr Place home_of(Virtual value) { return Place(register_count + index_of(value)); }
constexpr bool is_register(Place place) { return index_of(place) < register_count; }
constexpr Register register_at(Place place) { return Register(place); }
constexpr Virtual value_at(Place place) { return Virtual(index_of(place) - register_count); }

// Any pairing of places can occur. Where one takes a scratch register, the target has kept it from the allocator.
struct Move {
  Place to{};
  Place from{};
  uint8_t size = 8;
  bool exchanges = false;  // two registers swap their contents
};

struct Phi {
  Virtual result = Virtual::none;
  uint32_t first_input = 0;  // there is one for each predecessor
};

// A run of rows in one of a function's lists.
struct Slice {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
  template <class T>
  std::span<const T> of(const std::vector<T>& rows) const {
    return {rows.data() + begin, size()};
  }
};

// A block with one successor ends in a jump that has no operands. No edge runs from a block with several successors
// to one with several predecessors, and only the latter have phis.
struct BlockData {
  Slice instructions{};
  Slice predecessors{};
  Slice successors{};
  Slice phis{};
  float frequency = 1;
  uint32_t position = 0;  // among the predecessors of its successor, if it has just one; the allocator sets it
  bool cold = false;
  bool starts_inner_loop = false;

  // Whether the frame exists when control arrives, while the instructions run, and when the closing jump is taken.
  bool framed_on_entry = false;
  bool framed = false;
  bool framed_on_exit = false;
  bool leads_its_header = false;  // it is some block's `closed_by`
  // Where a jump to this block should go: itself, unless it has nothing to do but jump on.
  Block destination = Block::none;
  Block last_in_loop = Block::none;  // set on the first block emitted of an innermost loop that is worth aligning
  Block closed_by = Block::none;     // of a header: the last block of its loop, if that is emitted in front of it
};

// Each entry is 32 bits in the pool: how far its block is from the start of the function.
struct JumpTable {
  uint32_t pool_offset = 0;
  Slice targets{};  // in Function::edge_pool
};

// From sp upwards: outgoing arguments, stack objects, slots. The target adds the saved registers and any padding.
struct Frame {
  uint32_t outgoing_bytes = 0;  // a multiple of 8
  uint32_t object_bytes = 0;
  uint32_t local_bytes = 0;  // all three together; a multiple of 8
  RegisterSet saved{};       // the callee-saved registers that are written
  bool makes_calls = false;
};

// One Function serves all that a thread compiles, so that its lists are allocated once.
struct Function {
  Table<Virtual, VirtualInfo> values;
  Table<Block, BlockData> blocks;
  std::vector<Instruction> instructions;
  std::vector<Operand> operand_pool;
  std::vector<Block> edge_pool;
  std::vector<Phi> phi_pool;
  std::vector<Virtual> phi_inputs;
  std::vector<uint8_t> pool;  // read-only data; each entry is aligned to its size
  std::vector<JumpTable> jump_tables;
  Frame frame;
  uint32_t widest_vector = 0;  // in bytes; 0 if all values are scalars
  bool is_optimised = true;

  // The allocator's results.
  std::vector<Move> moves;
  std::vector<uint32_t> first_move;  // for each instruction, and one more
  std::vector<Block> layout;         // the blocks to emit
  RegisterSet clobbered;             // what a call of this function may change

  std::span<Operand> operands(const Instruction& instruction) {
    return {operand_pool.data() + instruction.first_operand, instruction.operand_count};
  }
  std::span<const Operand> operands(const Instruction& instruction) const {
    return {operand_pool.data() + instruction.first_operand, instruction.operand_count};
  }
  std::span<const Block> predecessors(Block block) const { return blocks[block].predecessors.of(edge_pool); }
  std::span<const Block> successors(Block block) const { return blocks[block].successors.of(edge_pool); }
  std::span<const Phi> phis(Block block) const { return blocks[block].phis.of(phi_pool); }
  Virtual input(const Phi& phi, uint32_t predecessor) const { return phi_inputs[phi.first_input + predecessor]; }
  std::span<const Move> moves_before(uint32_t instruction) const {
    return Slice{first_move[instruction], first_move[instruction + 1]}.of(moves);
  }

  // Forgets what selection wrote.
  void clear() {
    values.assign(1, {});
    blocks.clear();
    instructions.clear();
    operand_pool.clear();
    edge_pool.clear();
    phi_pool.clear();
    phi_inputs.clear();
    pool.clear();
    jump_tables.clear();
    frame = {};
    widest_vector = 0;
  }
};

}  // namespace c0n::regalloc
