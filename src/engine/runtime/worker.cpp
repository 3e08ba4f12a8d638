#include "engine/runtime/worker.hpp"

#include <numeric>
#include <utility>

namespace trawl::engine {
namespace {

/// All threads together remember steps in at most the budget divided by this.
constexpr std::uint64_t budget_per_step_memory = 16;

}  // namespace

Worker::Worker(unsigned index, const Model& model, const SearchOptions& options, const Exchange& exchange,
               StateRouter& router)
    : options_(options),
      context_{index,
               exchange.rank(),
               exchange.size(),
               router,
               {.stall = [this] { receive_or_rest(); },
                .parcels = std::vector<StateRouter::Parcel>(static_cast<std::size_t>(exchange.size()))}},
      stepper_(model.stepper()),
      scanner_(*stepper_) {}

void Worker::attach(PartitionedStore* store) {
  const std::unique_ptr<KeyExpander> before = std::move(key_expander_);
  byte_expander_.reset();
  handle_.reset();
  if (store == nullptr) return;
  handle_ = store->store->handle(context_.index);
  byte_expander_.emplace(context_, *stepper_, *handle_, store->partition);
  if (store->packed == nullptr) return;
  const KeyStepper::Options how{
      .stepping = options_.stepping,
      .most_bytes = store->budget.total() / budget_per_step_memory / options_.threads,
      .is_frugal = options_.store == StoreKind::compact};
  key_expander_ = std::make_unique<KeyExpander>(context_, *stepper_, *store->packed, store->partition,
                                                store->budget, how);
  // When states move between ranks, their keys stay as they are, and so do the steps.
  if (before && &before->stepper().codec() == &store->packed->codec())
    key_expander_->stepper().inherit(before->stepper());
}

void Worker::begin(const Round& round) {
  context_.round = &round;
  backoff_.reset();
  // A Pass is promised bytes, and each state's edges in their order.
  const bool on_keys = key_expander_ && round.kind != Round::Kind::pass;
  expander_ = on_keys ? static_cast<Expander*>(key_expander_.get()) : &*byte_expander_;
}

void Worker::expand(IdRange chunk) {
  const Round& round = *context_.round;
  backoff_.reset();
  if (round.kind == Round::Kind::initial) return byte_expander_->expand_initial();
  if (round.list != nullptr) {
    sources_.assign(round.list + chunk.begin, round.list + chunk.end);
  } else {
    sources_.resize(chunk.size());
    std::iota(sources_.begin(), sources_.end(), chunk.begin);
  }
  if (round.pass != nullptr && round.pass->wanted)
    std::erase_if(sources_, [&](StateId id) { return !round.pass->wanted(id); });
  expander_->expand(sources_);
}

bool Worker::receive() {
  bool any = false;
  using Kind = StateRouter::Kind;
  Proviso* const proviso = context_.round->proviso;
  while (const std::optional<StateRouter::Arrival> batch = context_.router.receive(arrived_)) {
    any = true;
    const Kind kind = batch->kind;
    if ((kind == Kind::records || kind == Kind::question) && !context_.router.halted())
      expander_->receive(*batch);
    if (kind == Kind::question) {
      const Proviso::Reply reply = proviso->take_reply(context_.index);
      context_.router.reply(batch->from, std::as_bytes(std::span(reply.sources)), reply.deferred);
    } else if (kind == Kind::reply || kind == Kind::deferred_reply) {
      proviso->note_reply(batch->records, kind == Kind::deferred_reply);
    }
  }
  return any;
}

void Worker::receive_or_rest() {
  if (receive()) return backoff_.reset();
  const Clock::time_point start = Clock::now();
  backoff_.wait();
  time_stalled += Clock::now() - start;
}

void Worker::forget_recent() {
  byte_expander_->forget_recent();
  if (key_expander_) key_expander_->forget_recent();
}

void Worker::report(Tally& tally, std::vector<StateId>& postponed, UnknownValues& unknown) {
  tally.add(std::exchange(context_.tally, {}));
  if (!key_expander_ || key_expander_->stepper().postponed.empty()) return;
  KeyStepper& stepper = key_expander_->stepper();
  postponed.insert(postponed.end(), stepper.postponed.begin(), stepper.postponed.end());
  stepper.postponed.clear();
  unknown.add(std::exchange(stepper.unknown, {}));
}

}  // namespace trawl::engine
