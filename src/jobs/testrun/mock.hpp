#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <string_view>

#include "jobs/testrun/player.hpp"
#include "model/lts/configurations.hpp"
#include "report/json.hpp"

namespace trawl::testrun {

/// A model that plays the program under test. It keeps every configuration that fits what it has said so far,
/// and so takes each input that the model can take after the same trace. Among the observations it chooses at
/// random. It trades only when it is offered an exchange, and then whenever that pays.
class Mock : public Player {
 public:
  Mock(iolts::System system, std::uint64_t seed);

  [[nodiscard]] std::string answer(std::string_view request) override;
  [[nodiscard]] bool has_quit() const noexcept override { return has_quit_; }

 private:
  using Step = iolts::Configurations::Step;

  Json::Object dispatch(const Json& request);
  void reset(const std::string& test);
  Json::Object input(const std::string& label);
  Json::Object emit_one_of(std::vector<Step> observations);
  Json::Object snapshot(const std::vector<std::string>& names);
  bool trade(const Json& change);
  std::vector<Step> steps(bool with_quiescence);
  /// Draws one of the present configurations, and keeps those for which `view` gives the same text.
  template <class View>
  Json settle_on(const View& view);

  iolts::System system_;
  iolts::Configurations configurations_;
  std::unique_ptr<Describer> describer_;
  iolts::Configurations::Set present_;  ///< directly after the last step
  std::uint64_t seed_;
  std::mt19937_64 random_;
  std::string test_;
  std::uint64_t repeats_ = 0;
  bool has_quit_ = false;
};

}  // namespace trawl::testrun
