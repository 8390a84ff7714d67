// Follows cc0's analysis, so that both accept the same programs.
//
// Each pointer or array value has a mark, old or fresh, and under it a mark for what it leads to. Marks are unified
// wherever values meet, in both directions, so the order of statements does not matter; only a plain assignment gives a
// variable a new mark. Each pointer field has one mark for the whole function. Whatever an old mark leads to is old.
// Only functions from files on the command line are looked at.
#include "frontend/check/purity.h"

#include <unordered_map>
#include <unordered_set>

namespace c0n::frontend {
namespace {

enum class Mark : uint32_t { none };

class Marks {
public:
  Mark add(bool is_old) { return marks_.add({.is_old = is_old}); }
  bool is_old(Mark mark) { return marks_[find(mark)].is_old; }

  Mark target(Mark mark) {
    if (mark == Mark::none) return add(false);
    Entry& entry = marks_[find(mark)];
    if (entry.target == Mark::none) entry.target = add(entry.is_old);
    return entry.target;
  }

  Mark unify(Mark a, Mark b) {
    const Mark result = a == Mark::none ? b : a;
    while (a != Mark::none && b != Mark::none && find(a) != find(b)) {
      Entry& kept = marks_[find(a)];
      Entry& merged = marks_[find(b)];
      if (kept.is_old || merged.is_old) {
        make_old(a);
        make_old(b);
      }
      merged.parent = find(a);
      a = kept.target;
      b = merged.target;
      if (a == Mark::none) kept.target = b;
    }
    return result;
  }

  void make_old(Mark mark) {
    for (; mark != Mark::none && !is_old(mark); mark = marks_[find(mark)].target) marks_[find(mark)].is_old = true;
  }

private:
  struct Entry {
    Mark parent = Mark::none;
    Mark target = Mark::none;
    bool is_old = false;
  };

  Mark find(Mark mark) {
    Mark root = mark;
    while (marks_[root].parent != Mark::none) root = marks_[root].parent;
    while (mark != root) mark = std::exchange(marks_[mark].parent, root);
    return root;
  }

  StableTable<Mark, Entry> marks_;
};

// Why a function has to be pure.
struct Demand {
  Span call;
  FunctionId caller = FunctionId::none;  // none for a call in a contract
};

class Demands {
public:
  explicit Demands(const Program& program) : program_(program), demands_(program.functions.size()) {}

  bool is_examined(FunctionId id) const {
    return program_[id].body != NodeId::none && program_[program_[id].view.unit].on_command_line;
  }
  const Demand& operator[](FunctionId id) const { return demands_[id]; }
  bool has(FunctionId id) const { return demands_[id].call.begin != Location::none; }

  void add(const Node& call, FunctionId caller) {
    const FunctionId callee = program_.definition(call.function);
    if (has(callee)) return;
    demands_[callee] = {call.span, caller};
    if (is_examined(callee)) queue.push_back(callee);
  }

  void add_calls_within(NodeId first) {
    for (const Node& node : program_.list(first)) {
      if (node.kind == NodeKind::call) add(node, FunctionId::none);
      for (const NodeId child : {node.first, node.second, node.third}) add_calls_within(child);
    }
  }

  std::vector<FunctionId> queue;

private:
  const Program& program_;
  Table<FunctionId, Demand> demands_;
};

class Analysis {
public:
  Analysis(Program& program, Demands& demands, Table<VariableId, Mark>& variables)
      : program_(program), types_(program.types), demands_(demands), variables_(variables) {}

  void run(FunctionId id) {
    for (const Node& parameter : program_.list(program_[id].parameters)) {
      variables_[parameter.variable] = is_reference(parameter.type) ? marks_.add(true) : Mark::none;
      for_each_field_behind(parameter.type, [&](FieldId field) { marks_.make_old(field_mark(field)); });
    }
    walk(program_[program_[id].body]);
    for (const auto& [place, mark] : stores_)
      if (marks_.is_old(mark)) return report(id, *place);
    for (const Argument& argument : arguments_)
      if (reaches_old(argument.mark, argument.type)) demands_.add(*argument.call, id);
  }

private:
  struct Argument {
    const Node* call;
    Type type;
    Mark mark;
  };

  // The marks of a statement's assigned variables, over all the paths into one place.
  struct Join {
    VariableList variables = VariableList::empty;
    std::vector<Mark> marks;
    bool is_reached = false;
  };

  bool is_reference(Type type) const { return types_.is(type, TypeKind::pointer) || types_.is(type, TypeKind::array); }

  Mark field_mark(FieldId field) {
    Mark& mark = fields_.slot(field, 0);
    if (mark == Mark::none) mark = marks_.add(false);
    return mark;
  }

  template <class Visit>
  void for_each_field_behind(Type start, Visit visit) const {
    std::unordered_set<Type> seen;
    for (std::vector<Type> stack{start}; !stack.empty();) {
      Type type = stack.back();
      stack.pop_back();
      while (is_reference(type)) type = types_.element(type);
      if (!types_.is(type, TypeKind::structure) || !seen.insert(type).second) continue;
      const Struct& owner = types_.struct_of(type);
      for (uint32_t number = 0; number < owner.field_count; ++number) {
        stack.push_back(types_[owner.field(number)].type);
        if (is_reference(stack.back())) visit(owner.field(number));
      }
    }
  }

  // Once the walk is over, and no mark changes any more.
  bool reaches_old(Mark mark, Type type) {
    const auto [known, is_new] = has_old_fields_.try_emplace(type, false);
    bool& has_old_field = known->second;
    if (is_new) for_each_field_behind(type, [&](FieldId field) { has_old_field |= marks_.is_old(field_mark(field)); });
    bool is_old = has_old_field;
    for (; is_reference(type) && !is_old; type = types_.element(type), mark = marks_.target(mark))
      is_old = marks_.is_old(mark);
    return is_old;
  }

  // Of the pointer or array through which a place is reached.
  Mark owner_mark(const Node& place) {
    if (place.kind == NodeKind::field) return owner_mark(program_[place.first]);
    const Mark owner = value(program_[place.first]);
    if (place.kind == NodeKind::index) value(program_[place.second]);
    return owner;
  }

  Mark content_mark(const Node& place, Mark owner) {
    if (!is_reference(place.type)) return Mark::none;
    return place.kind == NodeKind::field ? field_mark(place.field) : marks_.target(owner);
  }

  Mark value(const Node& node) {
    switch (node.kind) {
      case NodeKind::variable:
        if (variables_[node.variable] != Mark::none) return variables_[node.variable];
        break;
      case NodeKind::dereference:
      case NodeKind::field:
      case NodeKind::index: return content_mark(node, owner_mark(node));
      case NodeKind::conditional: {
        value(program_[node.first]);
        const Mark if_true = value(program_[node.second]);
        return marks_.unify(if_true, value(program_[node.third]));
      }
      case NodeKind::call:
        for (const Node& argument : program_.list(node.first))
          if (const Mark mark = value(argument); is_reference(argument.type))
            arguments_.push_back({&node, argument.type, mark});
        return is_reference(node.type) ? marks_.add(demands_.has(program_.definition(node.function))) : Mark::none;
      default: walk_children(node);
    }
    return is_reference(node.type) ? marks_.add(node.kind == NodeKind::tag || node.kind == NodeKind::untag)
                                   : Mark::none;
  }

  void walk_children(const Node& node) {
    for (const NodeId child : {node.first, node.second, node.third})
      for (const Node& part : program_.list(child)) walk(part);
  }

  void walk(const Node& node) {
    switch (node.kind) {
      case NodeKind::declare:
        variables_[node.variable] = node.first == NodeId::none ? Mark::none : value(program_[node.first]);
        break;
      case NodeKind::assign: return walk_assignment(program_[node.first], value(program_[node.second]));
      case NodeKind::if_: return walk_if(node);
      case NodeKind::loop:
      case NodeKind::for_range:
      case NodeKind::for_each: return walk_loop(node);
      case NodeKind::break_:
      case NodeKind::continue_:
        if (loop_) join(*loop_);
        [[fallthrough]];
      case NodeKind::return_:
      case NodeKind::error:
        walk_children(node);
        is_live_ = false;
        break;
      default: value(node);
    }
  }

  void walk_assignment(const Node& place, Mark assigned) {
    if (place.kind == NodeKind::variable) {
      variables_[place.variable] = assigned;
      return;
    }
    const Mark owner = owner_mark(place);
    stores_.emplace_back(&place, owner);
    marks_.unify(content_mark(place, owner), assigned);
  }

  void join(Join& paths) {
    if (!is_live_) return;
    const std::span<const VariableId> variables = program_[paths.variables];
    paths.marks.resize(variables.size());
    paths.is_reached = true;
    for (size_t at = 0; at < variables.size(); ++at)
      paths.marks[at] = marks_.unify(paths.marks[at], variables_[variables[at]]);
  }

  void continue_from(const Join& paths) {
    is_live_ = paths.is_reached;
    for (size_t at = 0; at < paths.marks.size(); ++at) variables_[program_[paths.variables][at]] = paths.marks[at];
  }

  void walk_if(const Node& statement) {
    value(program_[statement.first]);
    Join before{statement.assigned, {}};
    Join after{statement.assigned, {}};
    join(before);
    for (const NodeId branch : {statement.second, statement.third}) {
      continue_from(before);
      if (branch != NodeId::none) walk(program_[branch]);
      join(after);
    }
    continue_from(after);
  }

  // All of a loop's paths meet, at its head or after it.
  void walk_loop(const Node& loop) {
    const Node& head = program_[loop.first];
    const Mark source = value(program_[head.first]);
    if (loop.kind == NodeKind::for_each) variables_[Variable::array(program_[head.third].variable)] = source;
    Join paths{loop.assigned, {}};
    join(paths);
    Join* outer = std::exchange(loop_, &paths);
    for (const Node& invariant : program_.list(head.second)) walk(invariant);
    walk(program_[loop.second]);
    loop_ = outer;
    if (loop.third != NodeId::none) {
      if (!is_live_) continue_from(paths);
      walk(program_[loop.third]);
    }
    join(paths);
    continue_from(paths);
  }

  void report(FunctionId id, const Node& place) {
    constexpr uint32_t max_notes = 5;
    const Report report = program_.error(
        place.span, "'{}' must be pure, but this changes memory that it may not have allocated", {program_[id].name});
    for (uint32_t shown = 0; demands_[id].caller != FunctionId::none; id = demands_[id].caller)
      if (++shown < max_notes)
        report.note(demands_[id].call, "'{}' passes it older memory here", {program_[demands_[id].caller].name});
    report.note(demands_[id].call, "a contract calls '{}' here", {program_[id].name})
        .hint("a program must mean the same with and without -d, so work on a copy, or compile with --no-purity-check");
  }

  Program& program_;
  const Types& types_;
  Demands& demands_;
  Table<VariableId, Mark>& variables_;
  Marks marks_;
  PairMap<FieldId, uint32_t, Mark> fields_;
  std::unordered_map<Type, bool> has_old_fields_;
  std::vector<std::pair<const Node*, Mark>> stores_;
  std::vector<Argument> arguments_;
  Join* loop_ = nullptr;
  bool is_live_ = true;
};

}  // namespace

void check_purity(Program& program) {
  if (program.defined_contracts.empty()) return;
  Demands demands(program);
  for (const NodeId condition : program.defined_contracts) demands.add_calls_within(condition);
  Table<VariableId, Mark> variables(program.variables.size());
  for (size_t next = 0; next < demands.queue.size(); ++next)
    Analysis(program, demands, variables).run(demands.queue[next]);
}

}  // namespace c0n::frontend
