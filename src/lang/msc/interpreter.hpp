#pragma once

#include <span>

#include "base/varint.hpp"
#include "lang/msc/chart.hpp"

namespace trawl::msc {

/// A bool, an int, a decimal in millionths, or the address of a std::string.
using Word = std::int64_t;
[[nodiscard]] inline Word word_for(const std::string& text) { return reinterpret_cast<Word>(&text); }
[[nodiscard]] inline const std::string& text_of(Word word) {
  return *reinterpret_cast<const std::string*>(word);
}

struct Instance {
  /// The variables, then each timer's deadline, then each region's active state. They lie together because a
  /// monitor with many instances waits for memory.
  std::vector<Word> words;
  /// By offset, the variables that are strings; empty if there are none.
  std::vector<std::string> texts;
  Time clock = 0;
  bool success = true;
};

/// In a ChartMessage, it fits every end of a rule.
inline constexpr Index any_party = none - 1;

/// A party that is not declared is `none`.
struct ChartMessage {
  Index event = none, from = none, to = none;
  std::span<const Word> arguments;
};

struct ChartFailure {
  Index message;
  Time time;
};

/// Runs the instances of one chart without externs, on one thread.
class Interpreter {
 public:
  explicit Interpreter(const Chart& chart);

  void start(Instance& instance, Time now);
  /// Returns whether a rule fired.
  bool deliver(Instance& instance, const ChartMessage& message);
  /// Expires the first timer whose deadline is before `time`. False if there is none.
  bool expire_one(Instance& instance, Time time);
  void advance(Instance& instance, Time time);
  /// Expires the timers that are running now, once each, and with `until_decided` only while it is pending.
  void expire_running(Instance& instance, bool until_decided);

  [[nodiscard]] Time next_deadline(const Instance& instance) const;
  [[nodiscard]] bool is_active(const Instance& instance, Index state) const {
    return instance.words[states_at_ + chart_.states[state].region] == state;
  }
  [[nodiscard]] bool is_finished(const Instance& instance) const;
  [[nodiscard]] bool is_pending(const Instance& instance) const {
    return instance.success && !is_finished(instance);
  }
  [[nodiscard]] std::vector<std::string> active_states(const Instance& instance) const;
  /// The words of a variable. Its strings are the instance's.
  [[nodiscard]] std::vector<Word> value_of(const Instance& instance, const Slot& variable) const;

  /// The words of the expressions, one after the other. They last until the next call.
  [[nodiscard]] std::span<const Word> evaluate(Instance& instance, std::span<const Expr> expressions,
                                               std::span<const Word> parameters = {});

  /// With the time that is left in place of each deadline, and without the clock.
  void encode(const Instance& instance, StateWriter& out) const;
  [[nodiscard]] Instance decode(StateReader& in) const;

  Index delivered_by = none;           ///< the rule that the last message fired
  std::vector<ChartFailure> failures;  ///< the caller clears it
  /// A byte for each rule that has fired, then for each state that has been entered.
  std::vector<std::uint8_t> exercised;

 private:
  void push(const Expr& expr);
  Word scalar(const Expr& expr);
  Word operate(const Expr& expr);
  bool are_equal(const Expr& left, const Expr& right);
  void assign(Index offset, const Expr& value);
  void run(const Block& block);
  void fail(Index message);
  bool try_rule(Index index);
  void settle();
  void expire(std::size_t timer);
  void run_actions(Index state, bool entering);
  void deactivate(Index state);
  void activate(Index state);
  Word& active(Index region) { return instance_->words[states_at_ + region]; }
  void begin(Instance& instance, std::span<const Word> parameters = {});

  const Chart& chart_;
  const std::size_t timers_at_, states_at_;
  Instance* instance_ = nullptr;
  std::vector<Word> stack_;
  std::size_t frame_ = 0;
};

/// A value of this type, which is taken off the front of `words`: `Flight(3, 1)`.
[[nodiscard]] std::string value_text(const Chart& chart, Type type, std::span<const Word>& words);
/// `AL1 -> TA : bid(Flight(3, 1))`
[[nodiscard]] std::string message_text(const Chart& chart, const ChartMessage& message);

}  // namespace trawl::msc
