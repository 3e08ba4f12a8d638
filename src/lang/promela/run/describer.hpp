#pragma once

#include <optional>

#include "lang/promela/reduce/passes.hpp"
#include "lang/promela/run/stepper.hpp"
#include "model/step_warnings.hpp"

namespace trawl::promela {

/// An edge, and how it came about.
struct Account {
  std::uint32_t index = 0;
  std::uint16_t flags = 0;
  State target;
  std::vector<Happening> happenings;
  std::string error;
  std::uint64_t actors = 0;
  std::uint64_t marks = 0;  ///< only from whole_edges()
};

/// Explains the interpreter's edges.
class SystemDescriber final : public Describer, public StepWarnings {
 public:
  SystemDescriber(const System& system, const Independence* independence)
      : system_(system), stepper_(system, nullptr, independence) {}

  StepStory start(std::uint32_t initial) override;
  StepStory step(StateView source, std::uint32_t choice) override;
  std::vector<Variable> variables(StateView state) override;
  std::vector<Position> positions(StateView state) override;
  bool equivalent(StateView a, StateView b) override;
  std::vector<Diagnostic> initial_warnings() override;
  std::vector<Diagnostic> warnings(StateView source, std::uint32_t choice) override;

  using Wanted = std::function<bool(std::uint32_t index, std::span<const Happening>)>;
  [[nodiscard]] Account initial_account();
  /// The edges of the system's own that are wanted.
  [[nodiscard]] std::vector<Account> accounts(StateView source, const Wanted& wanted);
  /// All edges, or the one with index `only`, each with the claim's statements in front of the system's.
  [[nodiscard]] std::vector<Account> whole_edges(StateView source, std::optional<std::uint32_t> only = {});
  /// The bytes of a state that its future depends on, whatever the layout.
  [[nodiscard]] State essence(StateView state);

 private:
  [[nodiscard]] StepStory story(const Account& account) const;
  [[nodiscard]] Statement statement(const Step& step, std::uint32_t pid) const;
  void add_essence(StateView state, State& kept);
  void add_variables(StateView state, std::uint32_t pid, std::vector<Variable>& list);

  const System& system_;
  SystemStepper stepper_;
  /// From the last call of accounts(): the claim's moves, each with the index of the first edge that follows
  /// it.
  std::vector<Account> claim_moves_;
  std::optional<DeadValues> dead_;
};

}  // namespace trawl::promela
