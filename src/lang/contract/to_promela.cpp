#include "lang/contract/to_promela.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lang/contract/checker.hpp"

namespace trawl::contract {
namespace {

/// Joins expressions, and leaves out those that are constant.
std::string joined(const std::vector<std::string>& parts, bool conjunction) {
  const std::string neutral = conjunction ? "true" : "false", decisive = conjunction ? "false" : "true";
  std::string text;
  std::size_t count = 0;
  for (const std::string& part : parts) {
    if (part == decisive) return decisive;
    if (part != neutral) text += (count++ == 0 ? "" : conjunction ? " && " : " || ") + part;
  }
  return count == 0 ? neutral : count == 1 ? text : '(' + text + ')';
}

std::string truth(bool value) { return value ? "true" : "false"; }

/// A rule's name is free text, and must not close its comment.
std::string comment(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c < ' ' || c == '*' || c == '\\' || c == '?'; }, '_');
  return "/* " + text + " */";
}

/// One event with one answer to each question about time.
class EventWriter {
 public:
  EventWriter(const Contract& contract, const Happening& event, Answers& answers, Time age = never)
      : contract_(contract), event_(event), answers_(answers), age_(age) {}

  std::string expression(const Condition& condition) {
    using Kind = Condition::Kind;
    std::vector<std::string> parts;
    switch (condition.kind) {
      case Kind::all:
      case Kind::any:
        for (const Condition& operand : condition.operands) {
          parts.push_back(expression(operand));
          if (parts.back() == truth(condition.kind == Kind::any)) break;
        }
        return joined(parts, condition.kind == Kind::all);
      case Kind::negation: {
        const std::string inner = expression(condition.operands.front());
        return inner == "true" || inner == "false" ? truth(inner == "false") : "!(" + inner + ')';
      }
      case Kind::held:
        for (const Index slot : slots_of(condition.subject, condition.role, condition.set))
          parts.push_back(fmt::format("(held[{}] > 0)", slot));
        return joined(parts, false);
      case Kind::count:
        return count(condition);
      case Kind::age:
        return truth(age_ != never
                         ? relates(age_, condition.relation, condition.low)
                         : holds_in_range(contract_, condition, answers_.to(0, age_ranges(contract_))));
      case Kind::moment:
      case Kind::date:
        return truth(answers_.to(question_of(contract_, condition), 2) == 0);
      case Kind::outcome:
        return truth((only(event_.outcome) & condition.subject) != 0);
      default:
        return truth(condition.subject == (condition.kind == Kind::name         ? event_.name
                                           : condition.kind == Kind::originator ? event_.originator
                                                                                : event_.responder));
    }
  }

  /// An option of a `do` or an `if`; empty if it can never be taken.
  std::string option(const std::string& cover) {
    const bool is_init = event_.name == init_name;
    std::vector<std::string> conditions;
    std::string choosing, acting;
    for (const Index index : is_init ? contract_.init_rules : contract_.names[event_.name].rules) {
      const Rule& rule = contract_.rules[index];
      if (event_.expiring != none && !rule.asks_for_timeouts) continue;
      if (conditions.emplace_back(expression(rule.condition)) == "false") continue;
      choosing += fmt::format("       fired[{}] = {};\n", index, conditions.back());
      acting += fmt::format("       if :: fired[{}] -> {} {}:: else -> skip fi;\n", index, comment(rule.name),
                            actions(rule.actions));
    }
    guards_.insert(guards_.begin(), cover);
    if (!is_init && event_.expiring == none) guards_.push_back(joined(conditions, false));
    const std::string guard = joined(guards_, true);
    if (guard == "false") return "";
    if (event_.expiring != none)
      acting += fmt::format("       held[{0}] = (renewed -> held[{0}] : 0);\n", event_.expiring);
    return fmt::format("  :: d_step {{\n       {} ->\n       forget();\n{}{}{}       conclude()\n     }}\n",
                       guard, choosing, acting, is_init ? "" : history());
  }

 private:
  std::vector<Index> slots_of(Index name, Index role, SetKind set) const {
    std::vector<Index> slots = contract_.names[name].covered_by;
    std::erase_if(slots, [&](Index slot) {
      return contract_.slots[slot].role != role || contract_.slots[slot].kind != set;
    });
    return slots;
  }

  std::string count(const Condition& condition) {
    const Standing unused(contract_);
    std::string least = "0", most = "0";
    for (const Index pattern : Occasion{contract_, unused, event_, 0, 0}.patterns(condition)) {
      most += fmt::format(" + seen[{}]", pattern);
      if (contract_.patterns[pattern].window == never) least += fmt::format(" + seen[{}]", pattern);
    }
    const auto at = [&](const std::string& sum) {
      return fmt::format("({} {} {})", sum, relation_symbols[static_cast<std::size_t>(condition.relation)],
                         condition.low);
    };
    if (least == most) return at(most);
    // The answer is free, if some count from `least` to `most` gives it.
    const bool answer = answers_.to(question_of(contract_, condition), 2) == 0;
    const std::string sign = answer ? "" : "!";
    const std::string between = fmt::format("({0} <= {1} && {1} <= {2})", least, condition.low, most);
    guards_.push_back(joined(
        {sign + at(least), sign + at(most), relates(0, condition.relation, 0) == answer ? between : "false"},
        false));
    return truth(answer);
  }

  std::string actions(const std::vector<Action>& list) {
    std::string text;
    for (const Action& action : list) {
      if (action.kind == Action::Kind::grant)
        text += fmt::format("held[{}] = {}; {}", action.slot, action.holding,
                            action.slot == event_.expiring ? "renewed = true; " : "");
      if (action.kind == Action::Kind::end)
        text += fmt::format("result = {}; ", static_cast<unsigned>(action.ending));
      if (action.kind == Action::Kind::remove)
        for (const Index slot : slots_of(action.name, action.role, action.set))
          text += fmt::format("held[{}] = 0; ", slot);
      for (Index slot = 0; action.kind == Action::Kind::reset && slot < contract_.slots.size(); ++slot)
        if (contract_.slots[slot].role == action.role) text += fmt::format("held[{}] = 0; ", slot);
      if (action.kind != Action::Kind::choose) continue;
      const std::string condition = expression(action.condition);
      const std::string when_true = actions(action.branches[0]);
      text +=
          fmt::format("if :: {} -> {}:: else -> {}fi; ", condition, when_true, actions(action.branches[1]));
    }
    return text.empty() ? "skip " : text;
  }

  std::string history() const {
    std::string text;
    for (const Index index : contract_.names[event_.name].counted_by)
      if (const Pattern& pattern = contract_.patterns[index];
          pattern.admits(event_.originator, event_.responder, event_.outcome))
        text += fmt::format("       seen[{0}] = (seen[{0}] < {1} -> seen[{0}] + 1 : {1});\n", index,
                            pattern.enough);
    return text + fmt::format("       latest = {};\n       printf(\"{}\\n\");\n",
                              code_of(event_.name, event_.outcome), label_of(contract_, event_));
  }

 public:
  static std::size_t code_of(Index name, Status outcome) {
    return 1 + name * outcome_marks.size() + static_cast<std::size_t>(outcome);
  }

 private:
  const Contract& contract_;
  Happening event_;
  Answers& answers_;
  Time age_;
  std::vector<std::string> guards_;
};

class PromelaWriter {
 public:
  explicit PromelaWriter(const FiniteContract& finite) : finite_(finite), contract_(finite.contract()) {}

  std::string write() {
    declarations();
    text_ += "\nactive proctype contract() {\n  if\n";
    options({}, "true", 0);
    text_ += "  fi;\n  do\n";
    for (Index name = 0; name < contract_.names.size(); ++name)
      if (contract_.names[name].members.empty()) operation(name);
    for (Index slot = 0; slot < contract_.slots.size(); ++slot) timeouts(slot);
    text_ +=
        "  :: d_step { timeout && compliant -> forget() }\n"
        "  :: ended && !compliant -> break\n"
        "  od\n}\n";
    for (const Property& property : finite_.text->properties.properties())
      text_ += fmt::format("\nltl p_{} {{ !started U (started && ({})) }}\n", property.name,
                           to_text(property.formula, atoms()));
    return std::move(text_);
  }

 private:
  void declarations() {
    const auto size = [](std::size_t count) { return std::max<std::size_t>(count, 1); };
    text_ = fmt::format("{}\n\nbyte held[{}]; /* 0, or the terms on which it was granted */\n",
                        comment("The contract " + contract_.file), size(contract_.slots.size()));
    for (Index slot = 0; slot < contract_.slots.size(); ++slot)
      text_ += fmt::format("  /* {}: {} */\n", slot, contract_.slot_text(slot));
    text_ += fmt::format(
        "int seen[{}]; /* the history */\nbool fired[{}]; /* by rule */\nshort latest; /* the last event */\n"
        "byte result;\nbool started, compliant, renewed;\n\n#define ended (result != 0)\n",
        size(contract_.patterns.size()), contract_.rules.size());
    for (unsigned ending = 1; ending <= static_cast<unsigned>(Ending::aborted); ++ending)
      text_ += fmt::format("#define ended_{} (result == {})\n", name_of(static_cast<Ending>(ending)), ending);
    for (Index name = 0; name < contract_.names.size(); ++name)
      for (std::size_t outcome = 0; outcome < outcome_marks.size(); ++outcome)
        text_ +=
            fmt::format("#define {}_{} (latest == {})\n", contract_.names[name].text, outcome_marks[outcome],
                        EventWriter::code_of(name, static_cast<Status>(outcome)));
    text_ += fmt::format(
        "\nshort i;\ninline forget() {{\n  for (i : 0 .. {}) {{ fired[i] = false }}\n  i = 0; latest = 0; "
        "compliant = false\n}}\n"
        "inline conclude() {{\n  for (i : 0 .. {}) {{ held[i] = (ended -> 0 : held[i]) }}\n"
        "  i = 0; renewed = false; started = true; compliant = true\n}}\n",
        contract_.rules.size() - 1, size(contract_.slots.size()) - 1);
  }

  void options(const Happening& event, const std::string& cover, Time age = never) {
    std::set<std::string> written;
    Answers answers;
    answers.for_all([&] {
      const std::string option = EventWriter(contract_, event, answers, age).option(cover);
      if (written.insert(option).second) text_ += option;
    });
  }

  void operation(Index name) {
    const auto roles = static_cast<Index>(contract_.roles.size());
    for (Index pair = 0; pair < roles * roles; ++pair) {
      const Index originator = pair / roles, responder = pair % roles;
      std::vector<std::string> entries;
      for (const Index slot : contract_.names[name].covered_by)
        for (std::size_t i = 0;
             contract_.slots[slot].role == originator && i < contract_.slots[slot].terms.size(); ++i)
          if (const Index named = contract_.slots[slot].terms[i].responder;
              named == none ? responder != originator : named == responder)
            entries.push_back(fmt::format("held[{}] == {}", slot, i + 1));
      for (unsigned outcome = 0; outcome < static_cast<unsigned>(Status::timeout); ++outcome)
        if (!entries.empty() && (finite_.generator.outcomes & only(static_cast<Status>(outcome))) != 0)
          options({name, originator, responder, static_cast<Status>(outcome)}, joined(entries, false));
    }
  }

  void timeouts(Index slot) {
    Standing holding(contract_);
    for (const Terms& terms : contract_.slots[slot].terms) {
      const unsigned held = ++holding.entries[slot].terms;
      if (terms.deadline != never)
        options(timeout_of(contract_, holding, slot), fmt::format("held[{}] == {}", slot, held),
                terms.absolute ? never : terms.deadline);
    }
  }

  std::string leaf_text(const Leaf& leaf) const {
    Answers unasked;
    if (leaf.kind == Leaf::Kind::event)
      return fmt::format("latest == {}", EventWriter::code_of(leaf.subject, leaf.outcome));
    if (leaf.kind == Leaf::Kind::fired) return fmt::format("fired[{}]", leaf.subject);
    if (leaf.kind == Leaf::Kind::verdict)
      return static_cast<Compliance>(leaf.subject) == Compliance::compliant ? "compliant" : "false";
    if (leaf.kind == Leaf::Kind::ended)
      return leaf.subject == none ? "ended" : fmt::format("result == {}", leaf.subject);
    return EventWriter(contract_, {}, unasked).expression(leaf.condition);
  }

  std::vector<std::string> atoms() const {
    const Text& text = *finite_.text;
    std::vector<std::string> all;
    // An atom of a formula is one leaf.
    for (AtomId atom = 0; atom < text.properties.atoms().size(); ++atom)
      static_cast<void>(text.properties.holds(atom, [&](std::uint32_t leaf) {
        all.push_back('(' + leaf_text(text.leaves[leaf]) + ')');
        return true;
      }));
    return all;
  }

  const FiniteContract& finite_;
  const Contract& contract_;
  std::string text_;
};

}  // namespace

std::string to_promela(const FiniteContract& finite) { return PromelaWriter(finite).write(); }

}  // namespace trawl::contract
