#pragma once

#include "jobs/log/line.hpp"
#include "jobs/testrun/player.hpp"
#include "lang/contract/checker.hpp"
#include "model/specification.hpp"

namespace trawl::testrun {

/// The contract checker as the program under test.
class ContractMock : public Player {
 public:
  explicit ContractMock(contract::Contract contract);

  [[nodiscard]] std::string answer(std::string_view request) override;
  [[nodiscard]] bool has_quit() const noexcept override { return has_quit_; }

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

/// As Toolkit::player.
[[nodiscard]] std::unique_ptr<Player> contract_player(const Specification& specification,
                                                      std::uint64_t mutant);

}  // namespace trawl::testrun
