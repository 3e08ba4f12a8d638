#include "engine/passes/state_space.hpp"

#include <numeric>
#include <stdexcept>
#include <utility>

#include "engine/bfs/explorer.hpp"
#include "engine/passes/recurrence.hpp"

namespace trawl::engine {
namespace {

Stop run_on_finished_levels(Explorer& explorer, bool& is_prepared, Round round) {
  round.stored = explorer.visited().levels().states_here();
  PackedStore* const keys = explorer.visited().packed();
  const bool looks_up = round.pass == nullptr || round.pass->arrive;
  if (keys != nullptr && looks_up && !std::exchange(is_prepared, true) &&
      explorer.workers().exchange().any(!keys->unfold(round.stored))) {
    is_prepared = false;
    return Stop::memory_limit;
  }
  return explorer.workers().agree_on(explorer.workers().run(round).halt);
}

}  // namespace

StateSpace::StateSpace(const Model& model, Exchange& exchange, SearchOptions options)
    : model_(model), explorer_(std::make_unique<Explorer>(model, exchange, std::move(options))) {}

StateSpace::~StateSpace() = default;

SearchResult StateSpace::explore() { return explorer_->explore(); }
void StateSpace::update_statistics(SearchResult& result) { explorer_->update_statistics(result); }

Stop StateSpace::renumber() {
  PartitionedStore& current = explorer_->visited().current();
  if (current.packed == nullptr || finds_quickly_) return Stop::none;
  Stop stop = current.packed->renumber(current.fold_point({}));
  if (current.packed->is_renumbered()) current.levels.start_ids_at(size());
  if (stop == Stop::none && !current.packed->unfold(size())) stop = Stop::memory_limit;
  stop = explorer_->workers().agree_on(stop);
  finds_quickly_ = stop == Stop::none;
  return stop;
}

std::unique_ptr<StateSpace> StateSpace::excerpt(Exchange& alone, std::uint64_t memory,
                                                std::function<std::optional<StateAtDepth>()> next) const {
  const SearchOptions& options = explorer_->options();
  auto part = std::make_unique<StateSpace>(model_, alone,
                                           SearchOptions{.threads = 1,
                                                         .memory = memory,
                                                         .memory_covers_process = false,
                                                         .deadline = options.deadline,
                                                         .interrupt = options.interrupt,
                                                         .store = StoreKind::flat});
  Explorer& explorer = *part->explorer_;
  const Stop stop = explorer.visited().import(*imported_bytes(explorer.workers(), std::move(next)), levels());
  return stop == Stop::none ? std::move(part) : nullptr;
}

Exchange& StateSpace::exchange() const { return explorer_->workers().exchange(); }
unsigned StateSpace::threads() const { return explorer_->workers().size(); }
Stepper& StateSpace::stepper(unsigned worker) { return explorer_->workers().worker(worker).stepper(); }
MemoryBudget& StateSpace::budget() { return explorer_->budget(); }
Stop StateSpace::stop_due() const { return explorer_->workers().stop_due(); }

std::vector<std::uint8_t> StateSpace::coverage() {
  return explorer_->workers().coverage(explorer_->totals().coverage);
}

std::uint64_t StateSpace::size() const { return explorer_->visited().levels().states_here(); }
std::uint64_t StateSpace::levels() const { return explorer_->visited().levels().count(); }
IdRange StateSpace::level(std::uint64_t depth) const { return explorer_->visited().levels().ids(depth); }
std::uint64_t StateSpace::depth_of(StateId id) const { return explorer_->visited().levels().depth_of(id); }

std::vector<StateId> StateSpace::ids_in_level(std::uint64_t depth) {
  const IdRange listed = level(depth);
  std::vector<StateId> ids(listed.size());
  std::iota(ids.begin(), ids.end(), listed.begin);
  if (!ids.empty() && listed.begin >= size()) explorer_->visited().packed()->to_numbers(ids);
  return ids;
}

State StateSpace::state(StateId id) const { return explorer_->visited().state(id); }
int StateSpace::owner(StateView state) const { return explorer_->visited().owner(state); }

void StateSpace::find(std::span<const StateView> states, StateId* ids) const {
  explorer_->visited().find(states, ids);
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

bool StateSpace::is_short_of(std::uint64_t bytes) {
  return exchange().any(bytes > budget().left() || explorer_->options().folding != Folding::when_due);
}

Stop StateSpace::pass(IdRange sources, const Pass& pass) {
  return run_on_finished_levels(*explorer_, finds_quickly_,
                                {.kind = Round::Kind::pass, .range = sources, .pass = &pass});
}

Stop StateSpace::pass(std::span<const StateId> sources, const Pass& pass) {
  return run_on_finished_levels(
      *explorer_, finds_quickly_,
      {.kind = Round::Kind::pass, .range = {0, sources.size()}, .list = sources.data(), .pass = &pass});
}

Stop StateSpace::visit_edges(std::span<const StateId> sources, const EdgeVisitor& visit) {
  if (explorer_->visited().packed() != nullptr) {
    return run_on_finished_levels(*explorer_, finds_quickly_,
                                  {.kind = Round::Kind::edges,
                                   .range = {0, sources.size()},
                                   .list = sources.data(),
                                   .visit_edges = &visit});
  }
  const auto depart = [rank = exchange().rank()](unsigned, const Departure& departure, std::byte* payload) {
    const NumberedEdge edge{.source_rank = rank, .source = departure.source, .marks = departure.edge.marks};
    std::memcpy(payload, &edge, sizeof edge);
    return true;
  };
  const auto arrive = [&](unsigned worker, StateId target, const std::byte* payload) {
    NumberedEdge edge;
    std::memcpy(&edge, payload, sizeof edge);
    edge.target = target;
    visit(worker, {&edge, 1});
  };
  return pass(sources, {.payload_size = sizeof(NumberedEdge), .depart = depart, .arrive = arrive});
}

void StateSpace::for_each(IdRange range, const std::function<void(unsigned, IdRange)>& body) {
  explorer_->workers().for_each(range, body);
}

void StateSpace::for_each_state(IdRange range,
                                const std::function<void(unsigned, StateId, StateView)>& body) {
  for_each(range, [&](unsigned worker, IdRange piece) {
    explorer_->workers().worker(worker).read(piece,
                                             [&](StateId id, StateView state) { body(worker, id, state); });
  });
}

void StateSpace::mark_recurring(std::uint8_t* marks) {
  engine::mark_recurring(explorer_->workers(), explorer_->visited(), marks);
}

void StateSpace::for_tasks(std::uint64_t count, const std::function<void(unsigned, std::uint64_t)>& body) {
  explorer_->workers().for_tasks(count, body);
}

bool StateSpace::checkpoint_due() {
  return explorer_->checkpointer() && exchange().any(explorer_->checkpointer()->due());
}

bool StateSpace::save(const std::function<bool(StateId)>& survives, std::uint64_t stage) {
  return explorer_->checkpointer() && explorer_->checkpointer()->save(explorer_->totals(), survives, stage);
}

std::optional<std::uint64_t> StateSpace::load_survivors(const std::function<void(StateId)>& survives) {
  return explorer_->checkpointer() ? explorer_->checkpointer()->load_survivors(survives) : std::nullopt;
}

Path StateSpace::path_to(StateView target) {
  constexpr std::uint64_t nowhere = ~std::uint64_t{0};
  const std::optional<StateId> id = explorer_->visited().find_in_levels(target);
  const std::uint64_t depth = exchange().reduce(id ? depth_of(*id) : nowhere, Reduce::least);
  if (depth == nowhere) throw std::logic_error("a path was asked for to a state that is not stored");
  return Tracer(explorer_->workers(), explorer_->visited()).path_to({target.begin(), target.end()}, depth);
}

}  // namespace trawl::engine
