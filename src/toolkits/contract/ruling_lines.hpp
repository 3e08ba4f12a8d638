#pragma once

#include "toolkits/contract/contract_events.hpp"

namespace trawl::contract {

/// The output of `monitor` for a contract: a JSON line for each event.
class RulingLines {
 public:
  explicit RulingLines(const Contract& contract);

  /// `key` and `time` may be empty. `logged` is read only for names that are not declared.
  void add(const logs::Line& place, std::string_view key, std::string_view time, const Logged* logged,
           const Happening& event, const Ruling& ruling, const Standing& standing);

  std::string text;  ///< the caller takes it

 private:
  const Contract& contract_;
  std::vector<std::string> rule_names_;
};

}  // namespace trawl::contract
