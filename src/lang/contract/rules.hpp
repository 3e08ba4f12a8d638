// The rule interpreter. The checker, the finite model and the search for times differ only in their Clock.

#pragma once

#include <span>

#include "lang/contract/contract.hpp"

namespace trawl::contract {

struct Entry {
  Time granted = 0;
  std::uint8_t terms = 0;  ///< 0 if it is not held, and else one more than its place in Slot::terms

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// Where one run of a contract stands.
struct Standing {
  explicit Standing(const Contract& contract)
      : entries(contract.slots.size()), counts(contract.patterns.size()) {}

  std::vector<Entry> entries;
  std::vector<std::uint32_t> counts;
  /// For the patterns with a window, the times of at least the last Pattern::enough events, oldest first.
  std::vector<std::vector<Time>> recent;
  std::array<std::uint32_t, 4> rejected{};  ///< as Contract::limits
  Ending ending = Ending::running;

  friend bool operator==(const Standing&, const Standing&) = default;
};

struct Happening {
  Index name = init_name;
  Index originator = none;
  Index responder = none;
  Status outcome = Status::success;
  Index expiring = none;  ///< the slot of a timeout

  friend bool operator==(const Happening&, const Happening&) = default;
};

/// What became of one event.
struct Ruling {
  Compliance verdict = Compliance::compliant;
  bool violation = false;
  bool unhandled = false;
  std::vector<Index> rules;
  std::vector<Index> branches;
  std::vector<Index> granted;    ///< slots
  std::vector<Index> removed;    ///< slots
  std::vector<Index> left_open;  ///< the obligations at the end
};

/// What a condition on time is about.
struct Occasion {
  const Contract& contract;
  const Standing& standing;
  const Happening& event;
  Time now;
  Time granted;  ///< of the youngest entry that covers the event

  /// The patterns of a Condition::Kind::count.
  [[nodiscard]] std::vector<Index> patterns(const Condition& condition) const;
};

class Clock {
 public:
  virtual ~Clock() = default;
  /// Decides a condition on `e.ts`, a timestamp, a date or a window.
  [[nodiscard]] virtual bool holds(const Condition& condition, const Occasion& occasion) = 0;
};

/// For events with true times.
class RealClock : public Clock {
 public:
  bool holds(const Condition& condition, const Occasion& occasion) override;
};

/// Judges the event and lets it take effect. With `instead`, those rules are the enabled ones, in that order.
void process(const Contract& contract, Standing& standing, const Happening& event, Time now, Clock& clock,
             Ruling& ruling, std::optional<std::span<const Index>> instead = {});

/// For a condition that asks nothing of an event.
[[nodiscard]] bool holds_in(const Contract& contract, const Standing& standing, const Condition& condition);

/// Of an entry that is held.
[[nodiscard]] const Terms& terms_of(const Contract& contract, const Standing& standing, Index slot);
/// `never` also if it is not held.
[[nodiscard]] Time deadline_of(const Contract& contract, const Standing& standing, Index slot);
[[nodiscard]] bool covers(const Contract& contract, const Standing& standing, Index slot,
                          const Happening& event);
[[nodiscard]] Happening timeout_of(const Contract& contract, const Standing& standing, Index slot);

/// Runs `attempt` once for each way to answer the questions that it asks, the same each time it asks one.
class Answers {
 public:
  /// A number below `options`.
  std::size_t to(std::size_t question, std::size_t options);

  /// A call from within an attempt keeps the answers that were given so far.
  template <class Attempt>
  void for_all(const Attempt& attempt) {
    for (const std::size_t fixed = given_.size();; ++given_.back().answer) {
      attempt();
      while (given_.size() > fixed && given_.back().answer + 1 == given_.back().options) given_.pop_back();
      if (given_.size() == fixed) return;
    }
  }

 private:
  struct Given {
    std::size_t question, answer, options;
  };
  std::vector<Given> given_;
};

/// A number for Answers::to(), the same for equal conditions. All conditions on `e.ts` have 0.
[[nodiscard]] std::size_t question_of(const Contract& contract, const Condition& condition);

/// The constants of `e.ts` cut time into ranges: below the first, at it, between it and the next, and so on.
[[nodiscard]] inline std::size_t age_ranges(const Contract& contract) {
  return 2 * contract.age_constants.size() + 1;
}
[[nodiscard]] bool holds_in_range(const Contract& contract, const Condition& condition, std::size_t range);

}  // namespace trawl::contract
