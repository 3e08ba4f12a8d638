#include "jobs/testgen/trace_models.hpp"

#include <set>

namespace trawl::testgen {
namespace {

using iolts::append_number;
using iolts::Configurations;
using iolts::Symbol;
using iolts::take_number;

/// A state starts with one of these. The others hold counters and a set, as it is directly after a step.
constexpr char running = 'r';
constexpr char observed = 'o';
constexpr char ended = 'e';

std::string end_symbol(std::string_view goals = {}) {
  return Symbol{.kind = Symbol::Kind::end, .detail = goals}.encode();
}

class TraceStepper : public iolts::SetStepper {
 public:
  TraceStepper(const iolts::SetModel& owner, const iolts::System& system, const TraceOptions& options)
      : SetStepper(owner),
        options_(options),
        graph_(system),
        filter_(options.filter ? options.filter() : RunFilter{}) {}

 private:
  std::string state_of(std::uint64_t length, const Configurations::Set& set) const {
    std::string state(1, running);
    append_number(state, options_.depth ? length : 0);
    graph_.encode(set, state);
    return state;
  }

  std::vector<Successor> starts() override { return {{state_of(0, graph_.initial())}}; }

  std::vector<Successor> successors(std::string_view state) override {
    if (state.front() == ended) return {};
    state.remove_prefix(1);
    const std::uint64_t length = take_number(state);
    graph_.trim();
    const Configurations::Set closed = graph_.closure(graph_.decode(state));

    std::vector<Successor> found;
    const bool at_bound = length == options_.depth;
    if (const auto goals = ending(closed); goals || (at_bound && !filter_.goals && !options_.complete_runs))
      found.push_back({std::string(1, ended), end_symbol(goals.value_or(""))});
    if (at_bound) return found;

    const auto is_hopeless = [&](Configurations::Id id) {
      return filter_.hopeless && filter_.hopeless(graph_.state(id));
    };
    const std::vector<Configurations::Step> steps = graph_.steps(closed, options_.with_alternatives);
    for (const Configurations::Step& step : steps) {
      if ((options_.with_alternatives && step.symbol == graph_.delta()) ||
          std::ranges::all_of(step.targets, is_hopeless))
        continue;
      Symbol symbol = graph_.symbol(step.symbol);
      const std::string others = options_.with_alternatives ? suite::alternatives(graph_, steps, symbol)
                                                            : std::string(symbol.detail);
      symbol.detail = others;
      found.push_back({state_of(length + 1, step.targets), symbol.encode()});
    }
    return found;
  }

  /// The goals, if a test may stop in the set.
  std::optional<std::string> ending(const Configurations::Set& closed) {
    std::set<Goal> goals;
    for (const Configurations::Id id : closed) {
      if (!graph_.is_end(id)) continue;
      if (!filter_.goals) return "";
      for (const Goal goal : filter_.goals(graph_.state(id))) goals.insert(goal);
    }
    std::string text;
    for (const Goal goal : goals) append_number(text, goal);
    return goals.empty() ? std::nullopt : std::optional(text);
  }

  const TraceOptions& options_;
  Configurations graph_;
  RunFilter filter_;
};

struct SuspensionOptions {
  iolts::Relation relation;
  std::optional<Derivation> derivation;
};

class SuspensionStepper : public iolts::SetStepper {
 public:
  SuspensionStepper(const iolts::SetModel& owner, const iolts::System& system,
                    const SuspensionOptions& options)
      : SetStepper(owner), relation_(options.relation), derivation_(options.derivation), graph_(system) {}

 private:
  /// The state graph needs sets that are closed, or one set would be several states.
  std::string state_of(std::uint64_t labels, std::uint64_t offers, const Configurations::Set& set) {
    std::string state(1, running);
    append_number(state, derivation_ ? labels : 0);
    append_number(state, offers);
    graph_.encode(graph_.closure(set), state);
    return state;
  }

  std::vector<Successor> starts() override { return {{state_of(0, 0, graph_.initial())}}; }

  std::vector<Successor> successors(std::string_view state) override {
    if (state.front() == ended) return {};
    if (state.front() == observed) return {{std::string(1, ended), end_symbol()}};
    state.remove_prefix(1);
    const std::uint64_t labels = take_number(state);
    const std::uint64_t offers = take_number(state);
    graph_.trim();
    const Configurations::Set set = graph_.closure(graph_.decode(state));
    const std::vector<Configurations::Step> steps = graph_.steps(set, true);
    const std::string allowed = suite::allowance(graph_, steps, relation_);

    std::vector<Successor> found;
    const bool at_bound = derivation_ && labels == derivation_->depth;
    if (derivation_ && (at_bound || !derivation_->longest_only))
      found.push_back(
          {std::string(1, observed), Symbol{.kind = Symbol::Kind::observe, .detail = allowed}.encode()});
    for (const Configurations::Step& step : at_bound ? std::span<const Configurations::Step>() : steps) {
      Symbol symbol = graph_.symbol(step.symbol);
      symbol.detail = allowed;
      found.push_back({state_of(labels + 1, 0, step.targets), symbol.encode()});
    }
    if (derivation_ && offers < derivation_->offers)
      for (const iolts::Exchange& exchange : graph_.system().menu()) {
        const std::string change = suite::offered_change(graph_.system(), exchange);
        found.push_back({state_of(labels, offers + 1, set),
                         Symbol{exchange.name, Symbol::Kind::offer, {}, change}.encode()});
      }
    std::sort(found.begin(), found.end(),
              [](const Successor& a, const Successor& b) { return a.symbol < b.symbol; });
    return found;
  }

  iolts::Relation relation_;
  std::optional<Derivation> derivation_;
  Configurations graph_;
};

template <class OwnStepper, class Settings>
class SteppedBy : public iolts::SetModel {
 public:
  SteppedBy(iolts::System system, Settings settings)
      : system_(std::move(system)), settings_(std::move(settings)) {}
  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<OwnStepper>(*this, system_, settings_);
  }

 private:
  iolts::System system_;
  Settings settings_;
};

}  // namespace

std::unique_ptr<iolts::SetModel> determinised(iolts::System system, TraceOptions options) {
  return std::make_unique<SteppedBy<TraceStepper, TraceOptions>>(std::move(system), std::move(options));
}

std::unique_ptr<iolts::SetModel> suspension_model(iolts::System system, iolts::Relation relation,
                                                  std::optional<Derivation> derivation) {
  return std::make_unique<SteppedBy<SuspensionStepper, SuspensionOptions>>(
      std::move(system), SuspensionOptions{relation, derivation});
}

}  // namespace trawl::testgen
