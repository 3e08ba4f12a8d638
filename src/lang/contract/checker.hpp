#pragma once

#include <functional>
#include <stdexcept>

#include "lang/contract/rules.hpp"

namespace trawl::contract {

/// A rule has granted a deadline that is not in the future.
class PastDeadline : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Judges the runs of one contract as they happen. Without a time, conditions on time count as true. Its
/// functions throw PastDeadline.
class Checker {
 public:
  using Moment = std::optional<Time>;
  /// Hears of each event, timeouts too, when it has taken effect.
  using Listener = std::function<void(const Happening&, Moment, const Ruling&, const Standing&)>;

  Checker(const Contract& contract, Listener listener)
      : contract_(contract), listener_(std::move(listener)) {}

  /// Lets the deadlines pass that are earlier than `now`.
  void advance(Standing& standing, Time now);
  /// Any event, and `init` first. A timeout makes the entry of that name expire at once, if there is one.
  void deliver(Standing& standing, Happening event, Moment now);

  /// The slot whose deadline passes next, or `none`.
  [[nodiscard]] Index next_due(const Standing& standing) const;

 private:
  void take(Standing& standing, const Happening& event, Moment now);

  const Contract& contract_;
  Listener listener_;
  Ruling ruling_;
};

/// "OFFER_S". Parties that the contract does not imply follow in brackets, as in "OFFER_S(buyer,seller)", and
/// so does the set of a timeout, as in "PAY_TO(buyer.obligs)".
[[nodiscard]] std::string label_of(const Contract& contract, const Happening& event);
/// The inverse, or nothing for text of another form. Parties that are left out are `none`.
[[nodiscard]] std::optional<Happening> read_label(const Contract& contract, std::string_view label);
/// Fills in the parties that are `none`, and the slot of a timeout, from the entries that are held.
void complete(const Contract& contract, const Standing& standing, Happening& event);

/// Appends `"result":...,"rop":{...}` in JSON.
void append_standing(std::string& out, const Contract& contract, const Standing& standing);
/// What an adapter answers, in JSON.
[[nodiscard]] std::string reply_text(const Contract& contract, Compliance verdict, const Standing& standing);
/// The event as a line of a log, without its end.
[[nodiscard]] std::string log_line(const Contract& contract, const Happening& event, std::string_view time);

}  // namespace trawl::contract
