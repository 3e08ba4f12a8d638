#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "lang/tropos/ground/problem.hpp"

namespace trawl::tropos {

/// Asked now and then, on any thread. True makes a method give up.
using GiveUp = std::function<bool()>;

/// A literal of the solver.
using Wire = int;

/// A SAT solver for one thread. A gate's output implies its function, and not the other way round, which is
/// enough for formulas in negation normal form.
class Circuit {
 public:
  static constexpr Wire on = 1, off = -1;

  explicit Circuit(GiveUp give_up);
  ~Circuit();

  Wire fresh() { return ++wires_; }
  std::vector<Wire> fresh(std::size_t count);
  Wire both(Wire a, Wire b);
  Wire either(Wire a, Wire b);
  void require(const std::vector<Wire>& clause);

  /// Once this is true it stays so, and solve() gives nothing: the circuit may be left unfinished.
  [[nodiscard]] bool has_given_up();
  /// Nothing if it gave up. `clause` holds for this call alone, if it is not empty.
  std::optional<bool> solve(const std::vector<Wire>& assumed = {}, const std::vector<Wire>& clause = {},
                            int most_conflicts = -1);
  /// After a solution.
  [[nodiscard]] std::vector<bool> values(const std::vector<Wire>& wires) const;

 private:
  struct Solver;
  std::unique_ptr<Solver> solver_;
  Wire wires_ = on;
};

/// What a formula implies about one state, N, and the limit in which the bits that never fall settle.
class LimitReasoning {
 public:
  /// It is true at N, at or before N, at some time, or again and again.
  enum Mode : std::uint8_t { at, held, any, often };

  /// Requires all that follows from the constraints. `now` has a wire for each bit.
  LimitReasoning(const Problem& problem, Circuit& circuit, std::vector<Wire> now);
  [[nodiscard]] Wire consequence(Node node, Mode mode);

 private:
  const Terms& terms_;
  Circuit& circuit_;
  std::vector<Wire> now_, limit_;
  std::vector<std::array<Wire, 4>> known_;
};

/// True if no scenario can reach the goal. False says nothing.
[[nodiscard]] bool refuted_by_snapshot(const Problem& problem, Node goal, const GiveUp& give_up);

struct Unrolled {
  bool is_decided = false;
  std::optional<Scenario> scenario;
};
/// Looks for a scenario of `length` states whose last repeats for ever.
[[nodiscard]] Unrolled unroll(const Problem& problem, Node goal, std::size_t length, const GiveUp& give_up);
/// One with fewer events, and one at a time, if that is soon found.
[[nodiscard]] Scenario spread_out(const Problem& problem, Node goal, Scenario scenario,
                                  const GiveUp& give_up);

}  // namespace trawl::tropos
