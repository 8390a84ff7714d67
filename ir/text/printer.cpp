#include "ir/text/printer.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <unordered_set>

#include "ir/analysis/control_flow.h"
#include "ir/text/words.h"

namespace c0n::ir {
namespace {

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (unsigned char c : text) {
    char escape[4] = {char(c)};
    if (c < ' ' || c > '~' || c == '"' || c == '\\') std::snprintf(escape, sizeof escape, "\\%02X", c);
    result += escape;
  }
  return result + '"';
}

std::string type_name(Type type) {
  std::string name(words::lane_types[uint8_t(lane_type(type))]);
  return is_vector(type) ? name + 'x' + std::to_string(lane_count(type)) : name;
}

std::string double_text(double number) {
  char digits[32];
  std::string text(digits, std::to_chars(digits, std::end(digits), number).ptr);
  return std::isfinite(number) && text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

class Printer {
public:
  explicit Printer(const Module& module) : module_(module) {
    std::unordered_set<std::string_view> taken;
    for (FunctionId id : module.functions()) {
      std::string name = module[id].name;
      if (!taken.insert(module[id].name).second) name += '.' + std::to_string(index_of(id));
      bool plain = !name.empty();
      for (unsigned char c : name) plain &= std::isalnum(c) || c == '_' || c == '.';
      function_names_.add('@' + (plain ? name : quoted(name)));
    }
  }

  std::string take() { return std::move(out_); }

  void print_function(FunctionId id) {
    function_ = &module_[id];
    if (!out_.empty() && function_->has_body()) out_ += '\n';
    std::span<const Block> order = function_->layout;
    if (order.empty() && function_->has_body()) {
      flow_.update(*function_);
      order = flow_.nested_order();
    }
    assign_numbers(order);
    print_declaration(id);
    for (Block block : order) {
      out_ += label(block) + ((*function_)[block].cold ? ": cold\n" : ":\n");
      for (Value value : function_->instructions(block))
        if ((*function_)[value].op != Op::parameter) print_instruction(value);
    }
    if (function_->has_body()) out_ += "}\n";
  }

private:
  static constexpr uint32_t unnumbered = UINT32_MAX;

  void assign_numbers(std::span<const Block> order) {
    value_numbers_.assign(function_->value_count(), unnumbered);
    block_numbers_.assign(function_->block_count(), unnumbered);
    uint32_t values = function_->parameters.size();
    for (uint32_t blocks = 0; Block block : order) {
      block_numbers_[block] = blocks++;
      for (Value value : function_->instructions(block)) {
        const Instruction& instruction = (*function_)[value];
        if (instruction.type == Type::none) continue;
        value_numbers_[value] = instruction.op == Op::parameter ? instruction.subject : values++;
      }
    }
  }

  std::string label(Block block) const { return 'b' + std::to_string(block_numbers_[block]); }

  std::string operand(Value value) const {
    if (value == Value::none) return "?";
    const Instruction& instruction = (*function_)[value];
    switch (instruction.op) {
      case Op::constant:
        if (instruction.type == Type::ptr) return "null";
        if (instruction.type == Type::f64) return double_text(std::bit_cast<double>(instruction.bits()));
        return std::to_string(instruction.bits()) + (instruction.type == Type::i64 ? "L" : "");
      case Op::string: return quoted(module_.strings[instruction.text()]);
      case Op::function_value: return function_names_[instruction.callee()];
      case Op::code_address: return '&' + function_names_[instruction.callee()];
      case Op::zeros:
      case Op::thread_state: return info(instruction.op).name;
      default: return value_numbers_[value] == unnumbered ? "?" : '%' + std::to_string(value_numbers_[value]);
    }
  }

  void print_declaration(FunctionId id) {
    const Function& function = *function_;
    out_ += (function.has_body() ? "func " : "extern ") + function_names_[id] + '(';
    for (uint32_t number = 0; number < function.parameters.size(); ++number) {
      if (number > 0) out_ += ", ";
      if (function.has_body()) out_ += '%' + std::to_string(number) + ": ";
      out_ += type_name(function.parameters[number]);
    }
    out_ += ')';
    if (function.result != Type::none) out_ += " -> " + type_name(function.result);
    word("entry", function.linkage == Linkage::entry);
    word("variadic", function.variadic);
    word("noreturn", function.no_return);
    setting("signature", function.signature);
    if (!function.has_body()) {
      word("reads", function.effects.reads != 0);
      word("writes", function.effects.writes != 0);
      word("prints", function.effects.prints);
      word("system", function.effects.uses_system);
    }
    out_ += function.has_body() ? " {\n" : "\n";
  }

  void print_instruction(Value value) {
    const Instruction& instruction = (*function_)[value];
    const BlockData& block = (*function_)[instruction.block];
    uint16_t fields = info(instruction.op).fields;
    out_ += "  ";
    if (instruction.type != Type::none) out_ += operand(value) + ": " + type_name(instruction.type) + " = ";
    out_ += info(instruction.op).name;
    if (fields & OpInfo::condition) word(words::conditions[uint8_t(instruction.condition)]);
    if (fields & OpInfo::callee) word(function_names_[instruction.callee()]);
    if (fields & OpInfo::lane_op) word(info(instruction.lane_op()).name);

    const char* separator = " ";
    for (uint32_t number = 0; Value input : function_->operands(value)) {
      Block from = instruction.op == Op::phi ? block.predecessors[number++] : Block::none;
      if (from != Block::none && block_numbers_[from] == unnumbered) continue;
      out_ += separator + (from == Block::none ? "" : label(from) + ": ") + operand(input);
      separator = ", ";
    }
    print_settings(instruction, fields);
    if (value == block.last)
      for (Block successor : block.successors)
        out_ += (successor == block.successors[0] ? " -> " : ", ") + label(successor);
    out_ += '\n';
  }

  void print_settings(const Instruction& instruction, uint16_t fields) {
    if (instruction.op == Op::table_jump) {
      for (uint32_t target : function_->jump_tables[instruction.subject]) out_ += " case=" + std::to_string(target);
    } else if (instruction.op == Op::permute) {
      for (uint32_t lane = 0; lane < lane_count(instruction.type); ++lane)
        out_ += " lane=" + std::to_string(instruction.source_of_lane(lane));
    } else if (fields & OpInfo::number) {
      setting("number", instruction.subject);
    }
    if (fields & OpInfo::size) setting("size", instruction.scale);
    if (fields & OpInfo::place) setting("scale", instruction.scale);
    if (fields & OpInfo::place) setting("offset", instruction.offset);
    if (fields & OpInfo::memory_class) setting("class", instruction.subject);
    for (uint32_t bit = 0; std::string_view flag : words::flags) word(flag, (instruction.flags >> bit++ & 1) != 0);
    if (instruction.failure != abi::Failure::none)
      out_.append(" fails=").append(words::failures[uint8_t(instruction.failure)]);
    if ((fields & OpInfo::text) && instruction.text() != StringId::empty)
      out_ += " text=" + quoted(module_.strings[instruction.text()]);
  }

  void word(std::string_view text, bool applies = true) {
    if (applies) out_.append(" ").append(text);
  }
  void setting(const char* name, int64_t number) { word(name + ('=' + std::to_string(number)), number != 0); }

  const Module& module_;
  const Function* function_ = nullptr;
  ControlFlow flow_;
  Table<FunctionId, std::string> function_names_;
  Table<Value, uint32_t> value_numbers_;
  Table<Block, uint32_t> block_numbers_;
  std::string out_;
};

}  // namespace

std::string print(const Module& module, FunctionId function) {
  Printer printer(module);
  printer.print_function(function);
  return printer.take();
}

std::string print(const Module& module) {
  Printer printer(module);
  for (FunctionId id : module.functions())
    if (module[id].linkage == Linkage::external) printer.print_function(id);
  for (FunctionId id : module.functions())
    if (module[id].has_body()) printer.print_function(id);
  return printer.take();
}

}  // namespace c0n::ir
