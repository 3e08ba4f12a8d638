#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "model/lts/configurations.hpp"

namespace trawl::testrun {

/// What a tester does next.
struct Action {
  enum class Kind : std::uint8_t { stimulate, observe, offer };
  Kind kind = Kind::observe;
  std::uint32_t index = 0;  ///< the input's SymbolId, or the exchange's place in the menu
};

enum class Strategy : std::uint8_t { random, cover };

/// Chooses the actions of online tests.
class Chooser {
 public:
  using Set = iolts::Configurations::Set;
  using Steps = std::span<const iolts::Configurations::Step>;

  Chooser(iolts::Configurations& configurations, Strategy strategy)
      : configurations_(configurations), strategy_(strategy) {}

  void start_run(std::uint64_t seed);
  /// `present` is where the last step has led, and `steps` are those of its closure. Nothing if the
  /// specification has come to rest for good, and that has been seen.
  [[nodiscard]] std::optional<Action> choose(const Set& present, Steps steps, bool just_quiet);
  /// Notes that the closed set has made this step.
  void record(const Set& closed, iolts::Configurations::SymbolId symbol);

 private:
  using Move = iolts::Configurations::Move;

  /// A program need not make every output that is allowed, so a run gives up a transition that comes no
  /// nearer.
  struct Pursuit {
    std::uint64_t distance = UINT64_MAX;
    std::uint64_t setbacks = 0;
  };

  [[nodiscard]] std::uint64_t transition_key(iolts::Configurations::Id source, const Move& move) const;
  std::optional<Action> towards_new_transition(const Set& present);

  iolts::Configurations& configurations_;
  Strategy strategy_;
  std::mt19937_64 random_;
  std::unordered_set<std::uint64_t> taken_;
  std::unordered_map<std::uint64_t, Pursuit> pursuits_;
  std::uint64_t steps_without_search_ = 0;
};

}  // namespace trawl::testrun
