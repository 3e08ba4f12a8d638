#include "engine/search/state_space.hpp"

#include <stdexcept>

#include "engine/search/explorer.hpp"

namespace trawl::engine {
namespace {

Stop run_pass(Explorer& explorer, IdRange range, const StateId* list, const Pass& pass) {
  Crew& crew = explorer.crew();
  const Crew::Outcome outcome = crew.sweep({.kind = Sweep::Kind::pass,
                                            .range = range,
                                            .list = list,
                                            .pass = &pass,
                                            .stored = explorer.archive().levels().states_here()});
  return static_cast<Stop>(
      crew.exchange().reduce(static_cast<std::uint64_t>(outcome.halt), Reduce::greatest));
}

}  // namespace

SearchResult search(const Model& model, Exchange& exchange, const SearchOptions& options) {
  return StateSpace(model, exchange, options).explore();
}

StateSpace::StateSpace(const Model& model, Exchange& exchange, SearchOptions options)
    : explorer_(std::make_unique<Explorer>(model, exchange, std::move(options))) {}

StateSpace::~StateSpace() = default;

SearchResult StateSpace::explore() { return explorer_->explore(); }
void StateSpace::update_statistics(SearchResult& result) { explorer_->update_statistics(result); }

Exchange& StateSpace::exchange() const { return explorer_->crew().exchange(); }
unsigned StateSpace::threads() const { return explorer_->crew().size(); }
Stepper& StateSpace::stepper(unsigned worker) { return explorer_->crew().worker(worker).stepper(); }
MemoryBudget& StateSpace::budget() { return explorer_->budget(); }
Stop StateSpace::stop_due() const { return explorer_->crew().stop_due(); }

std::uint64_t StateSpace::size() const { return explorer_->archive().levels().states_here(); }
std::uint64_t StateSpace::levels() const { return explorer_->archive().levels().count(); }
IdRange StateSpace::level(std::uint64_t depth) const { return explorer_->archive().levels().ids(depth); }
std::uint64_t StateSpace::depth_of(StateId id) const { return explorer_->archive().levels().depth_of(id); }

State StateSpace::state(StateId id) const { return explorer_->archive().state(id); }
int StateSpace::owner(StateView state) const { return explorer_->archive().owner(state); }

void StateSpace::find(std::span<const StateView> states, StateId* ids) const {
  explorer_->archive().find(states, ids);
}

std::optional<StateId> StateSpace::find(StateView state) const {
  StateList copy;
  copy.add(state);
  const StateView with_slack = copy[0];
  StateId id = no_state;
  find({&with_slack, 1}, &id);
  return id == no_state ? std::nullopt : std::optional(id);
}

std::unique_ptr<Region> StateSpace::allocate(std::size_t bytes) {
  auto region = bytes <= budget().left() ? std::make_unique<Region>(budget(), bytes) : nullptr;
  if (exchange().any(!region || !region->grow_to(bytes))) return nullptr;
  return region;
}

Stop StateSpace::pass(IdRange sources, const Pass& pass) {
  return run_pass(*explorer_, sources, nullptr, pass);
}

Stop StateSpace::pass(std::span<const StateId> sources, const Pass& pass) {
  return run_pass(*explorer_, {0, sources.size()}, sources.data(), pass);
}

void StateSpace::for_each(IdRange range, const std::function<void(unsigned, IdRange)>& body) {
  explorer_->crew().for_each(range, body);
}

void StateSpace::for_each_state(IdRange range,
                                const std::function<void(unsigned, StateId, StateView)>& body) {
  for_each(range, [&](unsigned worker, IdRange piece) {
    explorer_->crew().worker(worker).read(piece,
                                          [&](StateId id, StateView state) { body(worker, id, state); });
  });
}

void StateSpace::for_tasks(std::uint64_t count, const std::function<void(unsigned, std::uint64_t)>& body) {
  explorer_->crew().for_tasks(count, body);
}

bool StateSpace::checkpoint_due() {
  return explorer_->keeper() && exchange().any(explorer_->keeper()->due());
}

bool StateSpace::save(const std::function<bool(StateId)>& survives, std::uint64_t stage) {
  return explorer_->keeper() && explorer_->keeper()->save(explorer_->ledger(), survives, stage);
}

std::optional<std::uint64_t> StateSpace::load_survivors(const std::function<void(StateId)>& survives) {
  return explorer_->keeper() ? explorer_->keeper()->load_survivors(survives) : std::nullopt;
}

Path StateSpace::path_to(StateView target) {
  constexpr std::uint64_t nowhere = ~std::uint64_t{0};
  const std::optional<StateId> id = find(target);
  const std::uint64_t depth = exchange().reduce(id ? depth_of(*id) : nowhere, Reduce::least);
  if (depth == nowhere) throw std::logic_error("a path was asked for to a state that is not stored");
  return Tracer(explorer_->crew(), explorer_->archive()).path_to({target.begin(), target.end()}, depth);
}

}  // namespace trawl::engine
