// Parallel moves exhaustively, and the allocator on random functions for a small imaginary processor.
#include "regalloc/allocator.h"

#include <algorithm>
#include <array>
#include <catch2/catch.hpp>
#include <numeric>
#include <random>

using namespace c0n;
using namespace c0n::regalloc;

namespace {

constexpr RegisterSet generals = RegisterSet::between(general_register(0), general_register(6));
constexpr RegisterFile tiny = {
    .allocatable = generals | RegisterSet::between(vector_register(0), vector_register(4)),
    .callee_saved = general_register(5) | general_register(6) | vector_register(4),
};

// Nested branches, loops and early exits over a set of variables, put into SSA form as they are made.
class RandomFunction {
public:
  RandomFunction(uint32_t seed, uint32_t variable_count, int size) : random_(seed), budget_(size) {
    function_.clear();
    open_block({}, 1);
    Virtual parameter = make_value(Bank::general);
    add({{parameter, Operand::defines | Operand::fixed, general_register(1)}});
    for (uint32_t index = 0; index < variable_count; ++index) {
      variables_.push_back(index == 0 ? parameter : make_value(bank_of_variable(index)));
      if (index > 0) add({{variables_.back(), Operand::defines}});
    }
    while (budget_ > 0) statements(0);
    for (Virtual value : variables_) add({{value, Operand::foldable}});
    add({});
    link_blocks();
  }

  Function& get() { return function_; }

private:
  static Bank bank_of_variable(uint32_t index) { return index % 4 == 3 ? Bank::vector : Bank::general; }
  uint32_t below(size_t bound) { return uint32_t(random_() % bound); }
  uint8_t maybe(uint8_t flag) { return below(3) == 0 ? flag : 0; }
  Block current() const { return Block(function_.blocks.size() - 1); }
  Virtual make_value(Bank bank) { return function_.values.add({.bank = bank}); }
  Virtual any_variable() { return variables_[below(variables_.size())]; }
  Virtual& general_variable() { return variables_[below(variables_.size()) & ~3U]; }

  Instruction& add(const std::vector<Operand>& operands) {
    Instruction instruction{.first_operand = uint32_t(function_.operand_pool.size()),
                            .operand_count = uint16_t(operands.size())};
    for (const Operand& operand : operands) {
      function_.operand_pool.push_back(operand);
      if (operand.has(Operand::fixed)) instruction.flags |= Instruction::has_fixed;
    }
    ++function_.blocks[current()].instructions.end;
    return function_.instructions.emplace_back(instruction);
  }

  Block open_block(std::vector<Block> predecessors, float frequency) {
    uint32_t start = uint32_t(function_.instructions.size());
    predecessors_.push_back(std::move(predecessors));
    return function_.blocks.add({.instructions = {start, start}, .frequency = frequency, .cold = frequency < 0.01F});
  }

  // Gives a phi to each variable that is asked for. Inputs start out as the variable's present value.
  void open_phis(const std::vector<uint32_t>& indices) {
    Slice& phis = function_.blocks[current()].phis;
    phis.begin = uint32_t(function_.phi_pool.size());
    for (uint32_t index : indices) {
      function_.phi_pool.push_back({make_value(bank_of_variable(index)), uint32_t(function_.phi_inputs.size())});
      function_.phi_inputs.insert(function_.phi_inputs.end(), 2, variables_[index]);
      variables_[index] = function_.phi_pool.back().result;
    }
    phis.end = uint32_t(function_.phi_pool.size());
  }
  void set_second_inputs(Block block, const std::vector<uint32_t>& indices, const std::vector<Virtual>& values) {
    for (size_t position = 0; position < indices.size(); ++position)
      function_.phi_inputs[function_.phis(block)[position].first_input + 1] = values[indices[position]];
  }

  void statements(int depth) {
    for (uint32_t count = 1 + below(4); count > 0 && budget_-- > 0; --count) {
      uint32_t kind = below(depth < 4 ? 12 : 8);
      if (kind < 4) compute();
      if (kind == 4) call();
      if (kind == 5) divide();
      if (kind == 6) copy_variable();
      if (kind == 7) assign_constant();
      if (kind == 8 || kind == 9) choice(depth + 1);
      if (kind == 10) loop(depth + 1);
      if (kind == 11) early_exit();
    }
  }

  void compute() {
    uint32_t index = below(variables_.size());
    Virtual result = make_value(bank_of_variable(index));
    add({{result, uint8_t(Operand::defines | maybe(Operand::lasting))},
         {variables_[index], uint8_t(maybe(Operand::tied) | maybe(Operand::foldable))},
         {any_variable(), uint8_t(maybe(Operand::lasting) | maybe(Operand::foldable))},
         {any_variable()}});
    variables_[index] = result;
  }

  void call() {
    Virtual result = make_value(Bank::general);
    std::vector<Operand> operands = {{result, Operand::defines | Operand::fixed, general_register(0)}};
    for (uint32_t argument = below(4); argument > 0; --argument)
      operands.push_back({general_variable(), Operand::fixed, general_register(argument)});
    Instruction& made = add(operands);
    made.flags |= Instruction::calls;
    made.clobbers = tiny.caller_saved() & RegisterSet::from_bits(below(2) ? UINT64_MAX : random_());
    general_variable() = result;
  }

  void divide() {
    Virtual result = make_value(Bank::general);
    add({{result, Operand::defines | Operand::fixed, general_register(2)},
         {general_variable(), Operand::fixed, general_register(0)},
         {general_variable(), uint8_t(Operand::lasting | maybe(Operand::foldable))}})
        .clobbers = general_register(0) | general_register(2);
    general_variable() = result;
  }

  void copy_variable() {
    Virtual& first = general_variable();
    Virtual& second = general_variable();
    first = below(2) ? std::exchange(second, first) : second;
  }

  void assign_constant() {
    general_variable() = function_.values.add({.constant = ConstantKind::number, .is_cheap = below(2) == 0});
  }

  float branch() {
    add({{any_variable(), Operand::foldable}, {any_variable(), Operand::foldable}});
    return function_.blocks[current()].frequency;
  }

  void choice(int depth) {
    float frequency = branch();
    float share = std::array{0.001F, 0.5F, 0.9F}[below(3)];
    Block fork = current();
    std::vector<Virtual> other = variables_;
    std::vector<Block> ends;
    for (float part : {share, 1 - share}) {
      std::swap(other, variables_);
      open_block({fork}, frequency * part);
      statements(depth);
      add({});
      ends.insert(ends.begin(), current());
    }
    Block merge = open_block(ends, frequency);
    std::vector<uint32_t> differing;
    for (uint32_t index = 0; index < variables_.size(); ++index)
      if (variables_[index] != other[index]) differing.push_back(index);
    open_phis(differing);
    set_second_inputs(merge, differing, other);
  }

  void loop(int depth) {
    add({});
    float frequency = function_.blocks[current()].frequency;
    Block header = open_block({current()}, frequency * 8);
    std::vector<uint32_t> carried;
    for (uint32_t index = 0; index < variables_.size(); ++index)
      if (below(2)) carried.push_back(index);
    open_phis(carried);
    statements(depth);
    branch();
    Block test = current();
    Block latch = open_block({test}, frequency * 7);
    predecessors_[index_of(header)].push_back(latch);
    add({});
    set_second_inputs(header, carried, variables_);
    open_block({test}, frequency);
  }

  void early_exit() {
    float frequency = branch();
    Block fork = current();
    open_block({fork}, frequency / 4);
    add({{general_variable(), Operand::fixed, general_register(0)}});
    open_block({fork}, frequency * 3 / 4);
  }

  void link_blocks() {
    std::vector<std::vector<Block>> successors(predecessors_.size());
    for (Block block : function_.blocks.ids())
      for (Block from : predecessors_[index_of(block)]) successors[index_of(from)].push_back(block);
    auto pool = [&](const std::vector<Block>& edges) {
      function_.edge_pool.insert(function_.edge_pool.end(), edges.begin(), edges.end());
      return Slice{uint32_t(function_.edge_pool.size() - edges.size()), uint32_t(function_.edge_pool.size())};
    };
    for (Block block : function_.blocks.ids()) {
      function_.blocks[block].predecessors = pool(predecessors_[index_of(block)]);
      function_.blocks[block].successors = pool(successors[index_of(block)]);
    }
  }

  std::mt19937 random_;
  int budget_;
  Function function_;
  std::vector<Virtual> variables_;
  std::vector<std::vector<Block>> predecessors_;
};

}  // namespace

TEST_CASE("every parallel move among three registers and three slots has its effect") {
  constexpr size_t count = 6;
  constexpr std::array<Place, count> places = {place_of(general_register(0)), place_of(general_register(1)),
                                               place_of(general_register(2)), home_of(Virtual(1)),
                                               home_of(Virtual(2)),           home_of(Virtual(3))};
  bool has_free_register = GENERATE(false, true);
  ParallelMove moves;
  int wrong = 0;
  for (size_t choice = 0; choice < count * count * count * count * count * count; ++choice) {
    std::array<Place, count> sources{};
    for (size_t index = 0, rest = choice; index < count; ++index, rest /= count)
      moves.add(places[index], sources[index] = places[rest % count], 8);

    RegisterSet free = has_free_register ? general_register(3) : Register::none;
    std::array<uint32_t, register_count + 4> contents{};
    std::iota(contents.begin(), contents.end(), 0);
    for (const Move& move : moves.resolve(home_of(spare_value), free)) {
      uint32_t old = std::exchange(contents[index_of(move.to)], contents[index_of(move.from)]);
      if (move.exchanges) contents[index_of(move.from)] = old;
    }
    for (size_t index = 0; index < count; ++index)
      wrong += contents[index_of(places[index])] != index_of(sources[index]);
  }
  CHECK(wrong == 0);
}

TEST_CASE("random functions pass the checker") {
  Allocator allocator(tiny);
  for (uint32_t seed = 0; seed < 4000; ++seed) {
    RandomFunction function(seed, 1 + seed % 23, 5 + int(seed % 90));
    CAPTURE(seed);
    REQUIRE_THAT(allocator.allocate_and_check(function.get()), Catch::Equals(""));
  }
}

TEST_CASE("functions too large for exact liveness pass the checker") {
  Allocator allocator(tiny);
  for (uint32_t seed = 0; seed < 4; ++seed) {
    RandomFunction function(seed, 300, 2000);
    CAPTURE(seed);
    REQUIRE_THAT(allocator.allocate_and_check(function.get()), Catch::Equals(""));
  }
}

TEST_CASE("the checker notices a missing store") {
  Allocator allocator(tiny);
  RandomFunction random(1, 20, 0);
  Function& function = random.get();
  std::vector<Operand> selected = function.operand_pool;
  allocator.allocate(function);
  REQUIRE_THAT(check_allocation(function, selected, tiny), Catch::Equals(""));

  auto is_store = [](const Move& move) { return !is_register(move.to); };
  auto store = std::ranges::find_if(function.moves, is_store);
  REQUIRE(store != function.moves.end());
  store->to = store->from;
  CHECK_THAT(check_allocation(function, selected, tiny), Catch::Contains("does not find its value"));
}
