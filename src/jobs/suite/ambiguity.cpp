#include "jobs/suite/ambiguity.hpp"

#include <fmt/core.h>

#include "model/lts/set_model.hpp"
#include "model/replay.hpp"

namespace trawl::suite {
namespace {

using iolts::Configurations;

/// A warning must not hold up the verdict, and gains can make the sets endless.
constexpr std::uint64_t most_sets_searched = 20'000;

/// The sets after the suspension traces. An observation with several values is a violation, whose
/// Symbol::detail lists them.
class AmbiguityModel : public iolts::SetModel {
 public:
  AmbiguityModel(const iolts::System& system, iolts::Relation relation)
      : system_(system), relation_(relation) {}

  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<SetsStepper>(*this); }

 private:
  class SetsStepper : public iolts::SetStepper {
   public:
    explicit SetsStepper(const AmbiguityModel& sets)
        : SetStepper(sets), relation_(sets.relation_), graph_(sets.system_) {}

   private:
    std::vector<Successor> starts() override {
      std::vector<Successor> found(1);
      graph_.encode(graph_.initial(), found.front().target);
      return found;
    }

    std::vector<Successor> successors(std::string_view set) override {
      graph_.trim();
      std::vector<Successor> found;
      for (const Configurations::Step& step : graph_.steps(graph_.closure(graph_.decode(set)), true)) {
        iolts::Symbol symbol = graph_.symbol(step.symbol);
        const auto values =
            symbol.is_observation() ? graph_.values(step.targets, relation_) : std::vector<iolts::Value>();
        const std::string bounds = values.size() > 1 ? show_bounds(values, iolts::Compare::all,
                                                                   graph_.system().value_names(relation_))
                                                     : "";
        symbol.detail = bounds;
        found.push_back(
            {.symbol = symbol.encode(), .flags = bounds.empty() ? std::uint16_t{0} : edge_flag::violation});
        graph_.encode(step.targets, found.back().target);
      }
      return found;
    }

    iolts::Relation relation_;
    Configurations graph_;
  };

  const iolts::System& system_;
  iolts::Relation relation_;
};

}  // namespace

void warn_of_ambiguity(Session& session, const iolts::System& specification, iolts::Relation relation,
                       std::optional<std::uint64_t> depth) {
  if (relation == iolts::Relation::ioco || !specification.automaton) return;
  if (specification.resources().empty() && !specification.has_utility()) return;
  const AmbiguityModel sets(specification, relation);
  engine::SearchOptions options = session.search_options();
  options.scout = false;
  options.max_depth = depth;
  options.max_states = most_sets_searched;
  const auto finding = engine::search(sets, session.exchange(), options).findings[engine::Fault::violation];
  if (!finding) return;

  Walker walker(sets);
  walker.take(finding->path.initial);
  std::string trace, bounds;
  for (const std::uint32_t choice : finding->path.choices) {
    const auto symbol =
        iolts::Symbol::decode(walker.successors().events(walker.edges()[choice]).front().label);
    trace += ' ' + symbol.display();
    bounds = symbol.detail;
    walker.take(choice);
  }
  session.warn({.place = {specification.file},
                .message = fmt::format("the specification fails {} against itself: at{} it requires {}",
                                       name_of(relation), trace, bounds),
                .hint = "with --compare any, reaching one of the values is enough"});
}

}  // namespace trawl::suite
