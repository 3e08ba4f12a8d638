#include "lang/tropos/text/resolve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace trawl::tropos {
namespace {

ClassId class_named(const Name& name, const Requirements& model, const SourceMap& sources) {
  if (const std::optional<ClassId> found = model.find(name.text)) return *found;
  sources.fail(name.where, fmt::format("there is no class '{}'", name.text), class_hint(name.text, model));
}

/// The words of a header are keywords, so their case does not matter.
std::optional<std::uint32_t> attribute_named(const Class& owner, const std::string& name) {
  if (const auto found = owner.find(name)) return found;
  for (std::uint32_t index = 0; index < owner.attributes.size(); ++index)
    if (owner.attributes[index].from_header && is_word(name, owner.attributes[index].name.text)) return index;
  return {};
}

void require_free_word(const Name& name, const SourceMap& sources) {
  const std::string& text = name.text;
  if ((text.size() == 1 && std::string_view("XFGUYOHS").find(text[0]) != std::string_view::npos) ||
      std::ranges::any_of(
          std::initializer_list<std::string_view>{"self", "true", "false", "none", "Forall", "Exists"},
          [&](std::string_view word) { return is_word(text, word); }))
    sources.fail(name.where, fmt::format("'{}' has its own meaning in formulas, and cannot be a name", text));
}

class FormulaResolver {
 public:
  /// With `constants_only`, the instance that `self` stands for does not exist yet.
  FormulaResolver(const Requirements& model, const SourceMap& sources, std::optional<ClassId> self,
                  bool constants_only = false)
      : model_(model), sources_(sources), self_(self), constants_only_(constants_only) {}

  void resolve(Formula& formula) {
    const bool binds = formula.op == Formula::Op::forall || formula.op == Formula::Op::exists;
    if (binds) {
      require_free_word(formula.variable, sources_);
      formula.range = class_named(formula.range_name, model_, sources_);
      binders_.push_back(&formula);
    }
    for (Formula& operand : formula.operands) resolve(operand);
    if (binds) binders_.pop_back();
    if (formula.terms.size() == 2) resolve_comparison(formula);
    if (formula.terms.size() == 1) resolve_predicate(formula);
  }

 private:
  void resolve_predicate(Formula& formula) {
    Term& term = formula.terms.front();
    resolve(term, nullptr);
    const auto refuse = [&](std::string_view wanted) {
      sources_.fail(term.where,
                    fmt::format("expected {}, but this is {}", wanted, describe(term.sort, model_)));
    };
    if (formula.op == Formula::Op::truth) {
      if (term.sort.kind != Sort::Kind::boolean) refuse("a formula");
    } else if (formula.op == Formula::Op::changed) {
      if (term.path.empty()) refuse("an attribute");
    } else if (term.sort.kind != Sort::Kind::reference) {
      refuse("an instance");
    } else if (const Class& subject = model_.classes[term.sort.target];
               formula.op != Formula::Op::just_created && !subject.has_mode()) {
      sources_.fail(term.where, fmt::format("{} has no mode, so it is never fulfilled", subject.name.text),
                    "only goals, tasks, softgoals and resources are");
    }
  }

  void resolve_comparison(Formula& formula) {
    // The value of an enumeration is known by what it is compared with.
    const bool swapped = !is_known(formula.terms[0]) && is_known(formula.terms[1]);
    Term& first = formula.terms[swapped ? 1 : 0];
    Term& second = formula.terms[swapped ? 0 : 1];
    resolve(first, nullptr);
    resolve(second, &first.sort);
    const bool orders = formula.op != Formula::Op::equal && formula.op != Formula::Op::unequal;
    for (const Term& term : formula.terms)
      if (orders && term.sort.kind != Sort::Kind::integer)
        sources_.fail(term.where, "only integers have an order, but this is " + describe(term.sort, model_));
    if (!are_alike(first.sort, second.sort))
      sources_.fail(formula.where,
                    fmt::format("this compares {} with {}", describe(formula.terms[0].sort, model_),
                                describe(formula.terms[1].sort, model_)));
  }

  [[nodiscard]] std::optional<std::size_t> binder_of(const std::string& name) const {
    for (std::size_t index = binders_.size(); index-- > 0;)
      if (binders_[index]->variable.text == name) return index;
    return {};
  }

  [[nodiscard]] bool is_known(const Term& term) const {
    return term.root != Term::Root::name || binder_of(term.names.front().text) ||
           (self_ && attribute_named(model_.classes[*self_], term.names.front().text));
  }

  void resolve(Term& term, const Sort* wanted) {
    std::size_t next = 0;
    if (!is_known(term)) {
      resolve_value(term, wanted);
      next = 1;
    } else if (term.root == Term::Root::name) {
      term.root = Term::Root::variable;
      if (const auto binder = binder_of(term.names.front().text)) {
        term.value = static_cast<std::int32_t>(*binder) + 1;
        next = 1;
      }
    }
    if (term.root == Term::Root::variable) {
      if (term.value == 0 && !self_) sources_.fail(term.where, "there is no 'self' outside a class");
      term.origin = term.value == 0 ? *self_ : binders_[static_cast<std::size_t>(term.value) - 1]->range;
      term.sort = {.kind = Sort::Kind::reference, .target = term.origin};
    }
    for (; next < term.names.size(); ++next) follow(term, term.names[next]);
    if (constants_only_ && term.root == Term::Root::variable && term.value == 0 &&
        (term.path.empty() || !model_.classes[term.origin].attributes[term.path.front()].constant))
      sources_.fail(term.where, "a creation trigger may use 'self' only through its constant attributes",
                    "the instance does not exist yet; for a necessary condition, write 'condition'");
  }

  void resolve_value(Term& term, const Sort* wanted) {
    const Name& name = term.names.front();
    std::vector<std::string_view> known;
    if (wanted != nullptr) known.assign(wanted->names.begin(), wanted->names.end());
    if (const auto value = std::ranges::find(known, name.text); value != known.end()) {
      term.root = Term::Root::literal;
      term.value = static_cast<std::int32_t>(value - known.begin());
      term.sort = *wanted;
      return;
    }
    for (const Formula* const binder : binders_) known.emplace_back(binder->variable.text);
    if (self_)
      for (const Attribute& attribute : model_.classes[*self_].attributes)
        known.emplace_back(attribute.name.text);
    sources_.fail(name.where, fmt::format("there is no variable, attribute or value '{}' here", name.text),
                  model_.find(name.text) ? fmt::format("for an instance, write Exists x: {} (...)", name.text)
                                         : spelling_hint(name.text, known));
  }

  void follow(Term& term, const Name& name) {
    if (term.sort.kind != Sort::Kind::reference)
      sources_.fail(name.where, describe(term.sort, model_) + " has no attributes");
    const Class& owner = model_.classes[term.sort.target];
    const std::optional<std::uint32_t> index = attribute_named(owner, name.text);
    if (!index) {
      std::vector<std::string_view> known;
      for (const Attribute& attribute : owner.attributes) known.emplace_back(attribute.name.text);
      sources_.fail(name.where, fmt::format("{} has no attribute '{}'", owner.name.text, name.text),
                    spelling_hint(name.text, known));
    }
    term.path.push_back(*index);
    term.sort = owner.attributes[*index].sort;
  }

  const Requirements& model_;
  const SourceMap& sources_;
  std::optional<ClassId> self_;
  bool constants_only_;
  std::vector<const Formula*> binders_;
};

void resolve_attributes(Class& owner, const Requirements& model, const SourceMap& sources) {
  for (Attribute& attribute : owner.attributes) {
    const Name& name = attribute.name;
    require_free_word(name, sources);
    if (&owner.attributes[*owner.find(name.text)] != &attribute)
      sources.fail(name.where, fmt::format("{} already has an attribute '{}'", owner.name.text, name.text));
    Sort& sort = attribute.sort;
    for (const std::string& value : sort.names) require_free_word({value, name.where}, sources);
    if (sort.kind != Sort::Kind::reference) continue;
    sort.target = class_named(sort.target_name, model, sources);
    if (!attribute.from_header) continue;
    const Class& target = model.classes[sort.target];
    if (name.text == "super") {
      owner.parent = sort.target;
      if (!target.has_mode() || target.dependency)
        sources.fail(
            sort.target_name.where,
            fmt::format("{} cannot be a parent: it is no goal or task of an actor", target.name.text));
    } else if (target.kind != Class::Kind::actor) {
      sources.fail(sort.target_name.where, fmt::format("{} is not an actor", target.name.text));
    }
  }
}

void check_parent(ClassId id, const Requirements& model, const SourceMap& sources) {
  const Class& child = model.classes[id];
  if (!child.parent) return;
  const Location where = child.attributes[super_attribute].sort.target_name.where;
  std::optional<ClassId> above = child.parent;
  for (std::size_t steps = 0; above && steps < model.classes.size(); ++steps) {
    if (*above == id) sources.fail(where, fmt::format("{} is its own ancestor", child.name.text));
    above = model.classes[*above].parent;
  }
  const Sort& own = child.attributes[actor_attribute].sort;
  const Sort& inherited = model.classes[*child.parent].attributes[actor_attribute].sort;
  if (own.target != inherited.target)
    sources.fail(where,
                 fmt::format("a child has its parent's actor, but this one's is {} and its parent's {}",
                             own.target_name.text, inherited.target_name.text));
}

}  // namespace

std::string class_hint(std::string_view name, const Requirements& model) {
  std::vector<std::string_view> known;
  for (const Class& declared : model.classes) known.emplace_back(declared.name.text);
  return spelling_hint(name, known);
}

std::string describe(const Sort& sort, const Requirements& model) {
  if (sort.kind == Sort::Kind::boolean) return "a boolean";
  if (sort.kind == Sort::Kind::integer) return "an integer";
  if (sort.kind == Sort::Kind::none) return "none";
  if (sort.kind == Sort::Kind::reference) return "an instance of " + model.classes[sort.target].name.text;
  std::string names;
  for (const std::string& name : sort.names) names += (names.empty() ? "" : ", ") + name;
  return fmt::format("one of {{{:.100}}}", names);
}

bool are_alike(const Sort& a, const Sort& b) {
  return a.kind == Sort::Kind::none || b.kind == Sort::Kind::none ||
         (a.kind == b.kind && a.names == b.names && a.target == b.target);
}

void resolve(Formula& formula, const Requirements& model, std::optional<ClassId> self,
             const SourceMap& sources) {
  FormulaResolver(model, sources, self).resolve(formula);
}

void resolve(Requirements& model, const SourceMap& sources) {
  for (ClassId id = 0; id < model.classes.size(); ++id)
    if (const Name& name = model.classes[id].name; !model.class_by_name.emplace(name.text, id).second)
      sources.fail(name.where, fmt::format("the class {} is declared twice", name.text));
  for (Class& owner : model.classes) resolve_attributes(owner, model, sources);
  for (ClassId id = 0; id < model.classes.size(); ++id) {
    check_parent(id, model, sources);
    for (Clause& clause : model.classes[id].clauses)
      FormulaResolver(
          model, sources, id,
          clause.event == Clause::Event::creation && clause.trigger && clause.role != Role::possibility)
          .resolve(clause.formula);
  }
  std::set<std::string_view> queries;
  for (Global& global : model.globals) {
    if (global.role != Role::constraint && !queries.insert(global.name.text).second)
      sources.fail(global.name.where, fmt::format("there is already a query named {}", global.name.text));
    resolve(global.formula, model, {}, sources);
  }
  std::set<std::string_view> bounded;
  for (const Bound& bound : model.bounds) {
    if (bound.name.text != "*") (void)class_named(bound.name, model, sources);
    if (!bounded.insert(bound.name.text).second)
      sources.fail(bound.name.where, fmt::format("{} already has a bound", bound.name.text));
  }
}

}  // namespace trawl::tropos
