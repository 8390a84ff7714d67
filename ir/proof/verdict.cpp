#include "ir/proof/verdict.h"

#include <algorithm>

#include "ir/proof/overlap.h"

namespace c0n::ir::proof {
namespace {

using Reason = Refusal::Reason;

constexpr uint32_t longest_search_for_escapes = 4096;
constexpr uint64_t most_effort = 8'000'000;

template <class T>
void add_once(std::vector<T>& items, const T& item) {
  if (!std::ranges::contains(items, item)) items.push_back(item);
}

bool may_share_class(const Access& write, const Access& other) {
  if (other.extent == Access::Extent::reachable) return !write.is_element;
  return other.extent == Access::Extent::object || other.memory == write.memory;
}

// An access, with the index of each step of its path and then its own. A step that is no element has none.
struct Route {
  const Access* access;
  std::vector<std::optional<IndexId>> indices{};
  uint32_t own_step = 0;  // from 1: the first whose index is the iteration's own
  Term shape = Term::none;

  bool is_direct() const { return own_step == indices.size(); }
};

class Judge {
public:
  Judge(Survey& survey, const Construct& construct, Terms& terms)
      : survey_(survey), construct_(construct), terms_(terms), overlap_(terms) {}

  Verdict run(Iteration& iteration, const Findings& body, const Findings* bound) {
    if (body.forbidden.activation) return {Refusal{Reason::forbidden, body.forbidden}, {}, {}};
    if (body.is_too_intricate) return {Refusal{Reason::too_intricate}, {}, {}};
    find_routes(body);
    for (const Route& write : routes_)
      if (write.access->writes) check_write(write);
    uint64_t effort_limit = terms_.effort() + most_effort;
    for (const Route& write : routes_)
      for (const Route& other : routes_) {
        if (!write.access->writes || verdict_.refusal) break;
        if (terms_.effort() > effort_limit) return {Refusal{Reason::too_intricate}, {}, {}};
        if (may_share_class(*write.access, *other.access)) compare(write, other);
      }
    if (bound) check_bound(*bound);
    if (verdict_.refusal) return std::move(verdict_);
    gather_requirements();
    find_separable(iteration, body);
    return std::move(verdict_);
  }

private:
  void refuse(Reason reason, const Access& access, const Access* write = nullptr) {
    if (!verdict_.refusal) verdict_.refusal = {reason, access, &access, write};
  }

  bool is_total(const Route& route) const { return terms_.is(route.access->object, Kind::total); }

  // Writes come first, and a read of a place that is written too adds nothing.
  void find_routes(const Findings& body) {
    std::set<std::tuple<Term, MemoryClass, IndexId, Access::Extent>> seen;
    for (bool writes : {true, false}) {
      size_t write_count = routes_.size();
      for (const Access& access : body.accesses) {
        auto meets = [&](const Route& write) { return may_share_class(*write.access, access); };
        if (access.writes != writes || (!writes && std::none_of(routes_.begin(), routes_.begin() + write_count, meets)))
          continue;
        if (seen.emplace(access.object, access.memory, access.index, access.extent).second)
          routes_.push_back(route_of(access));
      }
    }
  }

  Route route_of(const Access& access) {
    Route route{&access};
    if (!terms_.is_path(access.object)) return route;
    route.shape = terms_.shape(access.object);
    for (Term prefix : terms_.prefixes(access.object)) {
      Node node = terms_[prefix];
      if (node.kind != Kind::step) continue;
      bool is_element = terms_[node.step()].kind == Step::Kind::element;
      route.indices.push_back(is_element ? std::optional(node.index()) : std::nullopt);
    }
    bool has_index = access.is_element || access.extent == Access::Extent::object;
    route.indices.push_back(has_index ? std::optional(access.index) : std::nullopt);
    for (uint32_t step = 0; step < route.indices.size() && route.own_step == 0; ++step)
      if (auto index = route.indices[step];
          index && !terms_.is_fixed(*index) && apart(*index, *index, false) != Term::never)
        route.own_step = step + 1;
    return route;
  }

  Term apart(IndexId written, IndexId other, bool is_read) {
    auto [entry, is_new] = known_apart_.try_emplace({written, other, is_read});
    if (is_new) entry->second = overlap_.apart(written, other, is_read);
    return entry->second;
  }

  void check_write(const Route& write) {
    if (write.own_step != 0 || is_total(write)) return;
    Term object = write.access->object;
    bool is_common = terms_.is_invariant(object) && (!write.access->is_element || terms_.is_fixed(write.access->index));
    refuse(!terms_.is_path(object) ? Reason::unbounded_write
           : is_common             ? Reason::common_place
                                   : Reason::loose_index,
           *write.access);
  }

  // Whether the two paths are alike up to the write's own step. Indices that are not fixed all count as alike.
  bool have_same_name(const Route& write, const Route& other) const {
    if (write.shape != other.shape) return false;
    for (uint32_t step = 0; step + 1 < write.own_step; ++step) {
      std::optional<IndexId> a = write.indices[step];
      std::optional<IndexId> b = other.indices[step];
      if (a != b && (terms_.is_fixed(*a) || terms_.is_fixed(*b))) return false;
    }
    return true;
  }

  void compare(const Route& write, const Route& other) {
    const Access& access = *other.access;
    if (!terms_.is_path(access.object) && !can_search(*write.access, access))
      return refuse(Reason::unbounded_read, access, write.access);
    if (is_total(write) || is_total(other)) {
      if (write.access->object != access.object) require_distinct(write, other, Term::never);
    } else if (write.is_direct()) {
      compare_elements(write, other);
    } else {
      compare_objects(write, other);
    }
  }

  // An array is looked for on entry, wherever it may hang. A field that is changed may not be reached that way at all.
  bool can_search(const Access& write, const Access& read) const {
    if (read.object == Term::anywhere) return false;
    Node last = terms_[write.object];
    bool hangs_alike = last.kind == Kind::step && last.step() == terms_[read.object].step();
    return (write.is_element || read.extent == Access::Extent::object) && !hangs_alike;
  }

  void refuse_pair(const Route& write, const Route& other) {
    refuse(other.access->writes ? Reason::two_forms : Reason::reads_others, *other.access, write.access);
  }

  void compare_elements(const Route& write, const Route& other) {
    const Access& access = *other.access;
    if (access.writes && !other.is_direct()) return;  // the other way round covers it
    if (have_same_name(write, other)) {
      Term condition = apart(write.access->index, access.index, !access.writes);
      if (condition == Term::never) return refuse_pair(write, other);
      Term& all = index_conditions_.try_emplace(write.access->object, Term::always).first->second;
      all = terms_.both(all, condition);
      return;
    }
    // Two names for one array do no harm if they use it alike, or if one only reads a place that is not written.
    bool is_simple = access.index == write.access->index || terms_.is_fixed(access.index);
    bool may_be_one = is_simple && (write.shape == other.shape || !stores_pointers(*write.access));
    require_distinct(write, other, may_be_one ? apart(write.access->index, access.index, !access.writes) : Term::never);
  }

  void compare_objects(const Route& write, const Route& other) {
    uint32_t own_step = other.is_direct() ? 0 : other.own_step;
    if (have_same_name(write, other) && !terms_.is_fixed(*other.indices[write.own_step - 1])) {
      own_step = write.own_step;
      if (apart(*write.indices[own_step - 1], *other.indices[own_step - 1], !other.access->writes) == Term::never)
        return refuse_pair(write, other);
    }
    Requirement& owned =
        ownerships_.try_emplace(write.access->memory, Requirement{Requirement::Kind::owned, {}}).first->second;
    // Stores are remembered by their shape, so a pointer must not be found under another.
    auto group = [&](const Route& route) { return stores_pointers(*write.access) ? index_of(route.shape) : 0; };
    add_once(owned.changed, claim(write, write.own_step, group(write)));
    if (!are_distinct(write.access->object, other.access->object))
      add_once(owned.others, claim(other, own_step, own_step == 0 ? 0 : group(other)));
  }

  static bool stores_pointers(const Access& write) {
    const Instruction& store = write.instruction();
    return store.op == Op::store && write.activation->function[store.inputs[2]].type == Type::ptr;
  }

  Claim claim(const Route& route, uint32_t own_step = 0, uint32_t group = 0) {
    Claim made{route.access->object, route.access->is_element, own_step, std::nullopt, group};
    if (own_step != 0) made.column = overlap_.own_column(*route.indices[own_step - 1]);
    return made;
  }

  void require_distinct(const Route& write, const Route& other, Term unless) {
    if (unless == Term::always || are_distinct(write.access->object, other.access->object)) return;
    auto [place, is_new] = distinct_pairs_.try_emplace(std::minmax(write.access->object, other.access->object),
                                                       verdict_.requirements.size());
    if (is_new) verdict_.requirements.push_back({Requirement::Kind::distinct, {claim(write)}, {claim(other)}, unless});
    Term& known = verdict_.requirements[place->second].unless;
    known = terms_.both(known, unless);
  }

  // Cheap ones first, and each only once.
  void gather_requirements() {
    std::vector<Requirement> all;
    for (auto [array, condition] : index_conditions_)
      if (condition != Term::always) all.push_back({Requirement::Kind::indices, {{array, true}}, {}, condition});
    for (Requirement& pair : verdict_.requirements) {
      auto shares_table = [&](const Requirement& known) {
        return known.kind == pair.kind && known.changed == pair.changed && known.unless == pair.unless;
      };
      bool is_one_array = terms_.is_invariant(pair.changed[0].object);
      if (auto known = is_one_array ? all.end() : std::ranges::find_if(all, shares_table); known != all.end())
        known->others.push_back(pair.others[0]);
      else
        all.push_back(std::move(pair));
    }
    for (auto& [memory, owned] : ownerships_) {
      std::erase_if(owned.others, [&owned](const Claim& other) { return std::ranges::contains(owned.changed, other); });
      // Where a pointer is stored matters only if it could be found under another shape.
      if (owned.changed.size() == 1 && owned.others.empty()) owned.changed[0].group = 0;
      add_once(all, owned);
    }
    verdict_.requirements = std::move(all);
  }

  // ---- What the code around the loop shows

  bool are_distinct(Term a, Term b) { return is_new_beside(a, b) || is_new_beside(b, a); }

  bool is_root(Term term) const { return terms_.is(term, Kind::outer) || terms_.is(term, Kind::total); }

  bool is_new_beside(Term array, Term other) {
    const Function& owner = construct_.owner;
    if (!is_root(array) || owner[terms_[array].value()].op != Op::allocate_array) return false;
    Value made = terms_[array].value();
    if (terms_.is(other, Kind::choice)) return false;
    if (!is_root(other)) return is_private(made);
    Value value = terms_[other].value();
    return value != made &&
           (owner[value].op == Op::allocate_array || owner[value].op == Op::parameter || is_private(made));
  }

  // Whether nothing but its own value leads to the array when the loop starts.
  bool is_private(Value array) {
    auto [entry, is_new] = is_private_.try_emplace(array, false);
    if (!is_new || index_of(construct_.value) - index_of(array) > longest_search_for_escapes) return entry->second;
    const Function& owner = construct_.owner;
    if (owner[array].block != owner[construct_.value].block) {
      const ControlFlow& flow = survey_.guards(construct_.function).flow();
      if (flow.loop_of(owner[array].block) != flow.loop_of(owner[construct_.value].block)) return false;
    }
    for (uint32_t number = index_of(array); number < index_of(construct_.value); ++number) {
      Value user = Value(number);
      Op op = owner[user].op;
      if (op == Op::load || op == Op::length || user == construct_.operands[loop_operand::body]) continue;
      auto operands = owner.operands(user).subspan(op == Op::store ? 2 : 0);
      if (std::ranges::contains(operands, array) && !survey_.skips(construct_.function, user)) return false;
    }
    return entry->second = true;
  }

  void check_bound(const Findings& bound) {
    if (bound.forbidden.activation || bound.prints) {
      if (!verdict_.refusal) verdict_.refusal = {Reason::bound_has_effects, bound.forbidden};
      return;
    }
    for (const Access& access : bound.accesses) {
      if (access.writes) return refuse(Reason::bound_has_effects, access);
      for (const Route& write : routes_)
        if (write.access->writes && may_share_class(*write.access, access) &&
            !are_distinct(write.access->object, access.object))
          return refuse(Reason::bound_may_change, access, write.access);
    }
  }

  void find_separable(Iteration& iteration, const Findings& body) {
    std::set<std::pair<Term, MemoryClass>> seen;
    for (const Route& write : routes_) {
      const Access& written = *write.access;
      if (!written.writes || is_total(write) || !terms_.is_invariant(written.object)) continue;
      if (!seen.emplace(written.object, written.memory).second) continue;
      Separable found{written.object, {}, {}};
      auto can_stay_apart = [&](const Access& access) {
        if (!may_share_class(written, access) || are_distinct(written.object, access.object)) return true;
        if (access.object != written.object) {
          add_once(found.others, access.object);
          return terms_.is_invariant(access.object);
        }
        found.accesses.push_back(access.value);
        return iteration.is_direct(access);
      };
      if (std::ranges::all_of(body.accesses, can_stay_apart)) verdict_.separable.push_back(std::move(found));
    }
  }

  Survey& survey_;
  const Construct& construct_;
  Terms& terms_;
  Overlap overlap_;
  std::vector<Route> routes_;
  std::map<std::tuple<IndexId, IndexId, bool>, Term> known_apart_;
  std::map<Term, Term> index_conditions_;
  std::map<std::pair<Term, Term>, size_t> distinct_pairs_;  // their places among the requirements
  std::map<MemoryClass, Requirement> ownerships_;
  std::map<Value, bool> is_private_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(Survey& survey, const Construct& construct, Terms& terms, Iteration& iteration, const Findings& body,
              const Findings* bound) {
  return Judge(survey, construct, terms).run(iteration, body, bound);
}

}  // namespace c0n::ir::proof
