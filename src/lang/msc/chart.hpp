// A sequence-chart assertion, with its names resolved and its types checked.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/time.hpp"

namespace trawl::msc {

using Time = Nanoseconds;
inline constexpr Time never = INT64_MAX;

/// A place in one of Chart's lists.
using Index = std::uint32_t;
inline constexpr Index none = UINT32_MAX;

/// These four, or a record's index plus `first_record`.
using Type = Index;
inline constexpr Type bool_type = 0, int_type = 1, decimal_type = 2, string_type = 3, first_record = 4;
/// A decimal is a whole number of millionths, so that sums of money are exact, and the same in every monitor.
inline constexpr std::int64_t decimal_one = 1'000'000;

/// A field, a parameter or a variable. Values lie flat, a word for each bool, number and string in them.
struct Slot {
  std::string name;
  Type type = int_type;
  Index offset = 0;
};

struct Record {
  std::string name;
  std::vector<Slot> fields;
  std::vector<Type> words;
};

struct Expr {
  enum class Kind : std::uint8_t {
    number,  ///< also a bool
    text,
    variable,
    parameter,
    field,
    construct,
    call,
    in_state,
    unary,
    binary,
    choice,
  };
  Kind kind = Kind::number;
  Type type = int_type;
  std::int64_t value = 0;  ///< the number, or the index of what it names
  Index offset = 0;        ///< of a variable, parameter or field
  std::string text;        ///< a string's value, or an operator
  std::vector<Expr> operands;
  std::size_t depth = 1;  ///< through calls too
  std::size_t cost = 1;
};

struct Statement {
  enum class Kind : std::uint8_t { assign, choose, start, stop, fail, hook };
  Kind kind = Kind::fail;
  std::vector<Expr> operands;  ///< target and value; a condition; or a call
  std::vector<Statement> then, otherwise;
  Index subject = none;  ///< a timer, or for `fail` one of Chart::messages
  Time duration = 0;
};
using Block = std::vector<Statement>;

struct Function {
  std::string name;
  Type type = none;  ///< `none` for an action
  std::vector<Slot> parameters;
  std::optional<Expr> body;  ///< nothing for an extern
  Place place;
};

struct EventType {
  std::string name;
  std::vector<Slot> parameters;
  std::vector<Type> words;
  bool strict = false;
  std::vector<Index> rules;
};

struct ChartVariable : Slot {
  std::optional<Expr> initial;
};

struct ChartState {
  std::string name;
  Index region = none;
  Index task = none;
  Place place;
  bool is_final = false;
  bool is_implicit = false;
  std::vector<Index> regions;
  Block entry, exit;
};

/// States of which one is active. A task has one, and a composite state one or more.
struct Region {
  Index parent = none;
  std::vector<Index> states;
};

struct Task {
  std::string name;
  Index region = none;
  bool has_final = false;
};

struct End {
  Index task = none;  ///< `none` for `*`
  Index source = none;
  Index target = none;  ///< `none` if it stays
  /// The outermost states that a move leaves and enters.
  Index left = none, entered = none;
};

struct Rule {
  std::vector<End> ends;  ///< the sender's first
  Index event = none;
  Index timer = none;
  std::vector<Slot> parameters;
  std::optional<Expr> guard;
  Block action;
  Place place;
  std::string text;   ///< all of it
  std::string label;  ///< what follows the ends
};

/// Turns an event of a model into a message, or into time.
struct ChartBinding {
  std::string pattern;
  Place place;
  Time advance = 0;
  Index event = none, from = none, to = none;
  /// Group n is the parameters 2n, as an int, and 2n + 1, as a string.
  std::vector<Expr> arguments;
  std::vector<Index> numeric_groups;
  Index groups = 0;  ///< the highest that is used
  Index key = none;
};

struct Chart {
  std::string name;
  Place place;
  std::vector<Record> records;
  std::vector<EventType> events;
  std::vector<ChartVariable> variables;
  std::vector<Type> words;  ///< of all variables
  std::vector<std::string> timers;
  std::vector<Function> functions;
  std::vector<Task> tasks;
  std::vector<ChartState> states;
  std::vector<Region> regions;
  std::vector<Rule> rules;
  std::vector<Index> eventless;
  /// What a failure can say. Those of `strict` follow the first two, one for each event.
  std::vector<std::string> messages;
  std::vector<ChartBinding> bindings;
  std::vector<Diagnostic> warnings;

  static constexpr Index division_message = 0, settling_message = 1;
  static constexpr std::size_t most_eventless_firings = 10'000;
  std::vector<Index> strict_messages;  ///< by event

  [[nodiscard]] Index width(Type type) const {
    return type < first_record ? 1 : static_cast<Index>(records[type - first_record].words.size());
  }
  [[nodiscard]] std::vector<Type> words_of(Type type) const {
    return type < first_record ? std::vector{type} : records[type - first_record].words;
  }
  [[nodiscard]] std::string type_name(Type type) const;
  /// "TA.Bidding"
  [[nodiscard]] std::string state_name(Index state) const {
    return tasks[states[state].task].name + '.' + states[state].name;
  }
  [[nodiscard]] Index parent(Index state) const { return regions[states[state].region].parent; }
  /// Throws InputError if it has hooks, which only generated code can call.
  void refuse_externs() const;
};

/// The index of the item with this name, or `none`.
template <class Item>
[[nodiscard]] Index index_of(const std::vector<Item>& items, std::string_view name) {
  for (Index i = 0; i < items.size(); ++i)
    if (items[i].name == name) return i;
  return none;
}

[[nodiscard]] bool can_fail(const Block& block);
/// Whether each rule for a message can fail at once, so that to fire none is what the assertion asks for.
[[nodiscard]] bool only_forbids(const Chart& chart);
/// "30s", "1500ms"
[[nodiscard]] std::string duration_text(Time duration);
[[nodiscard]] std::optional<Time> read_duration(std::string_view text);
/// As a literal of the language.
[[nodiscard]] std::string quoted(std::string_view text);

}  // namespace trawl::msc
