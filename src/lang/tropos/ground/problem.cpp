// What the implicit rules and the clauses of a model mean.

#include "lang/tropos/ground/problem.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lang/tropos/ground/binding.hpp"

namespace trawl::tropos {
namespace {

class ProblemBuilder {
 public:
  ProblemBuilder(Problem& problem, const SourceMap& sources)
      : problem_(problem),
        world_(problem.world),
        terms_(world_.terms),
        model_(world_.model),
        sources_(sources) {}

  void build() {
    problem_.questions.insert(problem_.questions.begin(), {Question::Kind::consistency, "consistency"});
    for (ClassId id = 0; id < model_.classes.size(); ++id) {
      const Class& type = model_.classes[id];
      for (std::size_t slot = 0; slot < world_.instances[id].size(); ++slot) implicit_rules(id, slot);
      problem_.class_places.push_back(place(type.name.where));
      distinctness(id);
      if (type.parent) parent_rules(id);
      std::vector<Node> fulfilled;
      for (const Instance& instance : world_.instances[id]) fulfilled.push_back(instance.fulfilled);
      ask({Question::Kind::instance, type.name.text, "", place(type.name.where),
           world_.instances[id].front().exists});
      if (type.has_mode())
        ask({Question::Kind::fulfilment, type.name.text, "", place(type.name.where), terms_.any(fulfilled)});
      for (const Clause& clause : type.clauses) {
        if (clause.condition || clause.role == Role::possibility) add_clause(id, clause, false);
        if (clause.trigger && clause.role != Role::possibility) add_clause(id, clause, true);
      }
    }
    for (const Global& global : model_.globals) add_global(global);
  }

 private:
  Place place(Location where) const { return sources_.place(where); }
  void require(Node node) { problem_.constraints.push_back(node); }

  void ask(Question question) {
    const std::string base = question.name;
    if (const bool is_of_class =
            question.kind == Question::Kind::instance || question.kind == Question::Kind::fulfilment;
        !is_of_class)
      for (int repeat = 2; !names_.insert(question.name).second; ++repeat)
        question.name = fmt::format("{}.{}", base, repeat);
    problem_.questions.push_back(std::move(question));
  }

  /// What a process does must keep the rule. Everything else is held to it.
  void rule_or_obligation(ClassId id, const char* name, const char* text, Node rule) {
    const Class& type = model_.classes[id];
    if (!problem_.is_implemented(id) || id == problem_.task) return require(rule);
    if (rule != Terms::yes)
      ask({Question::Kind::obligation, type.name.text + name, text, place(type.name.where),
           terms_.negation(rule)});
  }

  void implicit_rules(ClassId id, std::size_t slot) {
    const Class& type = model_.classes[id];
    const Instance& instance = world_.instances[id][slot];
    const std::string name = world_.instance_name(id, slot);
    const auto stays = [this](Node bit) { require(terms_.implies(terms_.before(bit), bit)); };
    stays(instance.exists);
    stays(instance.fulfilled);
    require(terms_.implies(instance.fulfilled, instance.exists));
    if (slot > 0) require(terms_.implies(instance.exists, world_.instances[id][slot - 1].exists));
    problem_.shown.push_back({name + ".exists", {{"1", instance.exists}}});
    for (std::size_t index = 0; index < type.attributes.size(); ++index) {
      const Attribute& attribute = type.attributes[index];
      require(world_.well_formed(instance.attributes[index], instance.exists));
      Shown& shown = problem_.shown.emplace_back(Shown{name + '.' + attribute.name.text});
      for (const auto& [value, bit] : instance.attributes[index]) {
        if (attribute.constant) stays(bit);
        if (attribute.sort.kind == Sort::Kind::reference && value >= 0)
          require(terms_.implies(
              bit, world_.instances[attribute.sort.target][static_cast<std::size_t>(value)].exists));
        shown.values.emplace_back(world_.value_text(attribute.sort, value), bit);
      }
    }
    if (type.has_mode()) problem_.shown.push_back({name + ".fulfilled", {{"1", instance.fulfilled}}});
  }

  void distinctness(ClassId id) {
    const Class& type = model_.classes[id];
    const std::vector<Instance>& all = world_.instances[id];
    std::vector<Node> rules;
    for (std::size_t later = 1; type.has_mode() && later < all.size(); ++later)
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        std::vector<Node> ways{terms_.negation(all[later].exists)};
        for (std::size_t index = 0; index < type.attributes.size(); ++index)
          for (const auto& [value, bit] :
               type.attributes[index].constant ? all[later].attributes[index] : Cases())
            ways.push_back(
                terms_.all({bit, terms_.negation(case_of(all[earlier].attributes[index], value))}));
        rules.push_back(terms_.any(std::move(ways)));
      }
    rule_or_obligation(id, ".distinct", "no two instances agree on all constant attributes",
                       terms_.all(std::move(rules)));
  }

  void parent_rules(ClassId id) {
    const ClassId parent = *model_.classes[id].parent;
    std::vector<Node> in_time;
    for (const Instance& child : world_.instances[id])
      for (const auto& [slot, is_under] : child.attributes[super_attribute]) {
        const Instance& above = world_.instances[parent][static_cast<std::size_t>(slot)];
        for (const auto& [actor, bit] : child.attributes[actor_attribute])
          require(
              terms_.implies(terms_.all({is_under, bit}), case_of(above.attributes[actor_attribute], actor)));
        if (model_.classes[parent].mode == Class::Mode::achieve)
          in_time.push_back(terms_.negation(
              terms_.all({terms_.rises(child.exists), is_under, terms_.before(above.fulfilled)})));
      }
    rule_or_obligation(id, ".in_time", "it is not created after its parent is fulfilled",
                       terms_.all(std::move(in_time)));
  }

  Node creation_trigger(ClassId id, const Formula& formula) {
    const Class& type = model_.classes[id];
    std::vector<std::uint32_t> constants;
    for (std::uint32_t index = 0; index < type.attributes.size(); ++index)
      if (type.attributes[index].constant) constants.push_back(index);
    std::vector<Node> rules;
    for (const auto& [imagined, possible] : world_.candidates(id, constants)) {
      std::vector<Node> bearers;
      for (const Instance& instance : world_.instances[id]) {
        std::vector<Node> same{instance.exists};
        for (const std::uint32_t index : constants)
          same.push_back(case_of(instance.attributes[index], imagined.attributes[index].front().first));
        bearers.push_back(terms_.all(std::move(same)));
      }
      rules.push_back(terms_.any({terms_.negation(possible), world_.ground(formula, {imagined}, false),
                                  terms_.eventually(terms_.any(bearers))}));
    }
    return terms_.all(std::move(rules));
  }

  /// What a fulfilment clause asks for, or its negation.
  Node demand(ClassId id, Value slot, const Formula& formula, bool positive) {
    const Class::Mode mode = model_.classes[id].mode;
    const Node now = world_.ground(formula, {{id, slot}}, positive == (mode != Class::Mode::avoid));
    if (mode == Class::Mode::achieve) return now;
    const Node from_now = positive ? terms_.always(now) : terms_.eventually(now);
    if (mode == Class::Mode::achieve_and_maintain) return from_now;
    const Node exists = world_.instances[id][static_cast<std::size_t>(slot)].exists;
    return positive
               ? terms_.all(
                     {from_now, terms_.make(Terms::Op::trigger, Terms::no, terms_.implies(exists, now))})
               : terms_.any({from_now, terms_.make(Terms::Op::since, Terms::yes, terms_.all({exists, now}))});
  }

  /// The clause for one instance, as "if this, then that", or with `broken` as "this and not that".
  Node instance_clause(ClassId id, Value slot, const Clause& clause, bool trigger, bool broken) {
    const Instance& instance = world_.instances[id][static_cast<std::size_t>(slot)];
    const bool is_fulfilment = clause.event == Clause::Event::fulfillment;
    if (trigger) {
      const Node fulfils = terms_.eventually(instance.fulfilled),
                 due = demand(id, slot, clause.formula, broken);
      return broken ? terms_.all({instance.exists, due, terms_.negation(fulfils)})
                    : terms_.any({terms_.negation(instance.exists), due, fulfils});
    }
    const bool is_possibility = clause.role == Role::possibility;
    const bool at_once =
        clause.event == Clause::Event::creation ||
        (is_fulfilment && (is_possibility || model_.classes[id].mode == Class::Mode::achieve));
    const Node bit = is_fulfilment ? instance.fulfilled : instance.exists;
    const Node occasion = at_once ? terms_.rises(bit) : bit;
    const Node wanted = is_fulfilment && !is_possibility
                            ? demand(id, slot, clause.formula, !broken)
                            : world_.ground(clause.formula, {{id, slot}}, !broken || is_possibility);
    if (broken) return terms_.all({occasion, wanted});
    if (const auto excuse = problem_.excuses.find({id, slot});
        excuse != problem_.excuses.end() && clause.event == Clause::Event::creation)
      return terms_.implies(occasion, terms_.any({wanted, excuse->second}));
    if (at_once)
      problem_.lemmas.push_back(terms_.implies(bit, terms_.make(Terms::Op::since, Terms::yes, wanted)));
    return terms_.implies(occasion, wanted);
  }

  void add_clause(ClassId id, const Clause& clause, bool trigger) {
    const bool is_asked = clause.role != Role::constraint || problem_.is_implemented(id);
    std::vector<Node> parts;
    if (trigger && clause.event == Clause::Event::creation) {
      const Node rule = creation_trigger(id, clause.formula);
      parts.push_back(is_asked ? terms_.negation(rule) : rule);
    } else {
      for (Value slot = 0; slot < std::ssize(world_.instances[id]); ++slot)
        parts.push_back(instance_clause(id, slot, clause, trigger, is_asked));
    }
    if (!is_asked) {
      problem_.counts_steps |= counts_steps(clause.formula);
      return require(terms_.all(std::move(parts)));
    }
    const std::string name =
        clause.event == Clause::Event::invariant
            ? "invariant"
            : fmt::format("{}.{}", clause.event == Clause::Event::creation ? "creation" : "fulfillment",
                          trigger ? "trigger" : "condition");
    ask({clause.role == Role::possibility ? Question::Kind::possibility
         : clause.role == Role::assertion ? Question::Kind::assertion
                                          : Question::Kind::obligation,
         model_.classes[id].name.text + '.' + name, clause.text, place(clause.where),
         terms_.any(std::move(parts)), counts_steps(clause.formula), nullptr, &clause, id, trigger});
  }

  void add_global(const Global& global) {
    const bool steps = counts_steps(global.formula);
    const Node ground = world_.ground(global.formula, {}, global.role != Role::assertion);
    if (global.role == Role::constraint) {
      problem_.counts_steps |= steps;
      return require(ground);
    }
    ask({global.role == Role::assertion ? Question::Kind::assertion : Question::Kind::possibility,
         global.name.text, global.text, place(global.name.where), ground, steps, &global.formula});
    // "For all x, p implies q" has the premise "for some x, p".
    Formula premise = global.formula;
    Formula* inner = &premise;
    for (; inner->op == Formula::Op::forall; inner = inner->operands.data()) inner->op = Formula::Op::exists;
    if (global.role != Role::assertion || inner->op != Formula::Op::implication) return;
    *inner = Formula(inner->operands.front());
    problem_.questions.push_back({Question::Kind::premise, problem_.questions.back().name, "",
                                  place(global.name.where), world_.ground(premise, {}), steps});
  }

  Problem& problem_;
  World& world_;
  Terms& terms_;
  const Requirements& model_;
  const SourceMap& sources_;
  std::set<std::string> names_{"consistency", "instantiable", "fulfillable", "process"};
};

/// Whether it demands that mutable data have some value at some other time.
bool waits_for_data(const Terms& terms, Node node, std::vector<bool>& seen) {
  const Terms::Entry& entry = terms[node];
  if (seen[node] || !entry.is_temporal || !entry.is_changing) return false;
  seen[node] = true;
  // A release ends with a state where its left side holds.
  const bool ends =
      (entry.op == Terms::Op::release || entry.op == Terms::Op::trigger) && entry.a != Terms::no;
  return ends || entry.op == Terms::Op::until || entry.op == Terms::Op::since ||
         waits_for_data(terms, entry.a, seen) || waits_for_data(terms, entry.b, seen);
}

/// A consequence of the formula that asks nothing of later states but that they keep what must always hold.
Node relaxed(Terms& terms, Node node, std::unordered_map<Node, Node>& known) {
  using Op = Terms::Op;
  const Terms::Entry entry = terms[node];
  if (!entry.is_temporal) return node;
  if (entry.op == Op::until || entry.op == Op::next) return Terms::yes;
  if (const auto found = known.find(node); found != known.end()) return found->second;
  const Node a = relaxed(terms, entry.a, known), b = relaxed(terms, entry.b, known);
  return known[node] = entry.op == Op::release && entry.a != Terms::no ? b : terms.make(entry.op, a, b);
}

}  // namespace

Problem Problem::without_eventualities() const {
  Problem other = *this;
  other.is_relaxed = true;
  other.fairness.clear();
  std::unordered_map<Node, Node> known;
  for (auto* const list : {&other.constraints, &other.lemmas})
    for (Node& node : *list) node = relaxed(other.world.terms, node, known);
  return other;
}

bool counts_steps(const Formula& formula) {
  using Op = Formula::Op;
  return formula.op == Op::next || formula.op == Op::previous ||
         (formula.op >= Op::just_fulfilled && formula.op <= Op::changed) ||
         std::ranges::any_of(formula.operands, [](const Formula& operand) { return counts_steps(operand); });
}

Problem::Problem(const Requirements& model, const SourceMap& sources,
                 const std::vector<std::uint32_t>& bounds, const Process* process, ClassId implemented)
    : world(model, bounds,
            process != nullptr ? driven_attributes(model, *process, implemented)
                               : std::vector<std::pair<ClassId, std::uint32_t>>()) {
  if (process != nullptr) {
    task = implemented;
    bind(*this, *process);
  }
  ProblemBuilder(*this, sources).build();
}

// Steps in which no event happens and no process moves can then be deleted from a scenario, but for the first
// state and the one that the question is about.
std::optional<std::size_t> Problem::threshold(const Question& question) const {
  const Terms& terms = world.terms;
  std::vector<bool> seen(terms.size());
  const auto waits = [&](Node node) { return waits_for_data(terms, node, seen); };
  if (counts_steps || question.counts_steps || !process_steps || waits(question.goal) ||
      std::ranges::any_of(constraints, waits))
    return {};
  std::size_t events = 0;
  for (Bit bit = 0; bit < terms.bits(); ++bit) events += terms.kind(bit) == BitKind::event ? 1 : 0;
  return events + *process_steps + 2;
}

}  // namespace trawl::tropos
