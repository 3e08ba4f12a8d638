#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/coverage.hpp"
#include "model/lts/automaton.hpp"

namespace trawl::iolts {
namespace {

using Transition = Automaton::Transition;

/// The basket after the transition, if that is enabled.
std::optional<Basket> after(const Automaton& automaton, const Transition& transition, const Basket& basket) {
  if (transition.terms == Automaton::none) return basket;
  const Automaton::Terms& terms = automaton.terms[transition.terms];
  try {
    if (terms.guard && !terms.guard->holds(transition.from, basket)) return {};
    return changed(basket, terms.change);
  } catch (const ArithmeticError& error) {
    throw ArithmeticError(fmt::format("{} at {}:{}", error.what(), automaton.file, transition.line));
  }
}

/// No output is enabled in what `tau` reaches, and all of that leads back. `tau` keeps the basket.
bool is_quiescent(const Automaton& automaton, const Configuration& start) {
  std::multimap<std::uint32_t, std::uint32_t> sources;
  std::set<std::uint32_t> reached{start.state};
  std::vector<std::uint32_t> work{start.state};
  while (!work.empty()) {
    const std::uint32_t state = work.back();
    work.pop_back();
    for (const Transition& transition : automaton.leaving(state)) {
      const bool silent = transition.label == Automaton::none;
      if (!silent && automaton.labels[transition.label].text.starts_with('?')) continue;
      if (!after(automaton, transition, start.basket)) continue;
      if (!silent) return false;
      sources.emplace(transition.to, state);
      if (reached.insert(transition.to).second) work.push_back(transition.to);
    }
  }
  reached.erase(start.state);
  for (work = {start.state}; !work.empty();) {
    auto [source, last] = sources.equal_range(work.back());
    for (work.pop_back(); source != last; ++source)
      if (reached.erase(source->second) != 0) work.push_back(source->second);
  }
  return reached.empty();
}

struct Firing {
  const Transition* transition = nullptr;
  const Exchange* exchange = nullptr;
  Configuration target;
  std::string error;
};

std::vector<Firing> firings(const Automaton& automaton, StateView bytes) {
  const Configuration source = Configuration::decode(bytes);
  std::vector<Firing> found;
  const auto attempt = [&](Firing firing, const auto& outcome) {
    try {
      std::optional<Basket> basket = outcome();
      if (!basket) return;
      firing.target.basket = std::move(*basket);
    } catch (const ArithmeticError& error) {
      firing.error = error.what();
    }
    found.push_back(std::move(firing));
  };
  for (const Transition& transition : automaton.leaving(source.state))
    attempt({.transition = &transition, .target = {transition.to}},
            [&] { return after(automaton, transition, source.basket); });

  std::optional<bool> quiescent;
  for (const Exchange& exchange : automaton.menu)
    attempt({.exchange = &exchange, .target = {source.state}}, [&]() -> std::optional<Basket> {
      if (!quiescent) quiescent = is_quiescent(automaton, source);
      return *quiescent ? automaton.traded(source.state, source.basket, exchange.change) : std::nullopt;
    });
  return found;
}

class AutomatonStepper : public Stepper {
 public:
  AutomatonStepper(const Automaton& automaton, const std::vector<Expression>& atoms)
      : automaton_(automaton), atoms_(atoms) {}

  void initial_states(Successors& out) override {
    out.add(Configuration{automaton_.initial, automaton_.initial_basket}.encode());
  }

  Expansion expand(StateView state, Successors& out) override {
    const std::vector<Firing> enabled = firings(automaton_, state);
    for (const Firing& firing : enabled) {
      Edge& edge = out.add(firing.error.empty() ? firing.target.encode() : State{});
      edge.actors = actor_bit(0);
      if (firing.exchange != nullptr)
        edge.initiator = static_cast<std::uint16_t>(firing.exchange - automaton_.menu.data() + 1);
      if (!firing.error.empty())
        edge.flags = edge_flag::error;
      else if (firing.transition != nullptr && firing.transition->label != Automaton::none)
        out.add_event({automaton_.labels[firing.transition->label].text});
      if (firing.transition != nullptr && !executed_.empty())
        executed_[static_cast<std::size_t>(firing.transition - automaton_.transitions.data())] = 1;
    }
    return enabled.empty() ? Expansion::deadlock : Expansion::complete;
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    const Configuration configuration = Configuration::decode(state);
    std::ranges::fill(values, 0);
    try {
      for (std::size_t i = 0; i < atoms_.size(); ++i)
        if (atoms_[i].holds(configuration.state, configuration.basket))
          values[i / 64] |= std::uint64_t{1} << i % 64;
    } catch (const ArithmeticError&) {
      return false;
    }
    return true;
  }

  std::span<std::uint8_t> coverage() override { return executed_; }
  void record_coverage() { executed_.resize(automaton_.transitions.size()); }

 private:
  const Automaton& automaton_;
  const std::vector<Expression>& atoms_;
  std::vector<std::uint8_t> executed_;
};

Statement statement_of(const Automaton& automaton, const Transition& transition) {
  const bool silent = transition.label == Automaton::none;
  return {.process = automaton.name,
          .place = {automaton.file, transition.line},
          .text = fmt::format("{} -> {} : {}", automaton.state_name(transition.from),
                              automaton.state_name(transition.to),
                              silent ? "tau" : automaton.labels[transition.label].text)};
}

class AutomatonDescriber : public Describer {
 public:
  explicit AutomatonDescriber(const Automaton& automaton) : automaton_(automaton) {}

  StepStory step(StateView source, std::uint32_t choice) override {
    const Firing firing = firings(automaton_, source).at(choice);
    if (firing.exchange != nullptr)
      return {.parts = {{.process = automaton_.name,
                         .place = {automaton_.file, firing.exchange->line},
                         .text = "exchange " + firing.exchange->name}},
              .error = firing.error};
    const std::uint32_t label = firing.transition->label;
    return {.parts = {statement_of(automaton_, *firing.transition)},
            .output = label == Automaton::none ? "" : automaton_.labels[label].text + '\n',
            .error = firing.error};
  }

  std::vector<Variable> variables(StateView state) override {
    const Configuration configuration = Configuration::decode(state);
    std::vector<Variable> found{
        {"state", automaton_.state_name(configuration.state), automaton_.state_names.empty()}};
    for (std::size_t i = 0; i < configuration.basket.size(); ++i)
      found.push_back(
          {automaton_.resources[i], configuration.basket[i].text(), configuration.basket[i].is_integer()});
    return found;
  }

 private:
  const Automaton& automaton_;
};

class AutomatonModel : public Model, public ManyStatements {
 public:
  AutomatonModel(std::shared_ptr<const Automaton> automaton, std::vector<Expression> atoms, bool coverage)
      : automaton_(std::move(automaton)), atoms_(std::move(atoms)), coverage_(coverage) {}

  std::unique_ptr<Stepper> stepper() const override {
    auto made = std::make_unique<AutomatonStepper>(*automaton_, atoms_);
    if (coverage_) made->record_coverage();
    return made;
  }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<AutomatonDescriber>(*automaton_);
  }

  std::vector<CoveredStatement> statements() const override {
    std::vector<CoveredStatement> all;
    for (std::size_t i = 0; i < automaton_->transitions.size(); ++i) all.push_back(statement(i));
    return all;
  }
  CoveredStatement statement(std::size_t index) const override {
    Statement told = statement_of(*automaton_, automaton_->transitions[index]);
    return {std::move(told.process), std::move(told.place), std::move(told.text)};
  }

 private:
  std::shared_ptr<const Automaton> automaton_;
  std::vector<Expression> atoms_;
  bool coverage_;
};

}  // namespace

std::unique_ptr<Model> make_model(std::shared_ptr<const Automaton> automaton, std::vector<Expression> atoms,
                                  bool coverage) {
  return std::make_unique<AutomatonModel>(std::move(automaton), std::move(atoms), coverage);
}

}  // namespace trawl::iolts
