// A contract as it was written, with its names resolved.

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "trawl/description.hpp"

namespace trawl::contract {

using Time = Nanoseconds;
inline constexpr Time never = INT64_MAX;

/// A place in one of Contract's lists, or one of the values below.
using Index = std::uint32_t;
/// In a test or a query, `*`. Elsewhere, nobody or nothing.
inline constexpr Index none = UINT32_MAX;
inline constexpr Index undeclared = none - 1;
inline constexpr Index init_name = none - 2;

enum class Status : std::uint8_t { success, business_failure, technical_failure, init_failure, timeout };
inline constexpr std::array<std::string_view, 5> outcome_names{"Success", "BizFail", "TecFail", "InitFail",
                                                               "Timeout"};
inline constexpr std::array<std::string_view, 5> outcome_marks{"S", "BF", "TF", "IF", "TO"};
using Statuses = std::uint8_t;
[[nodiscard]] constexpr Statuses only(Status outcome) { return 1U << static_cast<unsigned>(outcome); }
inline constexpr Statuses any_outcome = 31;
inline constexpr Statuses any_failure = 14;

/// How a contract has ended. The first five after `running` are the outcomes.
enum class Ending : std::uint8_t { running, aborted = 6 };
[[nodiscard]] constexpr Ending ending_with(Status outcome) {
  return static_cast<Ending>(static_cast<unsigned>(outcome) + 1);
}

enum class Compliance : std::uint8_t { unknown, mismatched, out_of_context, compliant };
inline constexpr std::array<std::string_view, 4> compliance_names{"unknown", "mismatched", "out-of-context",
                                                                  "compliant"};

enum class SetKind : std::uint8_t { rights, obligations, prohibitions };
inline constexpr std::array<std::string_view, 3> set_names{"rights", "obligs", "prohibs"};

enum class Relation : std::uint8_t { equal, unequal, less, at_most, greater, at_least };
inline constexpr std::array<std::string_view, 6> relation_symbols{"==", "!=", "<", "<=", ">", ">="};
[[nodiscard]] bool relates(std::int64_t left, Relation relation, std::int64_t right);

/// What a grant says beside its holder and name.
struct Terms {
  Index responder = none;
  Time deadline = never;
  bool absolute = false;

  friend bool operator==(const Terms&, const Terms&) = default;
};

/// An entry that some rule grants.
struct Slot {
  Index role;
  SetKind kind;
  Index name;
  std::vector<Terms> terms;
};

/// An operation, or a composite obligation.
struct Name {
  std::string text;
  Place place;
  std::vector<Index> members;
  std::vector<Index> covered_by;  ///< slots
  std::vector<Index> rules;       ///< those whose match does not rule it out
  std::vector<Index> counted_by;  ///< patterns
};

/// Past events of one kind.
struct Pattern {
  Index name = none;
  Index originator = none;
  Index responder = none;
  Statuses outcomes = any_outcome;
  Time window = never;
  /// No condition can tell this many from more.
  std::uint32_t enough = 0;

  [[nodiscard]] bool admits(Index from, Index to, Status outcome) const {
    return (outcomes & only(outcome)) != 0 && (originator == none || originator == from) &&
           (responder == none || responder == to);
  }
};

/// The patterns that a query counts: one, or for `e.botype` one for each Name.
struct Query {
  std::vector<Index> patterns;
  bool by_event = false;

  friend bool operator==(const Query&, const Query&) = default;
};

enum class DatePart : std::uint8_t { weekday, day, month, year };

struct Condition {
  enum class Kind : std::uint8_t {
    all,
    any,
    negation,
    held,  ///< `subject` is a Name, in the set `set` of `role`
    name,
    originator,
    responder,
    outcome,  ///< `subject` is Statuses
    age,      ///< e.ts
    moment,   ///< e.timestamp lies in [low, high]
    date,     ///< its `part` lies in [low, high], which may wrap around
    count,
  };
  Kind kind = Kind::all;
  std::vector<Condition> operands;
  Index subject = none;
  Index role = none;
  SetKind set = SetKind::rights;
  Relation relation = Relation::equal;
  DatePart part = DatePart::day;
  std::int64_t low = 0;  ///< also the right side of `relation`
  std::int64_t high = 0;
  std::vector<Query> queries;

  friend bool operator==(const Condition&, const Condition&) = default;
};

struct Action {
  enum class Kind : std::uint8_t { grant, remove, choose, end, reset, pass };
  Kind kind = Kind::pass;
  Place place;
  std::string text;
  Index role = none;
  SetKind set = SetKind::rights;
  Index name = none;
  Terms terms;
  Ending ending = Ending::running;
  Condition condition;
  std::array<std::vector<Action>, 2> branches;  ///< then, else

  // From Contract::link().
  Index slot = none;
  std::uint8_t holding = 0;  ///< for Entry::terms
  Index first_branch = none;
};

struct Rule {
  std::string name;
  Place place;
  Condition condition;
  std::vector<Action> actions;
  bool asks_for_timeouts = false;
  bool asks_for_init = false;
};

struct Response {
  Index request;
  std::vector<Index> answers;
};

struct Invariant {
  std::string name;
  Place place;
  Condition condition;
};

/// A branch of an `if`. One that the text leaves out is no fault if it is never taken.
struct Branch {
  Place place;
  std::string text;
  bool written = true;
};

struct Contract {
  std::string file;
  std::vector<std::string> roles;
  std::vector<Name> names;
  /// By Compliance, how many rejected events end it; in the last place, of all three kinds. 0: no limit.
  std::array<std::uint32_t, 4> limits{};
  std::vector<Response> responses;
  std::vector<Invariant> invariants;
  std::vector<Rule> rules;
  std::vector<Pattern> patterns;
  Statuses named_outcomes = 0;

  // From link().
  std::vector<Slot> slots;  ///< in the order in which equal deadlines pass
  std::vector<Branch> branches;
  std::vector<Index> init_rules;
  std::vector<Time> age_constants;  ///< of `e.ts`, sorted
  /// The conditions on timestamps, dates and windows.
  std::vector<Condition> dated_conditions;
  bool has_dates = false;

  /// Works out the lists that follow from the rules, again after any change. Throws InputError.
  void link();

  /// These give `undeclared` for what they do not know.
  [[nodiscard]] Index role_named(std::string_view text) const;
  [[nodiscard]] Index name_named(std::string_view text) const;
  [[nodiscard]] Index slot_named(Index role, std::string_view set, Index name) const;
  [[nodiscard]] std::string_view name_text(Index name) const;
  /// "buyer.rights PO7DAY"
  [[nodiscard]] std::string slot_text(Index slot) const;
  /// The responder if there is just one other role.
  [[nodiscard]] Index other_role(Index role) const { return roles.size() == 2 ? 1 - role : none; }
  [[nodiscard]] bool asks_the_time() const { return !age_constants.empty() || !dated_conditions.empty(); }
  /// It has a deadline, or asks the time.
  [[nodiscard]] bool depends_on_time() const;
  [[nodiscard]] bool has_window(const Condition& condition) const;
};

/// Calls `visit` for each action, also inside an `if`.
template <class Actions, class Visit>
void each_action(Actions& actions, const Visit& visit) {
  for (auto& action : actions) {
    visit(action);
    for (auto& branch : action.branches) each_action(branch, visit);
  }
}

template <class Visit>
void each_condition(const Condition& condition, const Visit& visit) {
  visit(condition);
  for (const Condition& operand : condition.operands) each_condition(operand, visit);
}

/// Any letter case, long or short; `Fail` gives three.
[[nodiscard]] std::optional<Statuses> outcomes_named(std::string_view text);
[[nodiscard]] std::optional<Status> outcome_named(std::string_view text);
/// "PO7DAY_S" as its two parts.
[[nodiscard]] std::optional<std::pair<std::string_view, Status>> split_mark(std::string_view text);
[[nodiscard]] std::string_view name_of(Ending ending);
[[nodiscard]] bool same_word(std::string_view a, std::string_view b);

}  // namespace trawl::contract
