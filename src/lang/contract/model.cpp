#include "lang/contract/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/varint.hpp"
#include "lang/contract/checker.hpp"
#include "lang/contract/times.hpp"
#include "model/replay.hpp"
#include "model/wrapper.hpp"

namespace trawl::contract {
namespace {

class ContractStepper : public Stepper {
 public:
  ContractStepper(const FiniteContract& finite, const Request& request)
      : finite_(finite), request_(request), layout_(finite.contract()) {
    if (request.coverage)
      executed_.resize(finite.weighs_rules ? layout_.only_guesses + 1 : layout_.needed_rules);
  }

  void initial_states(Successors& out) override {
    for (const Move& move : finite_.starts()) {
      out.add(finite_.encode(move.target));
      record(move);
    }
  }

  Expansion expand(StateView state, Successors& out) override {
    const Situation situation = finite_.decode(state);
    const std::vector<Move> moves = finite_.moves(situation);
    for (const Move& move : moves) {
      out.add(finite_.encode(move.target)).actors = actor_bit(0);
      if (move.kind != Move::Kind::event) continue;
      record(move);
      if (!request_.temporal) out.add_event({full_label(move)});
    }
    if (finite_.weighs_rules && request_.coverage && !moves.empty() &&
        std::ranges::all_of(moves, &Move::guessed))
      executed_[layout_.only_guesses] = 1;
    if (!moves.empty()) return Expansion::complete;
    return situation.standing.ending == Ending::running ? Expansion::deadlock : Expansion::proper_end;
  }

  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    const Situation situation = finite_.decode(state);
    const auto leaf_holds = [&](std::uint32_t leaf) { return finite_.holds(leaf, situation); };
    const Text& text = *finite_.text;
    const std::size_t written = text.properties.atoms().size();
    std::ranges::fill(values, 0);
    for (std::size_t i = 0; i < request_.atoms.size(); ++i) {
      const AtomId atom = request_.atoms[i];
      if (atom < written ? text.properties.holds(atom, leaf_holds)
                         : leaf_holds(static_cast<std::uint32_t>(atom - written + text.leaves.size())))
        values[i / 64] |= std::uint64_t{1} << i % 64;
    }
    return true;
  }

  std::span<std::uint8_t> coverage() override { return executed_; }

 private:
  std::string full_label(const Move& move) const {
    std::string label = label_of(finite_.contract(), move);
    if (!finite_.tells_rules || !finite_.contract().asks_the_time()) return label;
    label += ' ';
    for (const Index rule : move.ruling.rules) label += fmt::format("r{}", rule);
    for (const Index branch : move.ruling.branches) label += fmt::format("b{}", branch);
    return label;
  }

  void record(const Move& move) {
    if (executed_.empty()) return;
    for (const std::size_t item : items_of(finite_.contract(), move)) executed_[item] = 1;
    if (finite_.weighs_rules && move.ruling.unhandled)
      executed_[layout_.unhandled_slots + move.event.expiring] = 1;
  }

  const FiniteContract& finite_;
  const Request& request_;
  CoverageLayout layout_;
  std::vector<std::uint8_t> executed_;
};

class ContractDescriber : public Describer {
 public:
  ContractDescriber(const FiniteContract& finite, std::vector<CoveredStatement> items)
      : finite_(finite), contract_(finite.contract()), items_(std::move(items)) {}

  StepStory step(StateView source, std::uint32_t choice) override {
    const Move move = finite_.moves(finite_.decode(source)).at(choice);
    if (move.kind != Move::Kind::event)
      return {.parts = {{.place = {contract_.file},
                         .text = move.kind == Move::Kind::tick ? "tick" : "(nothing more happens)"}}};
    const Index role = move.event.originator;
    StepStory story{.parts = {{contract_.roles[role], role, {contract_.file}, label_of(contract_, move)}}};
    for (const Index index : move.ruling.rules) {
      const Rule& rule = contract_.rules[index];
      if (story.parts.front().place.line == 0)
        story.parts.front().place = rule.place;
      else
        story.parts.push_back(
            {contract_.roles[role], role, rule.place, fmt::format("also \"{}\"", rule.name)});
    }
    story.implied = used_by(move);
    return story;
  }

  StepStory start(std::uint32_t initial) override {
    return {.implied = used_by(finite_.starts().at(initial))};
  }

  std::vector<Variable> variables(StateView state) override {
    const Standing standing = finite_.decode(state).standing;
    std::vector<Variable> all;
    for (Index index = 0; index < contract_.slots.size(); ++index) {
      const Slot& slot = contract_.slots[index];
      const std::string name =
          fmt::format("{}.{}", contract_.roles[slot.role], set_names[static_cast<std::size_t>(slot.kind)]);
      if (all.empty() || all.back().name != name) all.push_back({name});
      if (standing.entries[index].terms != 0)
        all.back().text.append(all.back().text.empty() ? "" : ", ").append(contract_.names[slot.name].text);
    }
    for (Variable& set : all) set.text = '{' + set.text + '}';
    all.push_back({"result", std::string(name_of(standing.ending))});
    return all;
  }

 private:
  std::vector<Statement> used_by(const Move& move) const {
    std::vector<Statement> used;
    for (const std::size_t item : items_of(contract_, move))
      used.push_back({.place = items_[item].place, .text = items_[item].text});
    return used;
  }

  const FiniteContract& finite_;
  const Contract& contract_;
  std::vector<CoveredStatement> items_;
};

class ContractModel : public Model {
 public:
  ContractModel(FiniteContract finite, Request request)
      : finite_(std::move(finite)), request_(std::move(request)) {}

  std::unique_ptr<Stepper> stepper() const override {
    return std::make_unique<ContractStepper>(finite_, request_);
  }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<ContractDescriber>(finite_, statements());
  }

  std::vector<CoveredStatement> statements() const override {
    using Kind = CoveredStatement::Kind;
    const Contract& contract = finite_.contract();
    std::vector<CoveredStatement> all;
    for (const Rule& rule : contract.rules) all.push_back({"rule", rule.place, '"' + rule.name + '"'});
    for (const Branch& branch : contract.branches)
      all.push_back({"branch", branch.place, branch.text, branch.written ? Kind::ordinary : Kind::trivial});
    for (const Name& name : contract.names)
      all.push_back(
          {"operation", name.place, name.text, name.members.empty() ? Kind::ordinary : Kind::trivial});
    if (finite_.weighs_rules) all.resize(CoverageLayout(contract).only_guesses + 1, {.kind = Kind::trivial});
    return all;
  }

 private:
  FiniteContract finite_;
  Request request_;
};

/// A state is the number of steps so far, and the inner state.
class ClockedModel : public WrappingModel {
 public:
  ClockedModel(std::shared_ptr<const Model> model, std::vector<std::string> times)
      : WrappingModel(std::move(model)), times_(std::move(times)) {}

  std::unique_ptr<Stepper> stepper() const override { return std::make_unique<Counting>(inner().stepper()); }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<Telling>(inner().describer(), times_);
  }

 private:
  class Counting : public ExtendingStepper {
   public:
    using ExtendingStepper::ExtendingStepper;
    void initial_states(Successors& out) override {
      inner().initial_states(edges_);
      pass_on(0, out);
    }
    Expansion expand(StateView state, Successors& out) override {
      StateReader in(state);
      const std::uint64_t steps = in.number();
      const Expansion expansion = inner().expand(in.rest(), edges_);
      pass_on(steps + 1, out);
      return expansion;
    }
    void expand_rest(StateView state, Successors& out) override {
      inner().expand_rest(inner_state(state), edges_);
      pass_on(StateReader(state).number() + 1, out);
    }

   private:
    StateView inner_state(StateView state) const override {
      StateReader in(state);
      in.number();
      return in.rest();
    }
    void pass_on(std::uint64_t steps, Successors& out) {
      for (const Edge& edge : edges_.edges()) {
        State target;
        StateWriter(target).number(steps);
        std::ranges::copy(edges_.target(edge), std::back_inserter(target));
        copy_edge(edge, target, out);
      }
      edges_.clear();
    }
    Successors edges_;
  };

  class Telling : public Describer {
   public:
    Telling(std::unique_ptr<Describer> inner, const std::vector<std::string>& times)
        : inner_(std::move(inner)), times_(times) {}
    StepStory step(StateView source, std::uint32_t choice) override {
      StateReader in(source);
      in.number();
      return inner_->step(in.rest(), choice);
    }
    std::vector<Variable> variables(StateView state) override {
      StateReader in(state);
      const std::string& time = times_.at(in.number());
      std::vector<Variable> all = inner_->variables(in.rest());
      all.insert(all.begin(), {"time", time});
      return all;
    }

   private:
    std::unique_ptr<Describer> inner_;
    const std::vector<std::string>& times_;
  };

  std::vector<std::string> times_;
};

}  // namespace

std::unique_ptr<Model> make_model(FiniteContract finite, const Request& request) {
  return std::make_unique<ContractModel>(std::move(finite), request);
}

std::shared_ptr<const Model> with_times(std::shared_ptr<const Model> model, std::vector<std::string> times) {
  return std::make_shared<ClockedModel>(std::move(model), std::move(times));
}

std::string label_of(const Contract& contract, const Move& move) {
  const std::string label = label_of(contract, move.event);
  if (move.ruling.verdict == Compliance::compliant) return label;
  return fmt::format("{}:{}", label, compliance_names[static_cast<std::size_t>(move.ruling.verdict)]);
}

Wanted wanted_by(const Contract& contract, std::string_view label) {
  const std::size_t space = std::min(label.find(' '), label.size());
  const std::size_t colon = std::min(label.find(':'), space);
  Wanted wanted{read_label(contract, label.substr(0, colon)).value()};
  if (colon < space)
    wanted.verdict = static_cast<Compliance>(
        std::ranges::find(compliance_names, label.substr(colon + 1, space - colon - 1)) -
        compliance_names.begin());
  if (space == label.size()) return wanted;
  auto& [rules, branches] = wanted.taken.emplace();
  for (const char *at = label.data() + space + 1, *const end = label.data() + label.size(); at != end;)
    at = std::from_chars(at + 1, end, (*at == 'r' ? rules : branches).emplace_back()).ptr;
  return wanted;
}

std::vector<Move> moves_of(const FiniteContract& finite, const Path& path) {
  std::vector<Move> taken;
  const auto take = [&taken](std::vector<Move> moves, std::uint32_t choice) {
    if (choice >= moves.size()) throw TraceMismatch(fmt::format("step {} is not possible", taken.size()));
    taken.push_back(std::move(moves[choice]));
  };
  take(finite.starts(), path.initial);
  for (const std::uint32_t choice : path.choices)
    take(finite.moves(finite.decode(finite.encode(taken.back().target))), choice);
  return taken;
}

std::optional<std::vector<Time>> times_of(const FiniteContract& finite, std::span<const Move> moves,
                                          Timing timing) {
  std::vector<Wanted> events;
  Time pause = 0;
  for (const Move& move : moves) {
    if (move.kind == Move::Kind::tick) pause += finite.generator.quantum;
    if (move.kind != Move::Kind::event) continue;
    events.push_back({move.event, move.ruling.verdict, std::pair(move.ruling.rules, move.ruling.branches),
                      std::exchange(pause, 0)});
  }
  const std::optional<std::vector<Time>> found = concretise(finite.contract(), events, timing);
  if (!found) return {};
  std::vector<Time> times;
  auto next = found->begin();
  for (const Move& move : moves)
    times.push_back(move.kind == Move::Kind::event  ? *next++
                    : move.kind == Move::Kind::tick ? times.back() + finite.generator.quantum
                                                    : times.back());
  return times;
}

}  // namespace trawl::contract
