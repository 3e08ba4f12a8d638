#pragma once

#include <memory>

#include "lang/promela/run/machine.hpp"

namespace trawl::promela {

struct Independence;

/// Null if no point of the system could ever give an ample set.
[[nodiscard]] std::shared_ptr<const Independence> find_independence(const System& system);
/// ModelTraits::may_put_off.
[[nodiscard]] bool may_put_off(const Independence& independence);
/// ModelTraits::ample_mark. `independence` may be null.
[[nodiscard]] std::uint64_t ample_mark(const System& system, const Independence* independence);

struct Access;
struct Footprint;

/// Lists the processes whose transitions, if they have any, are an ample set. It depends on the state alone.
class AmpleChooser {
 public:
  AmpleChooser(const System& system, const Independence& independence)
      : system_(system), independence_(independence), machine_(system) {}

  /// Both return none when there are no more.
  std::uint32_t first(StateView state);
  std::uint32_t next();
  /// Whether a transition of this process may end in a run-time error.
  [[nodiscard]] bool may_fail(std::uint32_t pid) const;

  // The same rule in parts, as a FactoredStepper needs it: a candidate that nobody vetoes is listed.
  [[nodiscard]] bool is_candidate(StateView state, std::uint32_t pid);
  [[nodiscard]] bool vetoes(StateView state, std::uint32_t pid, std::uint32_t other);
  void record_into(TouchedBytes* touched) { machine_.touched = touched; }

 private:
  /// Finds the processes, and the candidates among them.
  void open(StateView state);
  bool is_ample(std::uint32_t pid);
  /// Whether something that `other` may yet do conflicts with `now`, the accesses of process `pid`.
  bool conflicts(const Access& now, std::uint32_t pid, std::uint32_t other);
  bool channels_are_decided(std::uint32_t pid);
  bool wakes_rivals(std::uint32_t pid);
  Access selected_access(const Footprint& footprint, std::uint32_t pid);
  Machine& machine();

  const System& system_;
  const Independence& independence_;
  Machine machine_;
  /// By code. Embedded C changes frame sizes until it is compiled, so they are read at the first state.
  struct Brief {
    std::uint32_t frame_size;
    bool is_candidate;
  };
  std::vector<Brief> briefs_;
  bool opened_ = false;
  StateView state_;
  std::uint32_t processes_ = 0;
  std::uint32_t untried_ = 0;
  std::array<std::uint32_t, most_processes> codes_{};
  std::array<std::uint8_t, most_processes + 1> candidates_{};
};

}  // namespace trawl::promela
