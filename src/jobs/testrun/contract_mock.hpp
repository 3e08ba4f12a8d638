#pragma once

#include "jobs/log/line.hpp"
#include "lang/contract/checker.hpp"

namespace trawl::testrun {

/// The contract checker as the program under test.
class ContractMock {
 public:
  explicit ContractMock(contract::Contract contract);

  /// The reply to one line of the adapter protocol.
  [[nodiscard]] std::string answer(std::string_view request);
  [[nodiscard]] bool has_quit() const noexcept { return has_quit_; }

 private:
  std::string dispatch(const logs::Value& request, const logs::Line& line);

  contract::Contract contract_;
  contract::Checker checker_;
  contract::Standing standing_;
  contract::Compliance verdict_ = contract::Compliance::compliant;
  bool has_started_ = false;
  bool has_quit_ = false;
  logs::LineParser parser_;
};

}  // namespace trawl::testrun
