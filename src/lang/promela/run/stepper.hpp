#pragma once

#include <memory>
#include <optional>

#include "lang/promela/native/library.hpp"
#include "lang/promela/reduce/ample.hpp"
#include "lang/promela/run/interpreter.hpp"
#include "trawl/model.hpp"

namespace trawl::promela {

/// The rules above single processes: timeout, final states, the claim and ample sets.
class SystemStepper final : public Stepper {
 public:
  /// `library` and `independence` may be null.
  SystemStepper(const System& system, const NativeLibrary* library, const Independence* independence);

  void initial_states(Successors& out) override { interpreter_.initial_state(out); }
  Expansion expand(StateView state, Successors& out) override;
  void expand_rest(StateView state, Successors& out) override;
  bool evaluate(StateView state, std::span<std::uint64_t> values) override;
  bool may_recur(StateView state) override;
  std::int64_t read(StateView state, std::size_t index) override;
  void write(std::span<std::byte> state, std::size_t index, std::int64_t value) override;
  std::span<std::uint8_t> coverage() override { return coverage_; }
  FactoredStepper* factored() override;

  [[nodiscard]] Interpreter& interpreter() noexcept { return interpreter_; }
  /// Writes the selected edges. Returns whether there is one.
  bool expand_selected(StateView state, const Selection& selection, Successors& out);
  /// The process whose edges expand() takes for an ample set, or none.
  std::uint32_t ample_process(StateView state);
  /// Called, for describing, before the edges that follow the claim's move number `index`. `failure` is the
  /// flag of the only one, if the claim ends or fails.
  std::function<void(std::size_t index, std::uint16_t failure)> on_claim_move;

 private:
  friend class FactoredSystem;

  /// To a property, `timeout` is true where no process can move without it.
  bool timeout_for_property(StateView state);
  Executor& executor(StateView state);
  bool expand_system(StateView state, std::uint64_t marks, Successors& out);
  /// The flag that stands for a move of the claim which leads nowhere, or 0.
  [[nodiscard]] std::uint16_t claim_failure(const Edge& move, StateView target) const;
  [[nodiscard]] std::uint64_t claim_marks(StateView state) const;
  Expansion expand_with_claim(StateView state, Successors& out);
  /// Returns the process whose edges it wrote, or none.
  std::uint32_t expand_ample(StateView state, std::uint64_t marks, Successors& out);
  bool leads_somewhere(StateView state, std::uint32_t pid);
  /// The state without the note that the transition into it passed an `accept` label.
  StateView without_passed_accept(StateView state);
  [[nodiscard]] Id claim_point(StateView state) const;

  const System& system_;
  const NativeLibrary* library_;
  std::vector<std::uint8_t> coverage_;
  Interpreter interpreter_;
  std::optional<ProfiledInterpreter> profiled_;  ///< if there is a library
  const NativeLibrary::EntryPoints* entry_points_ = nullptr;
  std::unique_ptr<Executor> native_;
  std::unique_ptr<AmpleChooser> ample_;
  std::unique_ptr<FactoredStepper> factored_;
  const std::uint64_t ample_mark_;
  Successors scratch_;
  Successors trial_;
  State cleared_;
  std::vector<bool> recurring_;  ///< by point of the claim
};

}  // namespace trawl::promela
