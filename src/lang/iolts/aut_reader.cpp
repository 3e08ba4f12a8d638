#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <unordered_map>

#include "lang/iolts/languages.hpp"
#include "model/lts/symbol.hpp"

namespace trawl::iolts {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

class AutReader {
 public:
  AutReader(const std::string& file, std::string_view text) : rest_(text) { automaton_.file = file; }

  Automaton read() {
    constexpr const char* header_form = "des (INITIAL, TRANSITIONS, STATES)";
    if (!next_line() || !line_.starts_with("des")) fail(line_, fmt::format("expected '{}'", header_form));
    const Triple header = split(line_.substr(3), header_form);
    states_ = number(header.last);
    automaton_.initial = state(header.first);
    const std::uint32_t declared = number(header.middle);
    Diagnostic wrong_count = at(header.middle);
    constexpr std::string_view shortest_line = "(0,a,0)";
    automaton_.transitions.reserve(std::min<std::size_t>(declared, rest_.size() / shortest_line.size()));

    while (next_line()) {
      const Triple parts = split(line_, "(FROM, LABEL, TO)");
      automaton_.transitions.push_back({.from = state(parts.first),
                                        .to = state(parts.last),
                                        .label = label(parts.middle),
                                        .line = number_});
    }
    if (automaton_.transitions.size() != declared) {
      wrong_count.message = fmt::format("the header declares {} transitions, but the file has {}", declared,
                                        automaton_.transitions.size());
      throw InputError(wrong_count);
    }
    automaton_.sort_transitions();
    return std::move(automaton_);
  }

 private:
  struct Triple {
    std::string_view first, middle, last;
  };

  bool next_line() {
    while (!rest_.empty()) {
      whole_line_ = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(whole_line_.size() + 1, rest_.size()));
      ++number_;
      line_ = trimmed(whole_line_);
      if (!line_.empty()) return true;
    }
    return false;
  }

  Diagnostic at(std::string_view part) const {
    const auto column = static_cast<std::uint32_t>(part.data() - whole_line_.data() + 1);
    return {.place = {automaton_.file, std::max(number_, 1U), column},
            .source_line = std::string(whole_line_)};
  }

  [[noreturn]] void fail(std::string_view part, std::string message, std::string hint = {}) const {
    Diagnostic diagnostic = at(part);
    diagnostic.message = std::move(message);
    diagnostic.hint = std::move(hint);
    throw InputError(diagnostic);
  }

  /// The outer fields are numbers, so the middle one may hold anything.
  Triple split(std::string_view text, const char* form) const {
    text = trimmed(text);
    const std::size_t first = text.find(',');
    const std::size_t last = text.rfind(',');
    if (!text.starts_with('(') || !text.ends_with(')') || first == last)
      fail(text, fmt::format("expected '{}'", form));
    return {trimmed(text.substr(1, first - 1)), trimmed(text.substr(first + 1, last - first - 1)),
            trimmed(text.substr(last + 1, text.size() - last - 2))};
  }

  std::uint32_t number(std::string_view text) const {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc{} || end != text.end()) fail(text, "expected a number from 0 to 4294967295");
    return value;
  }

  std::uint32_t state(std::string_view text) const {
    const std::uint32_t value = number(text);
    if (value >= states_)
      fail(text, fmt::format("state {} is out of range: the header declares {} states", value, states_),
           "states are numbered from 0");
    return value;
  }

  std::uint32_t label(std::string_view text) {
    if (text.starts_with('"')) {
      if (text.size() < 2 || !text.ends_with('"')) fail(text, "the label has no closing quote");
      text = text.substr(1, text.size() - 2);
    } else if (text.find_first_of("\",") != std::string_view::npos) {
      fail(text, "a label with a comma or a quote must be in double quotes");
    } else if (text.starts_with("“") || text.starts_with("”")) {
      fail(text, "the label is in typographic quotes", "use \"");
    }
    if (text.empty() || text == "?" || text == "!")
      fail(text, "the label is empty", "a silent step is 'tau'");
    if (text == "tau" || text == "i") return Automaton::none;
    if (text == delta_label || (text.starts_with('!') && text.substr(1) == delta_label))
      fail(text, "'delta' must not be written",
           "trawl works out where a model is quiescent; remove this line");
    const auto [entry, is_new] = label_numbers_.try_emplace(text, automaton_.labels.size());
    if (is_new) automaton_.labels.push_back({std::string(text), number_});
    return entry->second;
  }

  std::string_view rest_, whole_line_, line_;
  std::uint32_t number_ = 0;
  std::uint32_t states_ = 0;
  std::unordered_map<std::string_view, std::uint32_t> label_numbers_;
  Automaton automaton_;
};

}  // namespace

Automaton read_aut(const std::string& file, std::string_view text) { return AutReader(file, text).read(); }

}  // namespace trawl::iolts
