#include <bit>

#include "codegen-x86/emit/jumps.h"
#include "tests/encoding/comparison.h"

namespace c0n::x86 {
namespace {

using Arguments = std::vector<Argument>;

struct Names {
  std::string_view plain, with_avx, with_avx512;
};

// Where an instruction keeps its name under AVX, it goes by c0n's own name for it.
constexpr Names names[] = {
#define X86(name, id) {#name, #name, #name},
#define SSE(name, id, vex_id) {#name, #vex_id, #vex_id},
#define AVX(name, id, vex_id, evex_id) {#name, #vex_id, #evex_id},
#include "codegen-x86/mnemonics.def"
};
constexpr const char* conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                      "s", "ns", "p", "np", "l", "ge", "le", "g"};

Arguments operator+(Arguments a, const Arguments& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::string general_name(Register reg, uint32_t size) {
  constexpr const char* first_eight[][8] = {{"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"},
                                            {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"},
                                            {"eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"},
                                            {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"}};
  constexpr const char* endings[] = {"b", "w", "d", ""};
  int row = std::countr_zero(size);
  uint32_t number = encoding_of(reg);
  return number < 8 ? first_eight[row][number] : 'r' + std::to_string(number) + endings[row];
}

std::string spelled(const Argument& argument) {
  constexpr const char* sizes[] = {"byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"};
  if (argument.kind == Argument::immediate) return std::to_string(argument.number);
  if (argument.kind == Argument::in_mask) return 'k' + std::to_string(argument.number);
  if (argument.is_vector_register())
    return std::string(sizes[std::countr_zero(argument.size)], 3) + std::to_string(encoding_of(argument.reg));
  if (argument.kind == Argument::in_register) return general_name(argument.reg, argument.size);

  std::string text = sizes[std::countr_zero(argument.size)] + std::string(" ptr ");
  bool has_symbol = argument.symbol != object::Symbol::none;
  if (argument.reg != Register::none)
    text += '[' + general_name(argument.reg, 8) + " + ";
  else
    text += argument.relocation == object::RelocationKind::x86_thread_offset ? "fs:[" : has_symbol ? "[rip + " : "[";
  if (argument.index != Register::none)
    text += general_name(argument.index, 8) + '*' + std::to_string(argument.scale) + " + ";
  return text + std::to_string(has_symbol ? 0 : argument.number) + ']';
}

// Each position has registers of its own, so that no two fields can be mixed up unnoticed.
Arguments general(Register reg) { return {in(reg, 1), in(reg, 4), in(reg, 8)}; }
Arguments vectors(uint32_t number) {
  return {in(xmm(number), 16), in(xmm(number), 32), in(xmm(number), 64), in(xmm(number + 16), 16),
          in(xmm(number + 16), 32)};
}

// The displacement is one that AVX-512 scales by the size.
Arguments places() {
  Arguments all;
  for (uint32_t size = 1; size <= 64; size *= 2) all.push_back(memory(r9, 64, size));
  return all;
}

Arguments addresses(uint32_t size) {
  using enum object::RelocationKind;
  Arguments all = {memory(x86_relative, object::Symbol(0), 0, size),
                   memory(x86_thread_offset, object::Symbol(0), 0, size)};
  for (Register base : {rax, rsp, rbp, r12, Register(13), Register::none}) {
    for (int64_t displacement : {0, -128, 128}) {
      if (base != Register::none) all.push_back(memory(base, displacement, size));
      for (auto [index, scale] : {std::pair{rbp, 2}, {r12, 4}, {rcx, 8}, {r15, 1}}) {
        if (base == Register::none && scale == 1) continue;
        all.push_back(memory(base, index, scale, size));
        all.back().number = displacement;
      }
    }
  }
  return all;
}

bool needs_avx512(const Arguments& arguments) {
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    return argument.is_vector_register() && (argument.size == 64 || encoding_of(argument.reg) >= 16);
  });
}

class Forms {
public:
  explicit Forms(bool has_avx) : encoder(relocations, has_avx, true), has_avx_(has_avx) {}

  // Every mnemonic with one argument from each list.
  void combine(std::span<const Arguments> lists, const Arguments& chosen = {}) {
    if (lists.empty()) {
      for (size_t mnemonic = 0; mnemonic < std::size(names); ++mnemonic) offer(Mnemonic(mnemonic), chosen);
      return;
    }
    for (const Argument& argument : lists[0]) combine(lists.subspan(1), chosen + Arguments{argument});
  }
  void combine(std::initializer_list<Arguments> lists) { combine({lists.begin(), lists.size()}); }

  void offer(Mnemonic mnemonic, const Arguments& arguments) {
    encoder.restart();
    if ((needs_avx512(arguments) && !has_avx_) || !encoder.try_emit(mnemonic, arguments)) return;
    // The two encodings of an exchange of registers disassemble in opposite orders.
    bool swaps = mnemonic == Mnemonic::xchg && arguments[0].kind == arguments[1].kind;
    add(mnemonic, swaps ? Arguments{arguments[1], arguments[0]} : arguments, "");
    if (std::ranges::none_of(arguments, std::mem_fn(&Argument::is_vector_register))) return;
    for (bool zeroes : {false, true}) {
      encoder.restart();
      encoder.mask_by(3, zeroes);
      if (encoder.try_emit(mnemonic, arguments)) add(mnemonic, arguments, zeroes ? " {k3} {z}" : " {k3}");
    }
  }

  // For what the encoder has just been given. Assemblers leave out some arguments that asmjit wants.
  void expect(const std::string& text) {
    comparison.add_required(text, encoder.bytes());
    encoder.restart();
  }

  std::vector<object::Relocation> relocations;
  Encoder encoder;
  test::Comparison comparison{"--triple=x86_64 --x86-asm-syntax=intel", "0xcc"};

private:
  void add(Mnemonic mnemonic, const Arguments& arguments, const char* masking) {
    const Names& choices = names[size_t(mnemonic)];
    std::string_view name = needs_avx512(arguments) ? choices.with_avx512 : has_avx_ ? choices.with_avx : choices.plain;
    std::string text(name.substr(name.starts_with("bit_") ? 4 : 0));
    for (size_t position = 0; position < arguments.size(); ++position)
      text += position == 0 ? ' ' + spelled(arguments[0]) + masking : ", " + spelled(arguments[position]);
    comparison.add(std::string(choices.plain), text, encoder.bytes());
  }

  bool has_avx_;
};

void add_combinations(Forms& forms) {
  Arguments numbers = {number(3), number(-128), number(70000)};
  Arguments count = {number(3)};
  forms.combine({});
  forms.combine({general(rsi) + general(r11) + places()});
  forms.combine({general(rsi) + vectors(1) + places() + Arguments{mask(1)},
                 general(r10) + vectors(10) + places() + numbers + Arguments{mask(2), in(rcx, 1)}});
  forms.combine({general(r11), general(rdi) + places(), general(r8) + places() + numbers});
  forms.combine({vectors(1) + places() + Arguments{mask(1)}, vectors(10) + places(), count});
  forms.combine({vectors(1) + Arguments{mask(1)}, vectors(10), vectors(7) + general(r8) + places()});
  forms.combine({{mask(1)}, {mask(2)}, {mask(4)}});
  for (size_t width = 0; width < vectors(0).size(); ++width)
    forms.combine({{vectors(1)[width], mask(1)},
                   {vectors(10)[width]},
                   Arguments{vectors(7)[width]} + places(),
                   {number(3), vectors(12)[width]}});

  for (const Argument& address : addresses(8)) {
    forms.offer(Mnemonic::lea, {in(r11), address});
    forms.offer(Mnemonic::cmp, {address, number(70000)});
  }
  for (uint32_t size : {16, 32, 64})
    for (const Argument& address : addresses(size)) forms.offer(Mnemonic::movups, {in(xmm(9), size), address});
  forms.offer(Mnemonic::mov, {in(r11), number(0x123456789ABC)});
}

void add_implicit_forms(Forms& forms) {
  using enum Mnemonic;
  Encoder& encoder = forms.encoder;
  encoder.restart();
  for (uint32_t size : {4, 8}) {
    Argument low = in(rax, size), high = in(rdx, size), place = memory(r9, 0, size), other = in(r10, size);
    encoder.emit(size == 4 ? cdq : cqo, high, low);
    forms.expect(size == 4 ? "cdq" : "cqo");
    for (const Argument& source : {other, place}) {
      for (Mnemonic mnemonic : {imul, idiv}) {
        encoder.emit(mnemonic, high, low, source);
        forms.expect(std::string(names[size_t(mnemonic)].plain) + ' ' + spelled(source));
      }
      for (size_t flags = 0; flags < std::size(conditions); ++flags) {
        encoder.move_if(Flags(flags), in(rsi, size), source);
        forms.expect(std::string("cmov") + conditions[flags] + ' ' + spelled(in(rsi, size)) + ", " + spelled(source));
      }
    }
    encoder.lock();
    encoder.emit(xadd, place, other);
    forms.expect("lock xadd " + spelled(place) + ", " + spelled(other));
    encoder.lock();
    encoder.emit(cmpxchg, place, other, low);
    forms.expect("lock cmpxchg " + spelled(place) + ", " + spelled(other));
  }
  encoder.repeat();
  encoder.emit(stos, memory(rdi, 0), in(rax));
  forms.expect("rep stosq");
  for (size_t flags = 0; flags < std::size(conditions); ++flags) {
    encoder.set_if(Flags(flags), rsi);
    forms.expect(std::string("set") + conditions[flags] + " sil");
  }
}

void add_gathers(Forms& forms) {
  using enum Mnemonic;
  for (auto [mnemonic, lane, index_lane] :
       {std::tuple{vpgatherdd, 4, 4}, {vpgatherdq, 8, 4}, {vpgatherqd, 4, 8}, {vpgatherqq, 8, 8}}) {
    for (uint32_t lanes = 4; lanes * std::max(lane, index_lane) <= 64; lanes *= 2) {
      for (uint32_t number : {2, 18}) {
        Argument result = in(xmm(number + 7), lanes * lane), index = in(xmm(number), lanes * index_lane);
        Argument place = memory(r9, index.reg, 4, index.size);
        place.number = 64;
        forms.encoder.mask_by(1, false);
        forms.encoder.emit(mnemonic, result, place);
        forms.expect(std::string(names[size_t(mnemonic)].plain) + ' ' + spelled(result) + " {k1}, [r9 + 4*" +
                     spelled(index) + " + 64]");
      }
    }
  }
}

TEST_CASE("x86-64 instructions are encoded as llvm-mc encodes them") {
  bool has_avx = GENERATE(false, true);
  Forms forms(has_avx);
  constexpr std::string_view only_implicit[] = {"cdq", "cqo", "mul", "idiv", "cmpxchg", "stos"};
  for (const Names& choices : names)
    if (has_avx && !choices.plain.starts_with("vpgather") &&
        std::find(std::begin(only_implicit), std::end(only_implicit), choices.plain) == std::end(only_implicit))
      forms.comparison.require_group(std::string(choices.plain));
  add_combinations(forms);
  add_implicit_forms(forms);
  if (has_avx) add_gathers(forms);
  forms.comparison.check();
}

// llvm-mc leaves a jump's distance to the linker, so here its disassembler reads c0n's bytes.
TEST_CASE("x86-64 jumps and calls read back as they were meant") {
  std::vector<object::Relocation> relocations;
  Encoder encoder(relocations, false, true);
  Jumps jumps(encoder);
  test::Comparison comparison("--triple=x86_64 --output-asm-variant=1", "0xcc");
  for (uint32_t distance : {8, 200}) {
    for (size_t flags = 0; flags <= std::size(conditions); ++flags) {
      bool always = flags == std::size(conditions);
      encoder.restart();
      jumps.restart(1);
      always ? jumps.jump(Label(0)) : jumps.jump_if(Flags(flags), Label(0));
      for (uint32_t skipped = 0; skipped < distance; skipped += 8) encoder.skip(8);
      jumps.bind(Label(0));
      object::FunctionCode code;
      jumps.finish(code);
      CHECK(comparison.reading(std::span(code.bytes).first(code.bytes.size() - distance)) ==
            std::string("\tj") + (always ? "mp" : conditions[flags]) + '\t' + std::to_string(distance));
    }
  }
  encoder.restart();
  encoder.call(object::Symbol(0));
  CHECK(comparison.reading(encoder.bytes()) == "\tcall\t0");
}

}  // namespace
}  // namespace c0n::x86
