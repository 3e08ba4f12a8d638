// The subset construction (Rabin and Scott 1959), on the fly: after each event, the set of all configurations
// in which the model can be. Steps from set to set are remembered, so that a long log mostly costs one
// look-up for each line. They are forgotten when they pass a fixed size, so that memory does not grow with
// the log.

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>

#include "model/lts/configurations.hpp"

namespace trawl {

/// Its functions throw iolts::ClosureTooLarge and iolts::ArithmeticError.
class TraceFollower {
 public:
  struct Node;
  /// Where the model can be after some events. Null means that no run has them.
  using Whereabouts = std::shared_ptr<Node>;

  explicit TraceFollower(iolts::System system);
  ~TraceFollower();

  [[nodiscard]] Whereabouts start() const { return start_; }
  /// `event` is a label, or the labels of several steps that print parts of one line.
  [[nodiscard]] Whereabouts after(const Whereabouts& from, const std::string& event);
  /// The union of two, of which either may be null.
  [[nodiscard]] Whereabouts either(const Whereabouts& a, const Whereabouts& b);
  /// The labels that can come next, sorted.
  [[nodiscard]] std::vector<std::string> allowed(const Whereabouts& at);
  /// Whether hidden steps lead to a state in which it is proper to stop.
  [[nodiscard]] bool may_end(const Whereabouts& at);

 private:
  using Set = iolts::Configurations::Set;

  [[nodiscard]] Whereabouts whereabouts_of(Set set);
  [[nodiscard]] Set closed(const Set& set);
  [[nodiscard]] Set members(const Whereabouts& at);
  [[nodiscard]] Set explain(Set from, std::string_view event);
  [[nodiscard]] bool leaves_line_open(iolts::Configurations::Id source,
                                      const iolts::Configurations::Move& move);
  void forget_steps();

  iolts::System system_;
  std::optional<iolts::Configurations> graph_;
  std::unique_ptr<Describer> describer_;
  std::unordered_map<std::string_view, Whereabouts> known_;
  std::vector<Whereabouts> with_steps_;
  std::size_t bytes_ = 0;
  Whereabouts start_;
};

}  // namespace trawl
