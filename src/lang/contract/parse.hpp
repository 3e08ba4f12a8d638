#pragma once

#include "lang/contract/contract.hpp"
#include "model/property_set.hpp"

namespace trawl::contract {

/// A test of one state of the finite model.
struct Leaf {
  enum class Kind : std::uint8_t {
    // Of the last event. Formulas can name these.
    event,  ///< `subject` is a Name
    fired,  ///< `subject` is a rule
    verdict,
    // Of the state.
    condition,
    ended,  ///< `subject` is an Ending, or `none`
    // For the automatic checks.
    idle,         ///< nobody has a right or an obligation
    stopped,      ///< nothing more can happen
    torn,         ///< a role may not do what it may or must
    owed,         ///< `subject` is a slot that has been held since before the last event
    unanswered,   ///< `subject` is a Response
    unsolicited,  ///< the last event answered nothing
    left_open,    ///< it ended the contract in Success, with an obligation open
    ambiguous,    ///< the order of its rules matters
    used,         ///< it has the item `subject` of CoverageLayout, such as a rule
  };
  Kind kind;
  Index subject = none;
  Status outcome = Status::success;
  Condition condition;

  [[nodiscard]] bool is_event_atom() const { return kind <= Kind::verdict; }
};

/// A contract file, with the formulas about it.
struct Text {
  Contract contract;
  PropertySet properties;
  std::vector<Leaf> leaves;
};

/// Throws InputError.
[[nodiscard]] Text parse(const std::string& file, const std::string& text,
                         const std::vector<OutsideText>& outside = {});

}  // namespace trawl::contract
