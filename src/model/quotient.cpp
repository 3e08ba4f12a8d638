#include "model/quotient.hpp"

#include <algorithm>
#include <map>

#include "model/factored_wrapper.hpp"
#include "model/request.hpp"
#include "model/wrapper.hpp"

namespace trawl {
namespace {

class QuotientParts final : public WrappingFactoredStepper {
 public:
  QuotientParts(FactoredStepper& parts, Canonicaliser& canonicaliser)
      : WrappingFactoredStepper(parts), canonicaliser_(canonicaliser) {}

  [[nodiscard]] Rules rules() const override {
    Rules rules = inner().rules();
    rules.keeps_order = false;
    rules.symmetry = &canonicaliser_;
    return rules;
  }
  std::optional<ColumnProgram> as_columns(StateView state, std::uint32_t actor, std::uint32_t part) override {
    return inner().as_columns(state, actor, part);
  }
  void steps(StateView state, std::uint32_t actor, std::optional<Parts> parts, Successors& out) override {
    inner().steps(state, actor, parts, out);
  }
  Expansion ending(StateView state, Successors& out) override { return inner().ending(state, out); }

 private:
  Canonicaliser& canonicaliser_;
};

class QuotientStepper final : public WrappingStepper {
 public:
  QuotientStepper(std::unique_ptr<Stepper> stepper, std::unique_ptr<Canonicaliser> canonicaliser)
      : WrappingStepper(std::move(stepper)),
        canonicaliser_(std::move(canonicaliser)),
        steps_(buffered_edges, buffered_bytes, [this](Successors&) { hand_over(); }) {}

  void initial_states(Successors& out) override {
    inner().initial_states(buffer_for(out));
    hand_over();
  }
  Expansion expand(StateView state, Successors& out) override {
    const Expansion expansion = inner().expand(state, buffer_for(out));
    hand_over();
    return expansion;
  }
  void expand_rest(StateView state, Successors& out) override {
    inner().expand_rest(state, buffer_for(out));
    hand_over();
  }

  FactoredStepper* factored() override {
    if (!parts_ && inner().factored() != nullptr && canonicaliser_->factored() != nullptr)
      parts_.emplace(*inner().factored(), *canonicaliser_);
    return parts_ ? &*parts_ : nullptr;
  }

 private:
  static constexpr std::size_t buffered_edges = 128;
  static constexpr std::size_t buffered_bytes = std::size_t{32} << 10;

  Successors& buffer_for(Successors& out) {
    out_ = &out;
    steps_.clear();
    return steps_;
  }

  void hand_over() {
    for (const Edge& edge : steps_.edges()) {
      const StateView target = steps_.target(edge);
      copy_edge(edge, edge.has_target() ? canonicaliser_->representative(target) : target, *out_);
      if (edge.events_size == 0) continue;
      for (const Event& event : steps_.events(edge)) out_->add_event(event);
    }
  }

  std::unique_ptr<Canonicaliser> canonicaliser_;
  Successors steps_;
  Successors* out_ = nullptr;
  std::optional<QuotientParts> parts_;
};

/// An edge and its target, apart from any buffer.
struct Arrival {
  Edge edge;
  State target;
};

/// Stands in one state, and has all its edges at hand.
class Standpoint {
 public:
  explicit Standpoint(Stepper& stepper) : stepper_(stepper) { stepper.initial_states(edges_); }

  [[nodiscard]] const Successors& edges() const { return edges_; }
  [[nodiscard]] const State& state() const { return state_; }

  Arrival take(std::uint32_t choice) {
    const Edge edge = edges_.edges()[choice];
    state_.assign(edges_.target(edge).begin(), edges_.target(edge).end());
    state_.reserve(state_.size() + Successors::slack);
    edges_.clear();
    if (edge.has_target() && stepper_.expand(state_, edges_) == Expansion::partial)
      stepper_.expand_rest(state_, edges_);
    return {edge, state_};
  }

 private:
  Stepper& stepper_;
  Successors edges_;
  State state_;
};

class Lifter {
 public:
  Lifter(Stepper& real, Canonicaliser& canonicaliser) : real_(real), canonicaliser_(canonicaliser) {}

  bool follow(const Arrival& wanted) {
    // The top mark is that of an ample set, which the real state need not have.
    const auto is_alike = [&](const Edge& edge) {
      return edge.flags == wanted.edge.flags && ((edge.marks ^ wanted.edge.marks) & ~top_mark) == 0 &&
             (!edge.has_target() || leads_to(edge, wanted.target));
    };
    // What a step has done before it fails may depend on the order of the members.
    const auto fails_alike = [&](const Edge& edge) {
      return !edge.has_target() && ((edge.flags ^ wanted.edge.flags) & edge_flag::no_target) == 0;
    };
    while (!take_first(is_alike) && !take_first(fails_alike))
      if (!shorten()) return false;
    return true;
  }

  bool shorten() {
    if (choices_.empty()) return false;
    const StateView here = canonicaliser_.representative(real_.state());
    const State orbit(here.begin(), here.end());
    return take_first([&](const Edge& edge) {
      return edge.has_target() && edge.size < real_.state().size() && leads_to(edge, orbit);
    });
  }

  /// Each turn ends in the orbit where it began. That is finite, so some turn starts where an earlier one
  /// did.
  std::optional<Path> close(std::span<const Arrival> cycle) {
    std::map<State, std::uint32_t> starts;
    while (starts.emplace(real_.state(), steps()).second)
      for (const Arrival& arrival : cycle)
        if (!follow(arrival)) return std::nullopt;
    return path(starts.at(real_.state()));
  }

  [[nodiscard]] std::uint32_t steps() const { return static_cast<std::uint32_t>(choices_.size() - 1); }
  [[nodiscard]] Path path(std::optional<std::uint32_t> loop) const {
    return {choices_.front(), {choices_.begin() + 1, choices_.end()}, loop};
  }

 private:
  bool leads_to(const Edge& edge, StateView orbit) {
    return std::ranges::equal(canonicaliser_.representative(real_.edges().target(edge)), orbit);
  }

  template <class Test>
  bool take_first(const Test& test) {
    const std::span<const Edge> edges = real_.edges().edges();
    const auto found = std::ranges::find_if(edges, test);
    if (found == edges.end()) return false;
    real_.take(choices_.emplace_back(static_cast<std::uint32_t>(found - edges.begin())));
    return true;
  }

  Standpoint real_;
  Canonicaliser& canonicaliser_;
  std::vector<std::uint32_t> choices_;  ///< the initial state first
};

class GivenCanonicaliser final : public Canonicaliser {
 public:
  explicit GivenCanonicaliser(const std::function<void(std::span<std::byte>)>& given) : given_(given) {}

  StateView representative(StateView state) override {
    copy_.assign(state.begin(), state.end());
    given_(copy_);
    return copy_;
  }

 private:
  const std::function<void(std::span<std::byte>)>& given_;
  State copy_;
};

class QuotientModel final : public WrappingModel {
 public:
  QuotientModel(std::shared_ptr<const Model> model, std::function<void(std::span<std::byte>)> representative)
      : WrappingModel(std::move(model)), representative_(std::move(representative)) {}

  std::unique_ptr<Stepper> stepper() const override {
    return quotient_stepper(inner().stepper(), std::make_unique<GivenCanonicaliser>(representative_));
  }

  ModelTraits traits() const override {
    ModelTraits traits = inner().traits();
    traits.symmetry = "unknown";
    return traits;
  }

  std::optional<Path> confirm(const Path& path) const override {
    GivenCanonicaliser canonicaliser(representative_);
    const std::optional<Path> lifted = lift(path, *stepper(), *inner().stepper(), canonicaliser);
    return lifted ? inner().confirm(*lifted) : std::nullopt;
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes = inner().notes();
    notes.emplace_back("symmetry: the model's own function picks one state of each orbit");
    return notes;
  }

 private:
  std::function<void(std::span<std::byte>)> representative_;
};

}  // namespace

std::unique_ptr<Stepper> quotient_stepper(std::unique_ptr<Stepper> stepper,
                                          std::unique_ptr<Canonicaliser> canonicaliser) {
  return std::make_unique<QuotientStepper>(std::move(stepper), std::move(canonicaliser));
}

std::optional<Path> lift(const Path& path, Stepper& quotient, Stepper& real, Canonicaliser& canonicaliser) {
  Standpoint reduced(quotient);
  Lifter lifter(real, canonicaliser);
  std::vector<Arrival> cycle;
  if (path.initial >= reduced.edges().size()) return std::nullopt;
  Arrival last = reduced.take(path.initial);
  if (!lifter.follow(last)) return std::nullopt;
  for (std::size_t step = 0; step < path.choices.size(); ++step) {
    if (path.choices[step] >= reduced.edges().size()) return std::nullopt;
    last = reduced.take(path.choices[step]);
    if (path.loop && step >= *path.loop) {
      cycle.push_back(last);
    } else if (!lifter.follow(last)) {
      return std::nullopt;
    }
  }
  if (!cycle.empty()) return lifter.close(cycle);
  // Where the quotient stops, the real run must stop too.
  const bool stops = last.edge.has_target() && reduced.edges().size() == 0;
  for (bool goes_on = stops; goes_on;) goes_on = lifter.shorten();
  return lifter.path(path.loop ? std::optional(lifter.steps()) : std::nullopt);
}

std::unique_ptr<Model> quotient_model(std::shared_ptr<const Model> model,
                                      std::function<void(std::span<std::byte>)> representative) {
  return std::make_unique<QuotientModel>(std::move(model), std::move(representative));
}

}  // namespace trawl
