// Decides ioco (Tretmans 2008) as reachability. Only the specification is made deterministic: one
// configuration of the implementation is paired with the set that the specification can be in, and a pair is
// bad if the first can show an observation that the set cannot.

#include "model/lts/conformance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace trawl::iolts {

class ConformanceModel::PairStepper : public SetStepper {
 public:
  explicit PairStepper(const ConformanceModel& pairs)
      : SetStepper(pairs),
        pairs_(pairs),
        implementation_(pairs.implementation_),
        specification_(pairs.specification_) {
    for (const System* system : {&pairs.implementation_, &pairs.specification_})
      for (const std::string& input : system->inputs)
        inputs_.insert(
            implementation_.symbol_id(Symbol{.label = input, .kind = Symbol::Kind::input}.encode()));
  }

  Witness explain(const Path& path) {
    Witness witness;
    std::string pair = starts().at(path.initial).target;
    for (const std::uint32_t choice : path.choices) {
      const Options options = options_of(pair);
      const Option& taken = options.edges.at(choice);
      witness.steps.push_back(
          {exchanges_before(options.reached, taken), implementation_.symbol(taken.symbol).display()});
      if (!taken.violates) {
        pair = successors(pair).at(choice).target;
        continue;
      }
      for (const Configurations::Step& step : options.allowed)
        if (const Symbol symbol = specification_.symbol(step.symbol); symbol.is_observation())
          witness.allowed.push_back(symbol.display());
      witness.actual = implementation_.value(taken.target, pairs_.relation_);
      if (taken.match != nullptr)
        witness.required = specification_.values(taken.match->targets, pairs_.relation_);
    }
    return witness;
  }

 private:
  using Id = Configurations::Id;
  using SymbolId = Configurations::SymbolId;

  /// A visible step of the implementation.
  struct Option {
    SymbolId symbol;
    Id target;
    const Configurations::Step* match;  ///< the specification's step with that symbol
    bool violates;
  };

  struct Options {
    Configurations::Set reached;  ///< by the implementation's silent moves
    std::vector<Configurations::Step> allowed;
    std::vector<Option> edges;
  };

  std::vector<Successor> starts() override {
    std::string set;
    specification_.encode(specification_.initial(), set);
    std::vector<Successor> found;
    for (const Id id : implementation_.initial()) found.push_back({pair_of(id, set)});
    return found;
  }

  std::vector<Successor> successors(std::string_view pair) override {
    const Options options = options_of(pair);
    std::vector<Successor> found;
    const Configurations::Step* encoded = nullptr;
    std::string set;
    for (const Option& option : options.edges) {
      found.push_back({.symbol = std::string(implementation_.symbol_bytes(option.symbol))});
      if (option.violates) {
        found.back().flags = edge_flag::violation;
        continue;
      }
      if (std::exchange(encoded, option.match) != option.match) {
        set.clear();
        specification_.encode(option.match->targets, set);
      }
      found.back().target = pair_of(option.target, set);
    }
    return found;
  }

  std::string pair_of(Id configuration, const std::string& set) const {
    std::string pair;
    implementation_.encode({configuration}, pair);
    return pair += set;
  }

  Options options_of(std::string_view pair) {
    implementation_.trim();
    specification_.trim();
    Options options{.reached = implementation_.closure(implementation_.decode(pair))};
    options.allowed = specification_.steps(specification_.closure(specification_.decode(pair)), true);

    std::map<std::string_view, const Configurations::Step*> matches;
    std::vector<SymbolId> stimuli;
    for (const Configurations::Step& step : options.allowed) {
      const std::string_view symbol = specification_.symbol_bytes(step.symbol);
      matches[symbol] = &step;
      if (Symbol::decode(symbol).kind == Symbol::Kind::input)
        stimuli.push_back(implementation_.symbol_id(symbol));
    }

    for (Configurations::Step& step : completed_steps(options.reached, stimuli)) {
      const auto found = matches.find(implementation_.symbol_bytes(step.symbol));
      const Configurations::Step* const match = found == matches.end() ? nullptr : found->second;
      const bool observed = implementation_.symbol(step.symbol).is_observation();
      if (match == nullptr && !observed) continue;  // the specification leaves this input open
      const std::vector<Value> bounds = match != nullptr && observed
                                            ? specification_.values(match->targets, pairs_.relation_)
                                            : std::vector<Value>();
      std::ranges::sort(step.targets, {}, [&](Id id) { return implementation_.bytes(id); });
      step.targets.erase(std::unique(step.targets.begin(), step.targets.end()), step.targets.end());
      for (const Id target : step.targets) {
        const bool poor = !bounds.empty() && !is_enough(implementation_.value(target, pairs_.relation_),
                                                        bounds, pairs_.compare_);
        options.edges.push_back({step.symbol, target, match, match == nullptr || poor});
      }
    }
    return options;
  }

  bool lacks(Id id, SymbolId input) {
    const Configurations::Circle& circle = implementation_.circle(id);
    return circle.settled && !std::ranges::binary_search(circle.inputs, input);
  }

  /// The implementation's steps, and a self-loop for each stimulus that a settled configuration lacks.
  std::vector<Configurations::Step> completed_steps(const Configurations::Set& reached,
                                                    const std::vector<SymbolId>& stimuli) {
    std::vector<Configurations::Step> steps = implementation_.steps(reached, true);
    for (const SymbolId input : stimuli) {
      Configurations::Step loops{input, {}};
      for (const Id id : reached)
        if (lacks(id, input)) loops.targets.push_back(id);
      if (loops.targets.empty()) continue;
      remark_on(input);
      steps.push_back(std::move(loops));
    }
    for (const SymbolId input : inputs_)
      if (!remarked_.contains(input) && std::ranges::any_of(reached, [&](Id id) { return lacks(id, input); }))
        remark_on(input);
    return steps;
  }

  void remark_on(SymbolId input) {
    if (remarked_.insert(input).second)
      pairs_.add_remark(Remark::completion, implementation_.symbol(input).display());
  }

  /// The exchanges on a shortest way of silent moves from the pair's own configuration to the option.
  std::vector<std::string> exchanges_before(const Configurations::Set& reached, const Option& option) {
    std::map<Id, std::pair<Id, std::uint32_t>> arrival{{reached.front(), {}}};
    Id source = reached.front();
    for (const Id id : reached) {
      source = id;
      bool found =
          id == option.target &&
          (option.symbol == implementation_.delta() ||
           (implementation_.symbol(option.symbol).kind == Symbol::Kind::input && lacks(id, option.symbol)));
      for (const Configurations::Move& move : implementation_.moves(id)) {
        if (move.symbol == Configurations::silent) arrival.insert({move.target, {id, move.exchange}});
        found = found || (move.symbol == option.symbol && move.target == option.target);
      }
      if (found) break;
    }
    std::vector<std::string> names;
    for (; source != reached.front(); source = arrival[source].first)
      if (const std::uint32_t exchange = arrival[source].second; exchange != 0)
        names.push_back(pairs_.implementation_.menu()[exchange - 1].name);
    std::ranges::reverse(names);
    return names;
  }

  const ConformanceModel& pairs_;
  Configurations implementation_;
  Configurations specification_;
  std::set<SymbolId> inputs_;
  std::set<SymbolId> remarked_;
};

std::unique_ptr<Stepper> ConformanceModel::stepper() const { return std::make_unique<PairStepper>(*this); }

Witness ConformanceModel::explain(const Path& path) const { return PairStepper(*this).explain(path); }

}  // namespace trawl::iolts
