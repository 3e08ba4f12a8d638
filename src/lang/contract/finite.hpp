// A contract's runs as a finite graph.

#pragma once

#include <memory>

#include "lang/contract/parse.hpp"
#include "lang/contract/rules.hpp"

namespace trawl::contract {

/// Which events the parties try, and how time is seen.
struct Generator {
  /// 4: those that comply. 3: those that an entry covers. 2: any operation. 1: an undeclared one too.
  unsigned category = 4;
  std::uint32_t rejections = 1;  ///< in one run
  Statuses outcomes = 0;
  /// By how much a tick ages the entries. 0: they have no age, and any deadline may pass at any moment.
  Time quantum = 0;
};

struct Situation {
  /// The time is always 0, so Entry::granted is minus the age.
  Standing standing;
  std::uint32_t rejections = 0;
  bool expiring = false;  ///< several deadlines are passing at one moment
  /// For each Response, the bits below.
  std::vector<std::uint8_t> responses;
  /// For each leaf, whether it is true of the last event.
  std::vector<std::uint8_t> marks;

  static constexpr std::uint8_t may_answer = 1, must_answer = 2;
};

struct Move {
  enum class Kind : std::uint8_t {
    event,
    tick,
    rest,  ///< after the last event of a run, the atoms about it become false
  };
  Kind kind;
  Situation target;
  Happening event;
  Ruling ruling;
  /// It rests on a guess about a date or a window.
  bool guessed = false;
  /// With Leaf::Kind::ambiguous, two rules whose order matters.
  std::optional<std::pair<Index, Index>> clash;
  /// With FiniteContract::weighs_rules, those without which the event would go otherwise.
  std::vector<Index> needed;
};

/// The parts of Stepper::coverage(), each from this index on. The last three need
/// FiniteContract::weighs_rules.
struct CoverageLayout {
  explicit CoverageLayout(const Contract& contract)
      : branches(contract.rules.size()),
        operations(branches + contract.branches.size()),
        needed_rules(operations + contract.names.size()),
        unhandled_slots(needed_rules + contract.rules.size()),
        only_guesses(unhandled_slots + contract.slots.size()) {}

  std::size_t branches, operations, needed_rules, unhandled_slots;
  std::size_t only_guesses;  ///< in some state, every event rests on a date or a window
};

/// The rules, branches and operation that an event uses, and the rules that it needs, as places in the
/// coverage.
[[nodiscard]] std::vector<std::size_t> items_of(const Contract& contract, const Move& move);

class FiniteContract {
 public:
  /// Further leaves change no state's moves, nor their order.
  FiniteContract(std::shared_ptr<const Text> text, Generator generator, std::vector<Leaf> further = {});

  [[nodiscard]] std::vector<Move> starts() const;
  [[nodiscard]] std::vector<Move> moves(const Situation& from) const;
  [[nodiscard]] bool holds(std::uint32_t leaf, const Situation& situation) const;
  /// A prohibition, and a right or obligation against it, as slots.
  [[nodiscard]] std::optional<std::pair<Index, Index>> tear_in(const Standing& standing) const;

  [[nodiscard]] State encode(const Situation& situation) const;
  [[nodiscard]] Situation decode(StateView state) const;

  [[nodiscard]] const Contract& contract() const { return text->contract; }

  std::shared_ptr<const Text> text;
  Generator generator;
  std::vector<Leaf> leaves;  ///< the text's, then the further ones
  bool weighs_rules = false;
  /// Labels end in the rules and branches that were taken, where the time decides them.
  bool tells_rules = false;

 private:
  void attempt(const Situation& from, const Happening& event, std::vector<Move>& found) const;
  void try_operation(const Situation& from, Index name, std::vector<Move>& found) const;
  [[nodiscard]] bool differs(const Situation& from, const Move& move, std::span<const Index> rules,
                             Answers& answers) const;
  void mark(const Situation& from, Move& move) const;
  [[nodiscard]] Index due(const Standing& standing) const;
  [[nodiscard]] bool has_age(const Standing& standing, Index slot) const;
  bool tick(Standing& standing) const;
  [[nodiscard]] bool is_stopped(const Situation& situation) const;
};

/// Half the greatest common divisor of the deadlines and the constants of `e.ts`, in whole seconds.
[[nodiscard]] Time default_quantum(const Contract& contract);
/// Their greatest common divisor; 0 if there are none.
[[nodiscard]] Time common_duration(const Contract& contract);

}  // namespace trawl::contract
