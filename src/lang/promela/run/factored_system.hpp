#pragma once

#include <unordered_map>
#include <vector>

#include "lang/promela/run/stepper.hpp"
#include "model/factored.hpp"

namespace trawl::promela {

/// False where a step does something that the interpreter cannot record, or a claim does more than watch.
[[nodiscard]] bool can_be_factored(const System& system);

/// A state's shape is the proctypes of its processes.
[[nodiscard]] StateLayout state_layout(const System& system);

/// A SystemStepper's expansion in parts. The actors are the processes, and the watcher is the never claim. A
/// part is one option of a point, or several if `else`, `unless` or a d_step ties them together.
class FactoredSystem final : public FactoredStepper {
 public:
  explicit FactoredSystem(SystemStepper& whole)
      : whole_(whole), system_(whole.system_), machine_(whole.interpreter_.machine()) {}

  [[nodiscard]] Rules rules() const override;
  bool is_native() override {
    return whole_.library_ != nullptr && whole_.library_->entry_points() != nullptr;
  }
  std::vector<Control> controls(StateView state) override;
  std::uint32_t parts(StateView state, std::uint32_t pid) override;
  bool may_be_ample(StateView state, std::uint32_t pid) override {
    return whole_.ample_->is_candidate(state, pid);
  }
  std::optional<ColumnProgram> as_columns(StateView state, std::uint32_t pid, std::uint32_t part) override;

  void record_into(TouchedBytes* touched) override;
  void steps(StateView state, std::uint32_t pid, std::optional<Parts> parts, Successors& out) override;
  bool may_step(StateView state, std::uint32_t pid, std::uint32_t part) override;
  bool vetoes(StateView state, std::uint32_t pid, std::uint32_t other) override {
    return whole_.ample_->vetoes(state, pid, other);
  }
  Expansion ending(StateView state, Successors& out) override;
  void watcher_moves(StateView state, Successors& out) override;

 private:
  /// Opens the state. The first option of each part of the process's point, and then the number of options.
  const std::vector<std::uint32_t>& part_bounds(StateView state, std::uint32_t pid);

  SystemStepper& whole_;
  const System& system_;
  Machine& machine_;
  std::unordered_map<Id, std::vector<std::uint32_t>> part_bounds_;  ///< by point
  std::vector<Move> moves_;
  Successors claim_moves_;
};

}  // namespace trawl::promela
