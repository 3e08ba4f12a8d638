// The synchronous product of Vardi and Wolper (1986), made on the fly: the runs that violate a property are
// the accepting cycles of the system in step with an automaton for the negation. Fairness adds marks, and no
// states.

#include "model/product.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <utility>

#include "logic/evaluate.hpp"
#include "logic/streett.hpp"
#include "model/automaton_reader.hpp"
#include "model/factored_product.hpp"
#include "model/full_expansion.hpp"

namespace trawl {

namespace {

using Layout = Product::Layout;
using Reading = AutomatonReader::Reading;

/// More stay in the automaton, so that there are marks left for its sets and for weak fairness.
constexpr std::size_t most_pairs = 24;

std::size_t bytes_per_state(const logic::Automaton& automaton, bool stops_at_sink) {
  const std::size_t states = automaton.states.size();
  if (states == 1 || (states == 2 && stops_at_sink)) return 0;
  return states <= 256 ? 1 : 2;
}

class ProductStepper final : public Stepper {
 public:
  ProductStepper(const Layout& layout, std::unique_ptr<Stepper> system)
      : layout_(layout),
        system_(std::move(system)),
        steps_(buffered_edges, buffered_bytes, [this](Successors&) { overflow(); }),
        reader_(layout, *system_) {}

  void initial_states(Successors& out) override {
    static const Reading start{.moves = {{0, 0}}};
    begin(start, out, false);
    system_->initial_states(steps_);
    hand_over();
  }

  Expansion expand(StateView state, Successors& out) override {
    const StateView system_state = layout_.system_part(state);
    const Reading& reading = reader_.read(state);
    if (reading.failure != 0) {
      out.add_blank(0).flags = reading.failure;
      return Expansion::complete;
    }
    if (reading.moves.empty()) return Expansion::dead_end;

    Expansion expansion{};
    if (layout_.width == 0 && !needs_survey() && reading.moves[0].marks == 0) {
      expansion =
          layout_.passes_partial ? system_->expand(system_state, out) : expand_system(system_state, out);
    } else {
      expansion = expand_and_combine(system_state, reading, out);
    }
    if (expansion != Expansion::proper_end && expansion != Expansion::deadlock) return expansion;
    if (!layout_.claim.stutter || layout_.passes_partial) return Expansion::dead_end;
    begin(reading, out, false);
    steps_.add(system_state).flags = edge_flag::stutter;
    hand_over();
    return Expansion::complete;
  }

  void expand_rest(StateView state, Successors& out) override { system_->expand_rest(state, out); }

  bool may_recur(StateView state) override {
    return layout_.may_recur[layout_.automaton_part(state)] != 0 &&
           (layout_.claim.accepting != logic::no_letter || system_->may_recur(layout_.system_part(state)));
  }
  bool evaluate(StateView state, std::span<std::uint64_t> values) override {
    return system_->evaluate(layout_.system_part(state), values);
  }
  std::int64_t read(StateView state, std::size_t index) override {
    return system_->read(layout_.system_part(state), index);
  }
  void write(std::span<std::byte> state, std::size_t index, std::int64_t value) override {
    system_->write(state.first(state.size() - layout_.width), index, value);
  }
  std::span<std::uint8_t> coverage() override {
    if (layout_.claim.watched.empty()) return system_->coverage();
    // A copy, since the caller may clear it and remembered readings would not set it again.
    reported_ = reader_.seen();
    return reported_;
  }

  FactoredStepper* factored() override {
    if (!factored_ && layout_.step_requests == 0 && system_->factored() != nullptr)
      factored_ = factor_product(layout_, *system_->factored(), reader_);
    return factored_.get();
  }

  /// The system's edge for an edge of the product. Nothing if only the automaton moves.
  std::optional<std::uint32_t> system_choice(StateView state, std::uint32_t choice) {
    const Reading& reading = reader_.read(state);
    if (reading.moves.empty()) return std::nullopt;
    Successors ignored(buffered_edges, 1024, [](Successors&) {});
    if (expand_system(layout_.system_part(state), ignored) != Expansion::complete) return std::nullopt;
    return choice / static_cast<std::uint32_t>(reading.moves.size());
  }

 private:
  static constexpr std::size_t buffered_edges = 128;
  static constexpr std::size_t buffered_bytes = std::size_t{32} << 10;

  [[nodiscard]] bool needs_survey() const { return (layout_.actor_marks | layout_.step_requests) != 0; }

  Expansion expand_system(StateView state, Successors& out) {
    const Expansion expansion = system_->expand(state, out);
    if (expansion != Expansion::partial) return expansion;
    system_->expand_rest(state, out);
    return Expansion::complete;
  }

  Expansion expand_and_combine(StateView state, const Reading& reading, Successors& out) {
    // Fairness marks depend on all edges of the state. If those overflow the buffer, it is expanded twice.
    begin(reading, out, needs_survey());
    const Expansion expansion = expand_system(state, steps_);
    if (std::exchange(surveying_, false)) {
      survey();
      if (overflowed_) {
        steps_.clear();
        expand_system(state, steps_);
      }
    }
    hand_over();
    return expansion;
  }

  void begin(const Reading& reading, Successors& out, bool surveying) {
    reading_ = &reading;
    out_ = &out;
    able_ = 0;
    requested_ = 0;
    surveying_ = surveying;
    overflowed_ = false;
    steps_.clear();
  }

  void overflow() {
    overflowed_ = true;
    surveying_ ? survey() : hand_over();
  }

  void survey() {
    for (const Edge& step : steps_.edges()) {
      if ((step.flags & (edge_flag::stutter | edge_flag::violation)) == 0) able_ |= actor_bit(step.initiator);
      requested_ |= grants_of(step) >> 1;
    }
  }

  [[nodiscard]] std::uint64_t grants_of(const Edge& step) const {
    if (layout_.step_requests == 0 || step.events_size == 0) return 0;
    const Claim& claim = layout_.claim;
    std::uint64_t grants = 0;
    for (const Event& event : steps_.events(step))
      for (std::size_t i = 0; i < claim.fair_steps.size(); ++i)
        if (claim.fair_steps[i].actor == event.actor && claim.fair_steps[i].event == event.label)
          grants |= layout_.request_mark(claim.pairs.size() + i) << 1;
    return grants;
  }

  [[nodiscard]] std::uint64_t marks_of(const Edge& step) const {
    // An ample set does not tell who else could move, so nobody is excused there.
    const bool is_ample = (step.marks & layout_.system_ample_mark) != 0;
    const std::uint64_t served = step.actors | (is_ample ? 0 : ~able_);
    return (step.marks & ~layout_.system_ample_mark) | (is_ample ? layout_.ample_mark : 0) | requested_ |
           grants_of(step) | ((served << layout_.actor_shift) & layout_.actor_marks);
  }

  /// Writes each buffered step once for each move of the automaton.
  void hand_over() {
    const std::size_t width = layout_.width;
    for (const Edge& step : steps_.edges()) {
      const std::uint64_t marks = marks_of(step);
      for (const Reading::Move& move : reading_->moves) {
        Edge& edge = out_->add_blank(step.size + width);
        edge.flags = step.flags;
        edge.initiator = step.initiator;
        edge.actors = step.actors;
        edge.marks = marks | move.marks;
        // Whole blocks are quicker than an exact copy, and both buffers leave slack for them.
        std::byte* const to = out_->bytes_of(edge).data();
        const std::byte* const from = steps_.target(step).data();
        for (std::size_t at = 0; at < step.size; at += 32) std::memcpy(to + at, from + at, 32);
        to[step.size] = static_cast<std::byte>(move.target);
        to[step.size + 1] = static_cast<std::byte>(move.target >> 8);
        if (step.events_size == 0) continue;
        for (const Event& event : steps_.events(step)) out_->add_event(event);
      }
    }
  }

  const Layout& layout_;
  std::unique_ptr<Stepper> system_;
  Successors steps_;
  AutomatonReader reader_;
  std::unique_ptr<FactoredStepper> factored_;
  std::vector<std::uint8_t> reported_;

  // The expansion under way.
  const Reading* reading_ = nullptr;
  Successors* out_ = nullptr;
  std::uint64_t able_ = 0;       ///< the actors that can begin a step
  std::uint64_t requested_ = 0;  ///< the marks of the fair steps that are possible
  bool surveying_ = false;
  bool overflowed_ = false;
};

class ProductDescriber final : public Describer {
 public:
  ProductDescriber(const Layout& layout, const Model& system)
      : layout_(layout), stepper_(layout, system.stepper()), system_(system.describer()) {}

  StepStory step(StateView source, std::uint32_t choice) override {
    const std::optional<std::uint32_t> own = stepper_.system_choice(source, choice);
    return own ? system_->step(layout_.system_part(source), *own) : StepStory{};
  }
  std::vector<Variable> variables(StateView state) override {
    return system_->variables(layout_.system_part(state));
  }
  std::vector<Position> positions(StateView state) override {
    return system_->positions(layout_.system_part(state));
  }
  bool equivalent(StateView a, StateView b) override {
    return layout_.automaton_part(a) == layout_.automaton_part(b) &&
           system_->equivalent(layout_.system_part(a), layout_.system_part(b));
  }

 private:
  const Layout& layout_;
  ProductStepper stepper_;
  std::unique_ptr<Describer> system_;
};

}  // namespace

Product::Layout::Layout(const ModelTraits& system, Claim given) : claim(std::move(given)) {
  const logic::Automaton& automaton = claim.automaton;
  if (system.acceptance == 0 && claim.pairs.empty()) sink = automaton.sink;
  width = bytes_per_state(automaton, sink.has_value());
  automaton_shift = static_cast<unsigned>(std::bit_width(system.acceptance));
  const std::size_t pairs = claim.pairs.size() + claim.fair_steps.size();
  if (automaton_shift + automaton.sets + 2 * pairs > 64) {
    throw InputError("the model and the property have more than 64 acceptance sets together",
                     pairs == 0 ? "" : "each assumption of strong fairness takes two");
  }

  const std::uint64_t marks =
      system.acceptance | std::rotl(automaton.all_marks(), static_cast<int>(automaton_shift));
  may_recur.resize(automaton.states.size());
  for (const logic::Component& component : decompose(automaton).components) {
    const bool by_marks = component.accepting() && marks != 0;
    const bool by_state =
        component.kind != logic::Component::Kind::transient && claim.accepting != logic::no_letter;
    if (!(by_marks || by_state) || component.members.front() == sink) continue;
    claim_marks = std::max<std::uint64_t>(marks, 1);
    for (const std::uint32_t state : component.members) may_recur[state] = 1;
  }
  pair_shift = static_cast<unsigned>(std::bit_width(claim_marks));
  for (std::size_t pair = 0; pair < pairs && claim_marks != 0; ++pair) {
    requests |= request_mark(pair);
    if (pair >= claim.pairs.size()) step_requests |= request_mark(pair);
  }
  system_ample_mark = system.ample_mark;
  if (system.may_put_off) ample_mark = system.ample_mark;
  if (const auto used = static_cast<unsigned>(pair_shift + 2 * pairs);
      claim.fair && claim_marks != 0 && used < 64) {
    actor_shift = used;
    actor_marks = ~std::uint64_t{0} << used & ~ample_mark;
  }
  passes_partial = width == 0 && claim_marks == 0;
}

logic::Automaton neutral_automaton() { return {.states = {{logic::Transition{}}}, .sets = 0}; }

Product::Product(std::unique_ptr<Model> system, Claim claim)
    : system_(std::move(system)), layout_(std::make_unique<Layout>(system_->traits(), std::move(claim))) {}

Product::~Product() = default;

std::unique_ptr<Stepper> Product::stepper() const {
  return std::make_unique<ProductStepper>(*layout_, system_->stepper());
}

std::unique_ptr<Describer> Product::describer() const {
  return std::make_unique<ProductDescriber>(*layout_, *system_);
}

ModelTraits Product::traits() const {
  ModelTraits traits = system_->traits();

  traits.expands_partially = traits.expands_partially && layout_->passes_partial;
  traits.acceptance = layout_->claim_marks | layout_->actor_marks;
  traits.requests = layout_->requests;
  traits.ample_mark = layout_->ample_mark;
  return traits;
}

StateLayout Product::layout() const {
  StateLayout layout = system_->layout();
  layout.suffix += static_cast<std::uint32_t>(layout_->width);
  if (layout.shape) {
    layout.shape = [this, of_system = layout.shape](StateView state, std::string& shape) {
      of_system(layout_->system_part(state), shape);
    };
  }
  return layout;
}

std::vector<CoveredStatement> Product::statements() const {
  const std::size_t watched = layout_->claim.watched.size();
  return watched == 0 ? system_->statements() : std::vector<CoveredStatement>(2 * watched + 1);
}

std::optional<Path> Product::confirm(const Path& path) const {
  ProductStepper stepper(*layout_, system_->stepper());
  Path own{.initial = path.initial, .loop = path.loop};
  Successors edges;
  stepper.initial_states(edges);
  Edge edge = edges.edges()[path.initial];
  State state;
  for (const std::uint32_t choice : path.choices) {
    state.assign(edges.target(edge).begin(), edges.target(edge).end());
    edges.clear();
    expand_fully(stepper, state, edges);
    if (choice >= edges.size()) return std::nullopt;
    edge = edges.edges()[choice];
    const std::optional<std::uint32_t> step = stepper.system_choice(state, choice);
    if (!step) {
      if (edge.has_target()) own.loop = static_cast<std::uint32_t>(own.choices.size());
      break;
    }
    own.choices.push_back(*step);
  }
  return system_->confirm(own);
}

std::uint32_t Product::fair_actors() const {
  return static_cast<std::uint32_t>(std::popcount(layout_->actor_marks));
}

std::size_t Product::room_for_fair_steps() const {
  return (64 - layout_->pair_shift) / 2 - static_cast<std::size_t>(std::popcount(layout_->requests));
}

Sightings Product::sightings(std::span<const std::uint8_t> coverage) const {
  Sightings sightings;
  if (layout_->claim.watched.empty()) return sightings;
  assert(coverage.size() == 2 * layout_->claim.watched.size() + 1);
  for (std::size_t i = 0; i + 1 < coverage.size(); i += 2) {
    sightings.ever_false.push_back(coverage[i] != 0);
    sightings.ever_true.push_back(coverage[i + 1] != 0);
  }
  sightings.whole_system = coverage.back() == 0;
  return sightings;
}

Claim claim_of(const logic::Formula& formula, bool with_pairs) {
  const logic::StreettSplit split = split_off_pairs(formula, with_pairs ? most_pairs : 0);
  Claim claim{.automaton = translate(split.rest)};
  for (const auto& [request, grant] : split.pairs)
    claim.pairs.push_back({condition_of(request, claim.automaton), condition_of(grant, claim.automaton)});
  return claim;
}

std::unique_ptr<Product> build_product(const Specification& specification, Request request, Claim claim) {
  const logic::Automaton& automaton = claim.automaton;
  const bool needs_cycles = !request.claim.empty() || claim.accepting != logic::no_letter ||
                            !claim.pairs.empty() || (automaton.sets != 0 && !is_terminal(automaton));
  request.atoms = automaton.atoms;
  // Whether a search would ask for a state's other steps depends on the automaton's state, which is unsound
  // in general (Siegel 2019). So unless the automaton has only one, the system must break its own cycles.
  request.cycles = needs_cycles || bytes_per_state(automaton, automaton.sink.has_value()) != 0;
  // The system may have one set of its own, and ample sets may need the top mark.
  if (1 + automaton.sets + 2 * (claim.pairs.size() + claim.fair_steps.size()) >= 64)
    request.reductions.partial_order = false;
  request.fair = claim.fair && needs_cycles;
  claim.fair = request.fair;
  request.actors = request.actors || request.fair;
  return std::make_unique<Product>(specification.build(request), std::move(claim));
}

}  // namespace trawl
