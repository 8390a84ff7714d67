// One lowered function as LLVM text. Value N is %vN, parameter N is %pN, and a temporary is %tN. A check
// splits its block, also where lowering left it to a fault, since LLVM takes a fault for undefined behaviour.

#include <cstdio>

#include "ir/fold.h"
#include "ir/text/llvm_module.h"
#include "runtime/abi.h"

namespace c0n::ir::llvm {
namespace {

using std::to_string;

struct Spelling {
  Op op;
  std::string_view on_integers;
  std::string_view on_doubles = "";
};

// clang-format off
constexpr Spelling operators[] = {
    {Op::add, "add", "fadd"}, {Op::sub, "sub", "fsub"}, {Op::mul, "mul", "fmul"}, {Op::div, "sdiv", "fdiv"},
    {Op::rem, "srem"}, {Op::bit_and, "and"}, {Op::bit_or, "or"}, {Op::bit_xor, "xor"}, {Op::negate, "", "fneg"},
    {Op::shift_left, "shl"}, {Op::shift_right, "ashr"}, {Op::shift_right_unsigned, "lshr"},
};
constexpr Spelling conversions[] = {
    {Op::sign_extend, "sext"}, {Op::zero_extend, "zext"}, {Op::truncate, "trunc"}, {Op::to_double, "", "sitofp"},
};
constexpr Spelling intrinsics[] = {
    {Op::min, "smin"}, {Op::max, "smax"}, {Op::count_ones, "ctpop"}, {Op::to_integer, "fptosi.sat"},
    {Op::absolute, "", "fabs"}, {Op::square_root, "", "sqrt"}, {Op::floor, "", "floor"}, {Op::ceil, "", "ceil"},
};
// clang-format on
constexpr std::string_view integer_conditions[] = {"eq", "ne", "slt", "sge", "sgt", "sle", "ult", "uge", "ugt", "ule"};
constexpr std::string_view double_conditions[] = {"oeq", "une", "olt", "oge", "ogt", "ole"};

std::string_view spelling_in(std::span<const Spelling> table, const Instruction& instruction) {
  for (const Spelling& row : table)
    if (row.op == instruction.op) return instruction.type == Type::f64 ? row.on_doubles : row.on_integers;
  return "";
}

std::string label(Block block) { return 'b' + to_string(index_of(block)); }
std::string variable(Value value) { return "%v" + to_string(index_of(value)); }

// A phi goes through memory, as clang's variables do. LLVM's first passes are tuned to that: given phis, they make
// selects too early, and some programs run half as long again.
std::string slot(Value phi) { return "%s" + to_string(index_of(phi)); }

void append_item(std::string& list, std::string_view item) { list.append(list.empty() ? "" : ", ").append(item); }

class FunctionPrinter {
public:
  FunctionPrinter(Globals& globals, FunctionId id) : globals_(globals), id_(id), function_(globals.module()[id]) {}

  std::string run() {
    print_signature();
    print_prologue();
    for (Block block : function_.layout) {
      if (is_passed_over(block)) continue;
      out_ += label(block) + ":\n";
      for (Value value : function_.instructions(block)) print(value);
    }
    return out_ + "}\n";
  }

private:
  void line(std::string_view pattern, Words words = {}) { out_ += "  " + splice(pattern, words) + '\n'; }
  void define(std::string_view pattern, Words words) { line("{} = {}", {variable(current_), splice(pattern, words)}); }

  std::string temporary(std::string_view pattern, Words words = {}) {
    std::string name = "%t" + to_string(temporaries_++);
    line("{} = {}", {name, splice(pattern, words)});
    return name;
  }

  std::string_view type_of(Value value) const { return type_name(function_[value].type); }
  std::string alignment_of(Value value) const { return to_string(size_of(function_[value].type)); }
  std::string typed(Value value) { return splice("{} {}", {type_of(value), operand(value)}); }

  std::string operand(Value value) {
    const Instruction& instruction = function_[value];
    switch (instruction.op) {
      case Op::constant: return constant(instruction);
      case Op::string: return globals_.string(instruction.text());
      case Op::function_value: return globals_.record(instruction.callee());
      case Op::code_address: return globals_.function(instruction.callee());
      case Op::zeros: return splice("@{}", {abi::symbol::zeros});
      case Op::thread_state: return "%thread";
      case Op::own_record: return "%record";
      default: return variable(value);
    }
  }

  static std::string constant(const Instruction& instruction) {
    if (instruction.type == Type::ptr) return "null";
    if (instruction.type != Type::f64) return to_string(instruction.bits());
    char bits[24];
    std::snprintf(bits, sizeof bits, "0x%016llX", static_cast<unsigned long long>(instruction.bits()));
    return bits;
  }

  // C's callers keep something else in the thread's register.
  bool borrows_register() const { return function_.linkage == Linkage::entry && globals_.keeps_thread_in_register(); }

  void print_signature() {
    std::string parameters;
    for (uint32_t number = 0; Type type : function_.parameters)
      append_item(parameters, splice("{} %p{}", {type_name(type), to_string(number++)}));
    if (globals_.takes_record(id_)) append_item(parameters, "ptr %record");
    out_ += splice(
        "\ndefine {}{}{} {}({}){} #0 {\n",
        {id_ == globals_.module().main ? "" : "internal ", function_.result == Type::i8 ? "signext " : "",
         type_name(function_.result), globals_.function(id_), parameters, function_.no_return ? " noreturn" : ""});
  }

  void print_prologue() {
    if (borrows_register()) {
      std::string symbol = splice("@\"{}\"", {abi::symbol::current_thread});
      globals_.declare(symbol, splice("declare ptr {}() nounwind", {symbol}));
      line("%borrowed = call ptr @c0n.thread()");
      set_register(temporary("call ptr {}()", {symbol}));
    }
    bool uses_thread = false;
    for (const Instruction& instruction : function_.instruction_table())
      uses_thread |= instruction.op == Op::thread_state;
    if (uses_thread) line("%thread = call ptr @c0n.thread()");

    for (Block block : function_.layout) {
      for (Value value : function_.instructions(block)) {
        const Instruction& instruction = function_[value];
        if (instruction.op == Op::phi) line("{} = alloca {}", {slot(value), type_of(value)});
        if (instruction.op == Op::stack_object)
          line("{} = alloca [{} x i8], align 8", {variable(value), to_string(instruction.scale)});
      }
    }
    line("br label %{}", {label(Block::entry)});
  }

  void set_register(std::string_view value) {
    line(R"(call void asm sideeffect "mov x28, $0", "r,~{memory}"(ptr {}))", {value});
  }

  void print(Value value) {
    current_ = value;
    const Instruction& instruction = function_[value];
    Op op = instruction.op;
    if (has(op, OpInfo::opener)) return print_opener(instruction);
    if (has(op, OpInfo::terminator)) return print_terminator(instruction);
    if (has(op, OpInfo::calls)) return print_call(instruction);
    if (info(op).fields & OpInfo::place) return print_access(instruction);
    has(op, OpInfo::pure | OpInfo::guarded) ? print_arithmetic(instruction) : print_effect(instruction);
  }

  void print_opener(const Instruction& instruction) {
    if (instruction.op == Op::parameter) {
      Type passed = function_.parameters[instruction.subject];
      return receive(passed, "%p" + to_string(instruction.subject));
    }
    if (instruction.op == Op::phi) define("load {}, ptr {}", {type_of(current_), slot(current_)});
  }

  // These two go between the i32 of a char or a bool and the byte that C or memory holds.
  void receive(Type passed, std::string_view name) {
    define("{} {} {} to {}", {passed == Type::i8 ? "sext" : "bitcast", type_name(passed), name, type_of(current_)});
  }
  std::string send(Type passed, Value value, std::string_view attribute = "") {
    if (passed != Type::i8) return typed(value);
    return splice("i8 {}{}", {attribute, temporary("trunc {} to i8", {typed(value)})});
  }

  bool is_truth_value(Value value) const {
    return function_[value].op == Op::phi && std::ranges::all_of(function_.operands(value), [&](Value operand) {
             return is_boolean(function_, operand);
           });
  }

  std::string test(const Instruction& instruction) {
    auto [a, b, unused] = instruction.inputs;
    // As clang tests a bool. LLVM would turn a comparison round, and the shapes that its passes look for with it.
    if (instruction.condition == Condition::ne && function_.is_constant(b, 0) && is_truth_value(a))
      return temporary("trunc {} to i1", {typed(a)});
    bool on_doubles = function_[a].type == Type::f64;
    std::string_view condition = (on_doubles ? double_conditions : integer_conditions)[int(instruction.condition)];
    return temporary("{} {} {}, {}", {on_doubles ? "fcmp" : "icmp", condition, typed(a), operand(b)});
  }

  void fail_unless(std::string_view holds, abi::Failure failure, StringId text = StringId::empty) {
    std::string number = to_string(index_of(current_));
    line("br i1 {}, label %passed{}, label %failed{}", {holds, number, number});
    out_ += "failed" + number + ":\n";
    line("call void @{}(i32 {}, ptr {})", {abi::symbol::fail_check, to_string(int(failure)), globals_.string(text)});
    line("unreachable");
    out_ += "passed" + number + ":\n";
  }

  bool only_jumps(Block block) const { return function_[function_[block].first].op == Op::jump; }

  // clang has no block for the empty arm of an `if`, and LLVM turns only that shape into arithmetic early on.
  bool is_passed_over(Block arm) const {
    if (!only_jumps(arm) || function_[arm].predecessors.size() != 1) return false;
    const auto& arms = function_[function_[arm].predecessors[0]].successors;
    if (arms.size() != 2) return false;
    Block other = arms[arms[0] == arm];
    return !only_jumps(other) || function_[other].successors[0] != function_[arm].successors[0];
  }

  // Fills the slots of the phis at the end of an edge, and gives its label.
  std::string prepare_edge(Block from, Block to) {
    if (is_passed_over(to)) return prepare_edge(to, function_[to].successors[0]);
    for (Value phi : function_.phis(to)) line("store {}, ptr {}", {typed(function_.incoming(phi, from)), slot(phi)});
    return label(to);
  }

  void print_terminator(const Instruction& instruction) {
    std::vector<std::string> labels;
    for (Block successor : function_[instruction.block].successors)
      labels.push_back(prepare_edge(instruction.block, successor));
    if (instruction.op == Op::jump) return line("br label %{}", {labels[0]});
    if (instruction.op == Op::branch)
      return line("br i1 {}, label %{}, label %{}", {test(instruction), labels[0], labels[1]});
    if (instruction.op != Op::ret) return line("unreachable");
    if (borrows_register()) set_register("%borrowed");
    auto results = function_.operands(current_);
    line("ret {}", {results.empty() ? "void" : send(function_.result, results[0])});
  }

  std::string code_of(Value function) {
    if (!globals_.has_records()) return operand(function);
    return temporary("load ptr, {}, align 8{}", {typed(function), globals_.alias_tag(MemoryClass::immutable)});
  }

  void print_call(const Instruction& call) {
    const Function* callee = call.op == Op::call_value ? nullptr : &globals_.module()[call.callee()];
    std::span<const Value> operands = function_.operands(current_);
    bool has_record = call.op != Op::call;
    std::string arguments;
    std::string declared;
    for (uint32_t number = 0; Value argument : operands.subspan(has_record)) {
      bool is_declared = callee && number < callee->parameters.size();
      Type passed = is_declared ? callee->parameters[number++] : function_[argument].type;
      append_item(arguments, send(passed, argument, "signext "));
      if (is_declared) append_item(declared, type_name(passed));
    }
    if (callee ? globals_.takes_record(call.callee()) : globals_.has_records())
      append_item(arguments, has_record ? typed(operands[0]) : "ptr null");
    append_item(declared, "...");

    std::string target = callee ? globals_.function(call.callee()) : code_of(operands[0]);
    Type result = callee ? callee->result : call.type;
    std::string text =
        splice("call {} {}{}({})",
               {type_name(result), callee && callee->variadic ? '(' + declared + ") " : "", target, arguments});
    if (call.type == Type::none) return line("{}", {text});
    receive(result, temporary("{}", {text}));
    if (callee && callee->name == abi::symbol::alloc_array) assume_length(operands[0]);
  }

  static constexpr std::string_view length_facts = ", !range !1, !invariant.load !2";

  void assume_length(Value count) {
    std::string place =
        temporary("getelementptr inbounds i8, {}, i64 {}", {typed(current_), to_string(abi::length_offset)});
    std::string length =
        temporary("load i32, ptr {}, align 4{}{}", {place, globals_.alias_tag(MemoryClass::immutable), length_facts});
    std::string same = temporary("icmp eq i32 {}, {}", {length, operand(count)});
    line("{}", {intrinsic("assume", "void", "i1", "i1 " + same)});
  }

  std::string address(const Instruction& access) {
    std::string place = operand(access.inputs[0]);
    Value index = access.inputs[1];
    if (access.scale != 0) {
      std::string wide =
          function_[index].type == Type::i32 ? temporary("zext {} to i64", {typed(index)}) : operand(index);
      place = temporary("getelementptr inbounds [{} x i8], ptr {}, i64 {}", {to_string(access.scale), place, wide});
    }
    if (access.offset == 0) return place;
    return temporary("getelementptr inbounds i8, ptr {}, i64 {}", {place, to_string(access.offset)});
  }

  void print_access(const Instruction& access) {
    if (access.failure != abi::Failure::none)
      fail_unless(temporary("icmp ne {}, null", {typed(access.inputs[0])}), access.failure);
    std::string place = address(access);
    if (access.op == Op::address) return receive(Type::ptr, place);

    bool is_load = access.op == Op::load;
    Type held = access.has_flag(Instruction::byte) ? Type::i8 : function_[is_load ? current_ : access.inputs[2]].type;
    bool is_volatile = access.memory_class() == MemoryClass::runtime;
    std::string ending = splice("ptr {}, align {}", {place, to_string(size_of(held))});
    if (!is_volatile) ending += globals_.alias_tag(access.memory_class());
    if (access.offset == abi::length_offset && access.memory_class() == MemoryClass::immutable) ending += length_facts;
    std::string_view manner = is_volatile ? "volatile " : "";
    if (is_load) return receive(held, temporary("load {}{}, {}", {manner, type_name(held), ending}));
    line("store {}{}, {}", {manner, send(held, access.inputs[2]), ending});
  }

  void print_effect(const Instruction& instruction) {
    auto [a, b, c] = instruction.inputs;
    uint32_t size = instruction.scale;
    switch (instruction.op) {
      case Op::check: return fail_unless(test(instruction), instruction.failure, instruction.text());
      case Op::allocate: {
        uint32_t run = abi::run_index(size, instruction.has_flag(Instruction::pointers));
        return define("call ptr @c0n.allocate(i64 {}, i32 {})", {to_string(abi::inline_size(size)), to_string(run)});
      }
      case Op::stack_object:
        return line("store [{} x i8] zeroinitializer, {}, align 8", {to_string(size), typed(current_)});
      case Op::keep_alive: return line(R"(call void asm sideeffect "", "r"({}))", {typed(a)});
      case Op::atomic_load:
        return define("load atomic {}, {} seq_cst, align {}", {type_of(current_), typed(a), alignment_of(current_)});
      case Op::atomic_store:
        return line("store atomic {}, {} seq_cst, align {}", {typed(b), typed(a), alignment_of(b)});
      case Op::atomic_add: return define("atomicrmw add {}, {} seq_cst", {typed(a), typed(b)});
      case Op::atomic_cas: {
        std::string pair = temporary("cmpxchg {}, {}, {} seq_cst seq_cst", {typed(a), typed(b), typed(c)});
        return define("zext i1 {} to i32", {temporary("extractvalue { {}, i1 } {}, 1", {type_of(b), pair})});
      }
      default: return;  // `publish` matters only to a program with a race, and would hinder LLVM in all
    }
  }

  std::string intrinsic(std::string_view name, std::string_view result, std::string_view parameters,
                        std::string_view arguments) {
    std::string symbol = splice("@llvm.{}", {name});
    globals_.declare(symbol, splice("declare {} {}({})", {result, symbol, parameters}));
    return splice("call {} {}({})", {result, symbol, arguments});
  }

  void define_by_intrinsic(std::string_view stem, std::span<const Value> operands) {
    Type type = function_[current_].type;
    std::string name = splice("{}.{}", {stem, type == Type::f64 ? "f64" : type_name(type)});
    if (function_[current_].op == Op::to_integer) name += ".f64";
    std::string parameters;
    std::string arguments;
    for (Value value : operands) {
      bool is_count = function_[current_].op == Op::rotate_left && function_.is_constant(value);
      append_item(parameters, is_count ? type_name(type) : type_of(value));
      append_item(arguments, splice("{} {}", {is_count ? type_name(type) : type_of(value), operand(value)}));
    }
    define("{}", {intrinsic(name, type_name(type), parameters, arguments)});
  }

  std::string shift_count(const Instruction& shift) {
    std::string count = temporary("and {}, {}", {typed(shift.inputs[1]), to_string(bits_of(shift.type) - 1)});
    return shift.type == Type::i64 ? temporary("zext i32 {} to i64", {count}) : count;
  }

  void print_arithmetic(const Instruction& instruction) {
    auto [a, b, c] = instruction.inputs;
    Op op = instruction.op;
    if (std::string_view word = spelling_in(operators, instruction); !word.empty()) {
      if (op == Op::negate) return define("{} {}", {word, typed(a)});
      return define("{} {}, {}", {word, typed(a), is_shift(op) ? shift_count(instruction) : operand(b)});
    }
    if (std::string_view word = spelling_in(conversions, instruction); !word.empty())
      return define("{} {} to {}", {word, typed(a), type_of(current_)});
    if (std::string_view word = spelling_in(intrinsics, instruction); !word.empty())
      return define_by_intrinsic(word, function_.operands(current_));

    switch (op) {
      case Op::rotate_left: return define_by_intrinsic("fshl", std::array{a, a, b});
      case Op::sign_extend_byte: return define("sext {} to i32", {send(Type::i8, a)});
      case Op::compare: return define("zext i1 {} to i32", {test(instruction)});
      case Op::select:
        return define("select i1 {}, {}, {}", {temporary("icmp ne {}, 0", {typed(a)}), typed(b), typed(c)});
      default: assert(op == Op::bitcast && "only the optional passes make the other ops"); return print_bitcast(a);
    }
  }

  void print_bitcast(Value from) {
    Type source = function_[from].type;
    Type result = function_[current_].type;
    std::string bits = temporary("{} {} to i64", {source == Type::ptr ? "ptrtoint" : "bitcast", typed(from)});
    define("{} i64 {} to {}", {result == Type::ptr ? "inttoptr" : "bitcast", bits, type_name(result)});
  }

  Globals& globals_;
  FunctionId id_;
  const Function& function_;

  Value current_ = Value::none;
  uint32_t temporaries_ = 0;
  std::string out_;
};

}  // namespace

std::string print_function(Globals& globals, FunctionId id) { return FunctionPrinter(globals, id).run(); }

}  // namespace c0n::ir::llvm
