#include "codegen-arm64/emit/encoder.h"

#include <asmjit/arm/a64assembler.h>
#include <asmjit/arm/a64utils.h>

#include <bit>
#include <cstring>

#include "support/internal_fault.h"

static_assert(ASMJIT_LIBRARY_VERSION < 0x010C00,
              "asmjit 1.12 changed the vector and extended operands; port this file");

namespace c0n::arm64 {
namespace {

namespace jit = asmjit::a64;

struct Ids {
  uint16_t general;
  uint16_t vector;
};

constexpr Ids ids[] = {
#define GENERAL(name, id) {jit::Inst::kId##id, jit::Inst::kId##id},
#define VECTOR(name, id) {jit::Inst::kId##id##_v, jit::Inst::kId##id##_v},
#define EITHER(name, id) {jit::Inst::kId##id, jit::Inst::kId##id##_v},
#include "codegen-arm64/mnemonics.def"
};

constexpr uint32_t word_size = 4;
constexpr int longest_displacement = 26;

jit::Gp convert_general(Register reg, uint32_t size) {
  uint32_t id = reg == sp ? jit::Gp::kIdSp : reg == zero_register ? uint32_t(jit::Gp::kIdZr) : encoding_of(reg);
  return size == 8 ? jit::Gp(jit::x(id)) : jit::w(id);
}

jit::Vec convert_vector(const Argument& argument) {
  uint32_t id = encoding_of(argument.reg);
  const jit::Vec sizes[] = {jit::VecB(id), jit::VecH(id), jit::VecS(id), jit::VecD(id), jit::VecV(id)};
  jit::Vec vector = sizes[std::countr_zero(argument.size)];
  if (argument.lane_size != 0) vector.setElementType(jit::Vec::kElementTypeB + std::countr_zero(argument.lane_size));
  return vector;
}

jit::Shift convert_shift(const Argument& argument) {
  using enum jit::ShiftOp;
  constexpr jit::ShiftOp operations[] = {kLSL, kLSR, kASR, kROR, kSXTW};
  return {operations[size_t(argument.how)], uint32_t(argument.number)};
}

asmjit::Operand convert(const Argument& argument) {
  auto base = [&] { return convert_general(argument.reg, 8); };
  switch (argument.kind) {
    case Argument::none: break;
    case Argument::in_register:
      if (argument.is_vector_register()) return convert_vector(argument);
      return convert_general(argument.reg, argument.size);
    case Argument::first_lane: return jit::v(encoding_of(argument.reg)).d(0);
    case Argument::immediate: return asmjit::Imm(argument.number);
    case Argument::real: return asmjit::Imm(std::bit_cast<double>(argument.number));
    case Argument::shift: return asmjit::Imm(convert_shift(argument));
    case Argument::condition: return asmjit::Imm(int64_t(jit::CondCode::kEQ) + argument.number);
    case Argument::at_offset: return jit::ptr(base(), int32_t(argument.number));
    case Argument::at_index:
      return jit::ptr(base(), convert_general(argument.index, argument.how == Shift::sxtw ? 4 : 8),
                      convert_shift(argument));
    case Argument::pre_indexed: return jit::ptr_pre(base(), int32_t(argument.number));
    case Argument::post_indexed: return jit::ptr_post(base(), int32_t(argument.number));
  }
  return {};
}

// asmjit accepts these, and silently writes another instruction. tests/encoding finds them.
bool is_misencoded(const Step& step) {
  const auto& [first, second, third, fourth] = step.arguments;
  switch (step.mnemonic) {
    case Mnemonic::ldrsb: return second.kind == Argument::pre_indexed || second.kind == Argument::post_indexed;
    case Mnemonic::orr:
    case Mnemonic::bic: return second.kind == Argument::immediate;
    case Mnemonic::mov: return second.kind == Argument::real;
    case Mnemonic::movi: return first.lane_size != 8;
    case Mnemonic::smull: return !first.is_vector_register();
    default: return false;
  }
}

// With a displacement of zero.
uint32_t branch_word(Test test) {
  uint32_t if_not_zero = uint32_t(test.flags == Flags::ne) << 24;
  switch (test.kind) {
    case Test::always: return 0x14000000;
    case Test::call: return 0x94000000;
    case Test::by_flags: return 0x54000000 | uint32_t(test.flags);
    case Test::by_value: return 0x34000000 | uint32_t(test.size == 8) << 31 | if_not_zero | encoding_of(test.reg);
    default: return 0x36000000 | (test.bit / 32U) << 31 | if_not_zero | (test.bit % 32U) << 19 | encoding_of(test.reg);
  }
}

int displacement_bits(Test::Kind kind) {
  return kind == Test::by_bit ? 14 : kind <= Test::call ? longest_displacement : 19;
}

}  // namespace

bool is_logical_immediate(int64_t number, uint32_t size) {
  return jit::Utils::isLogicalImm(size == 4 ? uint32_t(number) : uint64_t(number), 8 * size);
}

bool is_real_immediate(int64_t bits) { return jit::Utils::isFP64Imm8(uint64_t(bits)); }

struct Encoder::Backing {
  asmjit::CodeHolder holder;
  jit::Assembler assembler;

  void require(asmjit::Error error) {
    if (error != asmjit::kErrorOk) internal_fault(asmjit::DebugUtils::errorAsString(error));
  }
};

Encoder::Encoder() : backing_(std::make_unique<Backing>()) {
  backing_->require(backing_->holder.init(asmjit::Environment(asmjit::Arch::kAArch64)));
  backing_->require(backing_->holder.attach(&backing_->assembler));
}

Encoder::~Encoder() = default;

void Encoder::restart(uint32_t label_count) {
  backing_->require(backing_->assembler.setOffset(0));
  labels_.assign(label_count, 0);
  branches_.clear();
}

uint32_t Encoder::offset() const { return uint32_t(backing_->assembler.offset()); }
std::span<const uint8_t> Encoder::bytes() const { return {backing_->assembler.bufferData(), offset()}; }

void Encoder::emit(const Step& step) {
  if (!try_emit(step)) internal_fault("AArch64 has no encoding for " + spelled(step));
}

bool Encoder::try_emit(const Step& step) {
  if (is_misencoded(step)) return false;
  asmjit::Operand operands[asmjit::Globals::kMaxOpCount];
  for (size_t position = 0; position < step.arguments.size(); ++position) {
    const Argument& argument = step.arguments[position];
    operands[position] = convert(argument);
    // asmjit wants the register that is extended under its 64-bit name.
    if (argument.kind == Argument::shift && argument.how == Shift::sxtw)
      operands[position - 1] = convert_general(step.arguments[position - 1].reg, 8);
  }
  const Ids& choices = ids[size_t(step.mnemonic)];
  uint32_t id = step.arguments[0].is_vector_register() ? choices.vector : choices.general;
  return backing_->assembler._emit(id, operands[0], operands[1], operands[2], operands + 3) == asmjit::kErrorOk;
}

void Encoder::emit_word(uint32_t word) { backing_->require(backing_->assembler.embed(&word, word_size)); }
void Encoder::call_symbol() { emit_word(branch_word({Test::call})); }
void Encoder::load_page(Register result) { emit_word(0x90000000 | encoding_of(result)); }

void Encoder::branch(Test test, Label target) {
  if (displacement_bits(test.kind) <= too_short_) {
    constexpr uint32_t over_one_word = 2 << 5;
    emit_word(branch_word(negated(test)) | over_one_word);
    test = {};
  }
  branches_.push_back({offset(), target, test.kind});
  emit_word(branch_word(test));
}

bool Encoder::finish() {
  bool all_reach = true;
  for (const Branch& branch : branches_) all_reach &= patch(branch);
  if (too_short_ == longest_displacement) internal_fault("a function has more than 128 MiB of code");
  if (all_reach) too_short_ = 0;
  return all_reach;
}

bool Encoder::patch(const Branch& branch) {
  int bits = displacement_bits(branch.kind);
  int32_t words = int32_t(labels_[branch.target] - branch.offset) / int32_t(word_size);
  if (words >> (bits - 1) != words >> 31) {
    too_short_ = std::max(too_short_, bits);
    return false;
  }
  uint8_t* place = backing_->assembler.bufferData() + branch.offset;
  uint32_t word;
  std::memcpy(&word, place, word_size);
  word |= (uint32_t(words) & ((1U << bits) - 1)) << (bits == longest_displacement ? 0 : 5);
  std::memcpy(place, &word, word_size);
  return true;
}

}  // namespace c0n::arm64
