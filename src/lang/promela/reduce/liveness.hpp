#pragma once

#include <functional>
#include <map>
#include <unordered_map>
#include <vector>

#include "lang/promela/ir/program.hpp"

namespace trawl::promela {

/// Which parts of some variables may be read before they are next written. An array that is only indexed by
/// constants, and a structure, has a Slot per scalar; any other variable is one.
class Liveness {
 public:
  struct Question {
    std::vector<Id> variables;
    std::vector<Id> points;  ///< closed under the steps that are followed
    /// Whether what is live after the step is live before it.
    std::function<bool(const Step&)> follows;
    /// Read at every point.
    std::vector<const Expr*> always_read;
    /// Skips the analysis, and has live_at() answer with every slot.
    bool all_live = false;
  };

  Liveness(const Program& program, const Question& question);

  [[nodiscard]] std::vector<Slot> live_at(Id point) const {
    return live_.empty() ? slots_ : slots_in(live_.at(point));
  }
  [[nodiscard]] std::vector<Slot> dead_at(Id point) const;
  /// What the step at `from` leaves dead, and may leave other than zero.
  [[nodiscard]] std::vector<Slot> left_dead(Id from, const Step& step) const;

 private:
  using Bits = std::vector<std::uint64_t>;

  void cut_into_slots(const Program& program, const Question& question);
  void solve(const Program& program, const Question& question);
  [[nodiscard]] Bits no_bits() const { return Bits((slots_.size() + 63) / 64); }
  [[nodiscard]] std::vector<Slot> slots_in(const Bits& bits) const;
  /// Calls `visit(slot, is_covered)` for the slots that `count` elements from a load may touch.
  template <class Visit>
  void for_each_slot(const Expr& load, std::uint32_t count, const Visit& visit) const;
  template <class Visit>
  void for_each_write(const Step& step, const Visit& visit) const;
  void add_reads(const Expr& expr, Bits& bits) const;

  std::vector<Slot> slots_;
  std::map<std::pair<Id, std::uint32_t>, std::size_t> slot_index_;  ///< by variable and offset
  std::unordered_map<Id, Bits> live_;
};

}  // namespace trawl::promela
