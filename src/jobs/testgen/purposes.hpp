#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jobs/check/temporal_goal.hpp"
#include "jobs/testgen/cover.hpp"
#include "jobs/testgen/watched.hpp"

namespace trawl::testgen {

/// For ReadOptions::outside: the texts of the goals. It runs on the rank that
/// reads.
[[nodiscard]] std::vector<OutsideText> purpose_texts(const Purposes& purposes);

/// The goals of Criterion::purpose.
class PurposeGoals {
 public:
  /// Collective. Throws InputError.
  PurposeGoals(Context& context, const LoadedModel& model, const Options& options);

  [[nodiscard]] Goals goals() const;
  /// For Request::atoms of the model that is passed below.
  [[nodiscard]] const std::vector<AtomId>& atoms() const noexcept { return atoms_; }

  /// Collective. A shortest witness for each goal that has one.
  [[nodiscard]] Draft shortest_witnesses(const std::shared_ptr<const Model>& model);
  /// The model with a watcher for each goal.
  [[nodiscard]] std::shared_ptr<const WatchedModel> watching_all(std::shared_ptr<const Model> model) const;

 private:
  struct Purpose {
    std::string name;
    Watcher watcher;
    /// For a formula or claim: the runs that violate it meet the goal.
    std::optional<TemporalGoal> trap;
  };

  std::uint32_t place_of(AtomId atom);
  void add_trap(std::string name, TemporalGoal trap);
  void add_witness(const std::string& text, TemporalGoal formula);
  void add_automaton(const iolts::Automaton& text);
  std::optional<Path> search(const std::string& name, const Model& model, engine::Fault wanted);
  std::optional<Path> witness_of(const Purpose& purpose, const std::shared_ptr<const Model>& model);
  void lead_to_an_end(Path& path, const std::shared_ptr<const Model>& model);

  Context& context_;
  const LoadedModel& model_;
  const Options& options_;
  std::vector<Purpose> purposes_;
  std::vector<AtomId> atoms_;
};

}  // namespace trawl::testgen
