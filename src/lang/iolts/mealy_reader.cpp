#include "lang/iolts/mealy_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "lang/iolts/dot_graph.hpp"
#include "model/lts/symbol.hpp"

namespace trawl::iolts {
namespace {

class MealyReader {
 public:
  MealyReader(const std::string& file, std::string_view text) : graph_(read_dot(file, text)) {
    automaton_.file = file;
    automaton_.is_mealy = true;
  }

  Automaton read() && {
    for (const DotGraph::Node& node : graph_.nodes) automaton_.state_names.push_back(node.name);
    std::optional<std::uint32_t> initial;
    for (const DotGraph::Arrow& arrow : graph_.arrows) {
      line_ = arrow.line;
      const DotGraph::Node& source = graph_.nodes[arrow.from];
      if (!source.is_invisible || (!arrow.label.empty() && !source.name.starts_with("__start")))
        add_arrow(arrow);
      else if (std::ranges::any_of(arrow.label,
                                   [](const std::string& text) { return text.find('/') != text.npos; }))
        fail("the arrow to the initial state cannot have an input or an output");
      else if (std::exchange(initial, arrow.to).value_or(arrow.to) != arrow.to)
        fail("a second state is marked as the initial one");
    }
    if (automaton_.transitions.empty()) fail("this graph has no transitions");
    automaton_.initial = initial ? *initial : first_state();
    automaton_.sort_transitions();
    return std::move(automaton_);
  }

 private:
  [[noreturn]] void fail(std::string message, std::string hint = {}) const {
    throw InputError(Diagnostic{
        .place = {automaton_.file, line_}, .message = std::move(message), .hint = std::move(hint)});
  }

  /// Without an arrow, tools write the initial state first.
  std::uint32_t first_state() const {
    std::uint32_t first = Automaton::none;
    for (const DotGraph::Arrow& arrow : graph_.arrows) first = std::min(first, arrow.from);
    return first;
  }

  static std::string_view stripped(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    return text.substr(0, text.find_last_not_of(" \t") + 1);
  }

  void add_arrow(const DotGraph::Arrow& arrow) {
    const std::vector<std::string>& lines = arrow.label;
    // Some tools write the output under the input.
    if (lines.size() == 2 && lines[0].find('/') == std::string::npos)
      return add_transitions(arrow, lines[0], lines[1]);
    if (lines.empty()) fail("this arrow has no label", "a Mealy machine's label is \"INPUT / OUTPUT\"");
    for (const std::string_view line : lines) {
      const bool is_spaced = line.find(" / ") != line.npos;
      const std::string_view slash = is_spaced ? " / " : "/";
      const std::size_t at = line.find(slash);
      if (at == line.npos || at != line.rfind(slash))
        fail(fmt::format("the label '{:.60}' is not one input and one output", line),
             "write \"INPUT / OUTPUT\"; with blanks around that slash, the names may have others");
      add_transitions(arrow, line.substr(0, at), line.substr(at + slash.size()));
    }
  }

  /// `inputs` may be several, as in "a | b".
  void add_transitions(const DotGraph::Arrow& arrow, std::string_view inputs, std::string_view output) {
    output = stripped(output);
    if (output == delta_label) fail("an output cannot be named 'delta'", "for no output, write \"INPUT / \"");
    for (std::size_t from = 0, to = 0; to != inputs.npos; from = to + 3) {
      to = inputs.find(" | ", from);
      const std::string input(stripped(inputs.substr(from, to - from)));
      if (input.empty()) fail("this label has no input");
      std::uint32_t between = arrow.to;
      if (!output.empty()) {
        between = static_cast<std::uint32_t>(automaton_.state_names.size());
        automaton_.state_names.push_back(graph_.nodes[arrow.from].name + '?' + input);
        add_step(between, '!' + std::string(output), arrow.to);
      }
      add_step(arrow.from, '?' + input, between);
    }
  }

  void add_step(std::uint32_t from, const std::string& label, std::uint32_t to) {
    const auto [entry, is_new] = label_numbers_.try_emplace(label, automaton_.labels.size());
    if (is_new) automaton_.labels.push_back({label, line_});
    automaton_.transitions.push_back({.from = from, .to = to, .label = entry->second, .line = line_});
  }

  const DotGraph graph_;
  Automaton automaton_;
  std::unordered_map<std::string, std::uint32_t> label_numbers_;
  std::uint32_t line_ = 1;
};

}  // namespace

Automaton read_mealy(const std::string& file, std::string_view text) {
  return MealyReader(file, text).read();
}

}  // namespace trawl::iolts
