#include "codegen-x86/emit/encoder.h"

#include <asmjit/x86/x86assembler.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "support/internal_fault.h"

static_assert(ASMJIT_LIBRARY_VERSION < 0x011100, "asmjit 1.17 renamed the vector registers; port this file to it");

namespace c0n::x86 {
namespace {

namespace jit = asmjit::x86;
using object::RelocationKind;

struct Ids {
  uint16_t plain;
  uint16_t with_avx;
  uint16_t with_avx512;
};

constexpr Ids ids[] = {
#define X86(name, id) AVX(name, id, id, id)
#define SSE(name, id, vex_id) AVX(name, id, vex_id, vex_id)
#define AVX(name, id, vex_id, evex_id) {jit::Inst::kId##id, jit::Inst::kId##vex_id, jit::Inst::kId##evex_id},
#include "codegen-x86/mnemonics.def"
};

constexpr size_t most_arguments = 4;

// asmjit knows no symbols, so it is given this displacement, which is then looked for in what it wrote.
constexpr int32_t placeholder = 0x1F2E3D4C;

bool needs_avx512(const Argument& argument) {
  return argument.is_vector_register() && (argument.size == 64 || encoding_of(argument.reg) >= 16);
}

inline uint32_t id_of(Mnemonic mnemonic, std::span<const Argument> arguments, bool has_avx) {
  const Ids& choices = ids[size_t(mnemonic)];
  if (choices.with_avx512 != choices.with_avx && std::ranges::any_of(arguments, needs_avx512))
    return choices.with_avx512;
  return has_avx ? choices.with_avx : choices.plain;
}

// By bank, and then by the logarithm of the size.
constexpr std::array<asmjit::OperandSignature, 7> register_kinds[] = {
    {jit::al.signature(), jit::ax.signature(), jit::eax.signature(), jit::rax.signature()},
    {jit::xmm0.signature(), jit::xmm0.signature(), jit::xmm0.signature(), jit::xmm0.signature(), jit::xmm0.signature(),
     jit::ymm0.signature(), jit::zmm0.signature()},
};

asmjit::Operand convert_register(const Argument& argument) {
  return jit::Reg(register_kinds[size_t(bank_of(argument.reg))][size_t(std::countr_zero(argument.size))],
                  encoding_of(argument.reg));
}

asmjit::Operand convert_address(const Argument& argument) {
  bool has_symbol = argument.symbol != object::Symbol::none;
  int32_t displacement = has_symbol ? placeholder : int32_t(argument.number);
  if (has_symbol && argument.relocation != RelocationKind::x86_thread_offset)
    return jit::ptr(jit::rip, displacement, argument.size);

  jit::Mem address = jit::ptr(uint64_t(int64_t(displacement)), argument.size);
  if (argument.reg != Register::none) {
    address = jit::ptr(jit::gpq(encoding_of(argument.reg)), displacement, argument.size);
  } else {
    address.setAddrType(jit::Mem::AddrType::kAbs);
    if (argument.relocation == RelocationKind::x86_thread_offset) address.setSegment(jit::fs);
  }
  if (argument.index == Register::none) return address;
  bool gathers = bank_of(argument.index) == regalloc::Bank::vector;
  address.setIndex(convert_register(in(argument.index, gathers ? argument.size : 8)).as<jit::Reg>(),
                   uint32_t(std::countr_zero(argument.scale)));
  if (gathers) address.setSize(0);
  return address;
}

}  // namespace

struct Encoder::Backing {
  asmjit::CodeHolder holder;
  jit::Assembler assembler;
  asmjit::Operand operands[asmjit::Globals::kMaxOpCount];

  void require(asmjit::Error error) {
    if (error != asmjit::kErrorOk) internal_fault(asmjit::DebugUtils::errorAsString(error));
  }
};

Encoder::Encoder(std::vector<object::Relocation>& relocations, bool has_avx, bool validate)
    : backing_(std::make_unique<Backing>()), relocations_(relocations), has_avx_(has_avx) {
  backing_->require(backing_->holder.init(asmjit::Environment(asmjit::Arch::kX64)));
  backing_->require(backing_->holder.attach(&backing_->assembler));
  if (validate) backing_->assembler.addDiagnosticOptions(asmjit::DiagnosticOptions::kValidateAssembler);
}

Encoder::~Encoder() = default;

void Encoder::restart() { backing_->require(backing_->assembler.setOffset(0)); }
uint32_t Encoder::offset() const { return uint32_t(backing_->assembler.offset()); }
std::span<const uint8_t> Encoder::bytes() const { return {backing_->assembler.bufferData(), offset()}; }

void Encoder::emit(Mnemonic mnemonic, std::span<const Argument> arguments) {
  backing_->require(encode(id_of(mnemonic, arguments, has_avx_), arguments));
}

bool Encoder::try_emit(Mnemonic mnemonic, std::span<const Argument> arguments) {
  return encode(id_of(mnemonic, arguments, has_avx_), arguments) == asmjit::kErrorOk;
}

void Encoder::set_if(Flags flags, Register result) {
  backing_->require(encode(jit::Inst::setccFromCond(jit::CondCode(flags)), std::array{in(result, 1)}));
}

void Encoder::move_if(Flags flags, const Argument& result, const Argument& source) {
  backing_->require(encode(jit::Inst::cmovccFromCond(jit::CondCode(flags)), std::array{result, source}));
}

// asmjit would add a prefix and a relocation of its own.
void Encoder::call(object::Symbol callee) {
  constexpr uint8_t call_relative[] = {0xE8, 0, 0, 0, 0};
  relocations_.push_back({offset() + 1, RelocationKind::x86_call, callee, -4});
  backing_->require(backing_->assembler.embed(call_relative, sizeof call_relative));
}

void Encoder::lock() { backing_->assembler.lock(); }
void Encoder::repeat() { backing_->assembler.rep(); }

void Encoder::mask_by(uint8_t index, bool zeroes) {
  backing_->assembler.k(jit::k(index));
  if (zeroes) backing_->assembler.z();
}

void Encoder::skip(uint32_t bytes) {
  constexpr uint8_t zeros[8] = {};
  backing_->require(backing_->assembler.embed(zeros, bytes));
}

uint32_t Encoder::encode(uint32_t id, std::span<const Argument> arguments) {
  asmjit::Operand* operands = backing_->operands;
  for (size_t position = 0; position < most_arguments; ++position) operands[position].reset();
  const Argument* relocated = nullptr;
  for (size_t position = 0; position < arguments.size(); ++position) {
    const Argument& argument = arguments[position];
    if (argument.kind == Argument::in_register) {
      operands[position] = convert_register(argument);
    } else if (argument.kind == Argument::immediate) {
      operands[position] = asmjit::Imm(argument.number);
    } else if (argument.kind == Argument::in_mask) {
      operands[position] = jit::k(uint32_t(argument.number));
    } else {
      operands[position] = convert_address(argument);
      if (argument.symbol != object::Symbol::none) relocated = &argument;
    }
  }
  uint32_t start = offset();
  asmjit::Error error =
      backing_->assembler.jit::Assembler::_emit(id, operands[0], operands[1], operands[2], operands + 3);
  if (relocated && error == asmjit::kErrorOk) relocate(start, *relocated);
  return error;
}

void Encoder::relocate(uint32_t start, const Argument& address) {
  uint8_t* code = backing_->assembler.bufferData();
  uint32_t field = start;
  while (std::memcmp(code + field, &placeholder, sizeof placeholder) != 0) ++field;
  std::memset(code + field, 0, sizeof placeholder);
  int64_t to_next_instruction = address.relocation == RelocationKind::x86_thread_offset ? 0 : offset() - field;
  relocations_.push_back({field, address.relocation, address.symbol, int32_t(address.number - to_next_instruction)});
}

}  // namespace c0n::x86
