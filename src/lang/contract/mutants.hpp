#pragma once

#include "lang/contract/contract.hpp"

namespace trawl::contract {

/// One small change of a contract.
struct Mutation {
  enum class Kind : std::uint8_t { drop_rule, drop_action, change_set };
  Kind kind;
  Index rule;
  std::size_t action = 0;  ///< in the order of each_action()
  SetKind set = SetKind::rights;
  Place place;
  std::string text;
};

[[nodiscard]] std::vector<Mutation> mutations_of(const Contract& contract);
[[nodiscard]] Contract mutated(Contract contract, const Mutation& mutation);

}  // namespace trawl::contract
