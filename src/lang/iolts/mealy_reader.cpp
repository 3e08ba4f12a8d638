#include "lang/iolts/mealy_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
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
    for (const DotGraph::Node& node : graph_.nodes) {
      line_ = node.marked_initial_at.value_or(line_);
      if (node.marked_initial_at) mark_initial(static_cast<std::uint32_t>(automaton_.state_names.size()));
      automaton_.state_names.push_back(node.name);
    }
    for (const DotGraph::Arrow& arrow : graph_.arrows)
      for (const std::string_view line : arrow.label)
        if (std::ranges::count(line, '/') == 1) known_starts_.insert(start_of(line));
    for (const DotGraph::Arrow& arrow : graph_.arrows) {
      line_ = arrow.line;
      const DotGraph::Node& source = graph_.nodes[arrow.from];
      if (!source.is_invisible || (!arrow.label.empty() && !source.name.starts_with("__start")))
        add_arrow(arrow);
      else if (std::ranges::any_of(arrow.label,
                                   [](const std::string& text) { return text.find('/') != text.npos; }))
        fail("the arrow to the initial state cannot have an input or an output");
      else
        mark_initial(arrow.to);
    }
    if (automaton_.transitions.empty()) fail("this graph has no transitions");
    automaton_.initial = initial_ ? *initial_ : first_state();
    automaton_.sort_transitions();
    return std::move(automaton_);
  }

 private:
  [[noreturn]] void fail(std::string message, std::string hint = {}) const {
    throw InputError(Diagnostic{
        .place = {automaton_.file, line_}, .message = std::move(message), .hint = std::move(hint)});
  }

  void mark_initial(std::uint32_t state) {
    if (std::exchange(initial_, state).value_or(state) != state)
      fail("a second state is marked as the initial one");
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

  /// Up to the first slash, and with it.
  static std::string_view start_of(std::string_view line) { return line.substr(0, line.find('/') + 1); }

  /// The slash between input and output. Learners join several outputs with slashes too, but they try each
  /// input in each state, so another label mostly shows where the input ends.
  std::size_t dividing_slash(std::string_view line) const {
    const bool is_clear = line.find("/ /") == line.npos;
    if (is_clear && known_starts_.contains(start_of(line))) return line.find('/');
    const std::size_t at = line.find(" / ");
    if (!is_clear || at == line.npos || (at + 1 != line.find('/') && at != line.rfind(" / ")))
      fail(fmt::format("the label '{:.60}' is not one input and one output", line),
           "write \"INPUT / OUTPUT\"; with blanks around that slash, the names may have others");
    return at + 1;
  }

  void add_arrow(const DotGraph::Arrow& arrow) {
    const std::vector<std::string>& lines = arrow.label;
    // Some tools write the output under the input.
    if (lines.size() == 2 && lines[0].find('/') == std::string::npos)
      return add_transitions(arrow, lines[0], lines[1]);
    if (lines.empty()) fail("this arrow has no label", "a Mealy machine's label is \"INPUT / OUTPUT\"");
    for (const std::string_view line : lines) {
      const std::size_t at = dividing_slash(line);
      add_transitions(arrow, line.substr(0, at), line.substr(at + 1));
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
  std::unordered_set<std::string_view> known_starts_;  ///< of the labels with one slash
  std::optional<std::uint32_t> initial_;
  std::uint32_t line_ = 1;
};

}  // namespace

Automaton read_mealy(const std::string& file, std::string_view text) {
  return MealyReader(file, text).read();
}

}  // namespace trawl::iolts
