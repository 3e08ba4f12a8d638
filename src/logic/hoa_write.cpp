#include <fmt/core.h>

#include "logic/hoa.hpp"

namespace trawl::logic {
namespace {

std::string label_text(const Conditions& conditions, Condition condition) {
  if (condition <= every_letter) return condition == every_letter ? "t" : "f";
  const Conditions::Node& node = conditions.node(condition);
  const auto branch = [&](const char* sign, Condition rest) {
    const std::string literal = fmt::format("{}{}", sign, node.variable);
    return rest == every_letter ? literal : fmt::format("{} & ({})", literal, label_text(conditions, rest));
  };
  if (node.if_false == no_letter) return branch("", node.if_true);
  if (node.if_true == no_letter) return branch("!", node.if_false);
  return branch("", node.if_true) + " | " + branch("!", node.if_false);
}

std::string in_quotes(const std::string& name) {
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

/// One edge for each combination of sets, from `set` on, that some of the letters have.
void write_edges(Automaton& automaton, const Transition& transition, Condition letters, std::uint32_t set,
                 const std::string& marks, std::string& text) {
  Conditions& conditions = automaton.conditions;
  if (letters == no_letter) return;
  if (set == automaton.sets) {
    text += fmt::format("[{}] {}{}\n", label_text(conditions, letters), transition.target,
                        marks.empty() ? "" : " {" + marks.substr(1) + '}');
    return;
  }
  const Condition gap = transition.label.gap(set);
  write_edges(automaton, transition, conditions.without(letters, gap), set + 1,
              fmt::format("{} {}", marks, set), text);
  write_edges(automaton, transition, conditions.both(letters, gap), set + 1, marks, text);
}

}  // namespace

std::string write_hoa(Automaton automaton, const std::vector<std::string>& names) {
  std::string text =
      fmt::format("HOA: v1\nStates: {}\nStart: 0\nAP: {}", automaton.states.size(), automaton.atoms.size());
  for (const std::uint32_t atom : automaton.atoms) text += ' ' + in_quotes(names.at(atom));
  text += fmt::format("\nacc-name: generalized-Buchi {0}\nAcceptance: {0} ", automaton.sets);
  for (std::uint32_t set = 0; set < automaton.sets; ++set)
    text += fmt::format("{}Inf({})", set == 0 ? "" : "&", set);
  text += "\nproperties: trans-labels explicit-labels trans-acc\n--BODY--\n";
  for (std::size_t state = 0; state < automaton.states.size(); ++state) {
    text += fmt::format("State: {}\n", state);
    for (const Transition& transition : automaton.states[state]) {
      write_edges(automaton, transition, transition.label.guard, 0, "", text);
    }
  }
  return text + "--END--\n";
}

}  // namespace trawl::logic
