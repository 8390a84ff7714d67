#include <bit>

#include "codegen-arm64/emit/encoder.h"
#include "tests/encoding/comparison.h"

namespace c0n::arm64 {
namespace {

using Arguments = std::vector<Argument>;

constexpr uint32_t mnemonic_count = uint32_t(Mnemonic::udf) + 1;

Arguments operator+(Arguments a, const Arguments& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Each position has registers of its own, so that no two fields can be mixed up unnoticed.
Arguments general(uint32_t number) {
  return {in(x(number), 4), in(x(number), 8), in(zero_register, 4), in(zero_register, 8), in(sp)};
}

Arguments vectors(uint32_t number) {
  Arguments all;
  for (uint32_t size : {1, 4, 8, 16}) all.push_back(in(v(number), size));
  for (uint32_t size : {8, 16})
    for (uint32_t lane_size = 1; lane_size < size; lane_size *= 2) all.push_back(in(v(number), size, lane_size));
  return all;
}

Arguments immediates(std::initializer_list<int64_t> numbers) {
  Arguments all;
  for (int64_t number : numbers) all.push_back(immediate(number));
  return all;
}

Arguments modifiers() {
  Arguments all;
  for (Shift how : {Shift::lsl, Shift::lsr, Shift::asr, Shift::ror, Shift::sxtw})
    for (int64_t count : {0, 3, 16, 48}) all.push_back(shifted(how, count));
  for (uint8_t flags = 0; flags <= uint8_t(Flags::le); ++flags) all.push_back(when(Flags(flags)));
  return all;
}

Arguments addresses() {
  Arguments all;
  for (Register base : {x(21), sp}) {
    for (int64_t offset : {0, 3, 48, -4, -256, 4080, 32760}) all.push_back(memory(base, offset));
    all.push_back(memory(base, -96, 8, Argument::pre_indexed));
    all.push_back(memory(base, 96, 8, Argument::post_indexed));
  }
  for (Shift how : {Shift::lsl, Shift::sxtw})
    for (int64_t count = 0; count <= 4; ++count)
      all.push_back({.kind = Argument::at_index, .how = how, .reg = x(21), .index = x(14), .number = count});
  return all;
}

Arguments other_sources() {
  Arguments all = {{.kind = Argument::first_lane, .reg = v(22)}};
  for (double real : {0.0, 1.0, -0.375, 31.0})
    all.push_back({.kind = Argument::real, .number = std::bit_cast<int64_t>(real)});
  return all;
}

class Forms {
public:
  // Every mnemonic with one argument from each list.
  void combine(const Arguments& first, const Arguments& second = {{}}, const Arguments& third = {{}},
               const Arguments& fourth = {{}}) {
    for (const Argument& a : first)
      for (const Argument& b : second)
        for (const Argument& c : third)
          for (const Argument& d : fourth)
            for (uint32_t mnemonic = 0; mnemonic < mnemonic_count; ++mnemonic)
              offer({Mnemonic(mnemonic), {a, b, c, d}});
  }

  // Forwards over one instruction, and back to it.
  void add_branch(const std::string& text, Test test) {
    encoder_.restart(2);
    encoder_.bind(Label(0));
    encoder_.emit({Mnemonic::udf, {immediate(0)}});
    encoder_.branch(test, Label(1));
    encoder_.branch(test, Label(0));
    encoder_.bind(Label(1));
    REQUIRE(encoder_.finish());
    comparison.add_required(text + " #8", encoder_.bytes().subspan(4, 4));
    comparison.add_required(text + " #-8", encoder_.bytes().subspan(8, 4));
  }

  void add_relocated() {
    encoder_.restart(0);
    encoder_.call_symbol();
    encoder_.load_page(x(19));
    comparison.add_required("bl #0", encoder_.bytes().first(4));
    comparison.add_required("adrp x19, #0", encoder_.bytes().last(4));
  }

  test::Comparison comparison{"--triple=aarch64 --mattr=+v8.1a", "0x1f,0x20,0x03,0xd5"};

private:
  void offer(const Step& step) {
    encoder_.restart(0);
    if (encoder_.try_emit(step)) comparison.add(spelled({step.mnemonic, {}}), spelled(step), encoder_.bytes());
  }

  Encoder encoder_;
};

TEST_CASE("AArch64 instructions are encoded as llvm-mc encodes them") {
  Forms forms;
  for (uint32_t mnemonic = 0; mnemonic < mnemonic_count; ++mnemonic)
    forms.comparison.require_group(spelled({Mnemonic(mnemonic), {}}));

  Arguments small = immediates({0, 1, 13, 31, 32});
  Arguments numbers = small + immediates({63, 0xFFF, 0x5000, 0xABCD, 0xFF00FF00, -16, 0x0F0F0F0F0F0F0F0F});
  forms.combine(general(19) + immediates({0, stores_in_inner_domain}));
  forms.combine(general(19) + vectors(19), general(6) + vectors(6) + numbers + addresses() + other_sources());
  forms.combine(general(19), general(6), general(25) + numbers + modifiers() + addresses());
  forms.combine(general(19), numbers, modifiers());
  forms.combine(general(19), general(6), general(25), general(12) + modifiers());
  forms.combine(general(19), general(6) + small, immediates({0, 2, 8, 29}), small + modifiers());
  forms.combine(vectors(19), vectors(6), vectors(25) + small);
  for (uint32_t size : {4, 8, 16}) forms.combine({in(v(19), size)}, {in(v(6), size)}, addresses());
  forms.combine({in(v(19))}, {in(v(6))}, {in(v(25))}, modifiers());
  for (uint32_t size : {8, 16})
    forms.combine({in(v(19), size, 1)}, {in(v(6), size, 1)}, {in(v(25), size, 1)}, immediates({4, 8}));

  forms.add_relocated();
  forms.add_branch("b", {});
  forms.add_branch("bl", {Test::call});
  for (uint8_t flags = 0; flags <= uint8_t(Flags::le); ++flags)
    forms.add_branch("b." + spelled({Mnemonic::br, {when(Flags(flags))}}).substr(3), {Test::by_flags, Flags(flags)});
  for (auto [flags, ending] : {std::pair{Flags::eq, "z "}, {Flags::ne, "nz "}}) {
    forms.add_branch(std::string("cb") + ending + "w19,", {Test::by_value, flags, x(19), 4});
    forms.add_branch(std::string("cb") + ending + "x19,", {Test::by_value, flags, x(19), 8});
    forms.add_branch(std::string("tb") + ending + "w19, #21,", {Test::by_bit, flags, x(19), 4, 21});
    forms.add_branch(std::string("tb") + ending + "x19, #42,", {Test::by_bit, flags, x(19), 8, 42});
  }
  forms.comparison.check();
}

}  // namespace
}  // namespace c0n::arm64
