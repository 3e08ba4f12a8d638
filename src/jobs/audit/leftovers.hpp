#pragma once

#include <mutex>
#include <set>

#include "engine/net/exchange.hpp"
#include "trawl/model.hpp"

namespace trawl::audit {

/// The channels that hold a message in some state without successors.
class Leftovers {
 public:
  /// The same model, whose searches add to this. It must not outlive it.
  [[nodiscard]] std::unique_ptr<Model> watch(std::unique_ptr<Model> model);
  /// Collective. Their names, as a list for people.
  [[nodiscard]] std::string channels(engine::Exchange& exchange);

 private:
  class Watched;
  std::mutex mutex_;
  std::set<std::string> names_;
};

}  // namespace trawl::audit
