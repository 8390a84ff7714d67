#include "codegen-arm64/instruction.h"

#include <bit>
#include <string_view>
#include <utility>

namespace c0n::arm64 {
namespace {

constexpr std::string_view mnemonic_names[] = {
#define GENERAL(name, id) #name,
#define VECTOR GENERAL
#define EITHER GENERAL
#include "codegen-arm64/mnemonics.def"
};

char letter_for(uint32_t size) {
  [[assume(size != 0)]];
  return "bhsdq"[std::countr_zero(size)];
}

std::string general_name(Register reg, uint32_t size) {
  if (reg == sp) return size == 8 ? "sp" : "wsp";
  return (size == 8 ? "x" : "w") + (reg == zero_register ? "zr" : std::to_string(encoding_of(reg)));
}

std::string vector_name(const Argument& vector) {
  std::string number = std::to_string(encoding_of(vector.reg));
  if (vector.lane_size == 0) return letter_for(vector.size) + number;
  return 'v' + number + '.' + std::to_string(vector.size / vector.lane_size) + letter_for(vector.lane_size);
}

std::string spelled(const Argument& argument) {
  constexpr const char* shifts[] = {"lsl ", "lsr ", "asr ", "ror ", "sxtw "};
  constexpr const char* conditions[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                        "vc", "hi", "ls", "ge", "lt", "gt", "le"};
  std::string number = '#' + std::to_string(argument.number);
  std::string shift = shifts[size_t(argument.how)] + number;
  std::string base = '[' + general_name(argument.reg, 8);
  switch (argument.kind) {
    case Argument::none: break;
    case Argument::in_register:
      return argument.is_vector_register() ? vector_name(argument) : general_name(argument.reg, argument.size);
    case Argument::first_lane: return 'v' + std::to_string(encoding_of(argument.reg)) + ".d[0]";
    case Argument::immediate: return number;
    case Argument::real: return '#' + std::to_string(std::bit_cast<double>(argument.number));
    case Argument::shift: return shift;
    case Argument::condition: return conditions[argument.number];
    case Argument::at_offset: return base + (argument.number == 0 ? "]" : ", " + number + ']');
    case Argument::at_index:
      base += ", " + general_name(argument.index, argument.how == Shift::sxtw ? 4 : 8);
      if (argument.number != 0) return base + ", " + shift + ']';
      return base + (argument.how == Shift::sxtw ? ", sxtw]" : "]");
    case Argument::pre_indexed: return base + ", " + number + "]!";
    case Argument::post_indexed: return base + "], " + number;
  }
  return {};
}

}  // namespace

std::string spelled(const Step& step) {
  std::string text(step.mnemonic == Mnemonic::bit_and ? "and" : mnemonic_names[size_t(step.mnemonic)]);
  const char* separator = " ";
  for (const Argument& argument : step.arguments) {
    if (argument.kind == Argument::none) continue;
    bool is_table = step.mnemonic == Mnemonic::tbl && &argument == &step.arguments[1];
    text += std::exchange(separator, ", ") + (is_table ? '{' + spelled(argument) + '}' : spelled(argument));
  }
  return text;
}

}  // namespace c0n::arm64
