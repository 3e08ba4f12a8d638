#include "engine/runtime/state_router.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "engine/common/hash.hpp"

namespace trawl::engine {
namespace {

/// Some hundred keys share one lock, and a thread's parcels for 1,024 ranks still take only a megabyte.
constexpr std::size_t parcel_bytes = 1 << 10;

/// Large enough to hide the cost of a message, and small enough that a batch for every rank fits in memory.
std::size_t batch_bytes_for(int ranks) {
  return std::clamp<std::size_t>((std::size_t{16} << 20) / static_cast<std::size_t>(ranks), 8 << 10,
                                 64 << 10);
}

/// Ends each batch. A network's own checks are weak, and one wrong bit in a key would be a state that the
/// model does not have.
struct Trailer {
  std::uint64_t kind;
  std::uint64_t checksum;
};
static_assert(sizeof(Trailer) == Candidate::slack, "it is also the slack behind the last record");

ByteView records_in(const Bytes& batch) { return ByteView(batch).first(batch.size() - sizeof(Trailer)); }

Trailer trailer_of(const Bytes& batch) {
  return Unpacker(ByteView(batch).last(sizeof(Trailer))).get<Trailer>();
}

std::uint64_t checksum_of(const Bytes& batch, std::uint64_t kind) {
  return StateHasher()(records_in(batch)) + kind;
}

void seal(Bytes& batch, StateRouter::Kind kind) {
  batch.resize(batch.size() + sizeof(Trailer));
  const auto number = static_cast<std::uint64_t>(kind);
  const Trailer trailer{number, checksum_of(batch, number)};
  std::memcpy(batch.data() + batch.size() - sizeof trailer, &trailer, sizeof trailer);
}

void require_undamaged(const Bytes& batch, int from) {
  if (const Trailer trailer = trailer_of(batch); trailer.checksum != checksum_of(batch, trailer.kind))
    throw std::runtime_error("states from rank " + std::to_string(from) + " were damaged on their way");
}

}  // namespace

StateRouter::StateRouter(Exchange& exchange)
    : exchange_(exchange), batch_bytes_(batch_bytes_for(exchange.size())), outboxes_(exchange.size()) {}

std::uint64_t StateRouter::buffer_bound(int ranks, unsigned threads) {
  if (ranks == 1) return 0;
  // One for each rank, those under way, and two in the hands of each thread.
  const std::uint64_t batches =
      ranks + Exchange::batches_in_flight + Exchange::batches_arriving + std::uint64_t{2} * threads;
  return batches * batch_bytes_for(ranks) + parcel_bytes * threads * static_cast<std::uint64_t>(ranks);
}

void StateRouter::begin_round() {
  halted_.store(false, std::memory_order_relaxed);
  reason_.store(Stop::none, std::memory_order_relaxed);
  work_left_.store(false, std::memory_order_relaxed);
  finishing_ = has_offered_ = is_announced_ = false;
}

void StateRouter::begin_part(Kind kind) {
  kind_ = kind;
  over_.store(false, std::memory_order_relaxed);
  closed_ = false;
}

void StateRouter::make_room(int to, std::size_t length, Sender& sender) {
  hand_in(to, sender);
  Bytes& bytes = sender.parcels[to].bytes;
  bytes.resize(std::max({bytes.size(), parcel_bytes, length + Candidate::slack}));
}

void StateRouter::hand_in(int to, Sender& sender) {
  Parcel& parcel = sender.parcels[to];
  const ByteView records = ByteView(parcel.bytes).first(std::exchange(parcel.used, 0));
  if (records.empty() || halted()) return;
  Outbox& box = outboxes_[to];
  std::unique_lock lock(box.mutex);
  box.bytes.insert(box.bytes.end(), records.begin(), records.end());
  if (box.bytes.size() + parcel_bytes < batch_bytes_) return;
  box.bytes.swap(sender.spare);
  box.bytes.clear();
  lock.unlock();
  transmit(to, sender.spare, sender);
}

void StateRouter::hand_in_parcels(Sender& sender) {
  for (int to = 0; to < exchange_.size(); ++to) hand_in(to, sender);
}

void StateRouter::transmit(int to, Bytes& batch, Sender& sender) {
  seal(batch, kind_);
  for (; !over(); sender.stall()) {
    const std::scoped_lock lock(turn_);
    if (!send_letters() || !try_send(to, batch)) continue;
    replies_awaited_ += kind_ == Kind::question ? 1 : 0;
    return;
  }
}

void StateRouter::close(Sender& sender) {
  // Each rank starts with another, so that they do not all call on the same one.
  for (int n = 1; n < exchange_.size(); ++n) {
    const int to = (exchange_.rank() + n) % exchange_.size();
    Bytes& batch = outboxes_[to].bytes;
    if (!batch.empty() && !halted()) transmit(to, batch, sender);
    batch.clear();
  }
  const std::scoped_lock lock(turn_);
  closed_ = true;
}

std::optional<StateRouter::Arrival> StateRouter::receive(Bytes& batch) {
  std::unique_lock lock(turn_, std::try_to_lock);
  if (!lock || over()) return std::nullopt;
  if (halted() && !is_announced_ && !finishing_ && !std::exchange(has_offered_, true)) {
    if (exchange_.rank() == 0) announce_halt();
    if (exchange_.rank() != 0) post(0, Kind::offer_to_announce);
  }
  const bool all_sent = send_letters();
  const Clock::time_point start = Clock::now();
  const std::optional<int> from = exchange_.receive(batch);
  if (!from) {
    if (all_sent) try_to_end();
    return std::nullopt;
  }
  communicating_ += Clock::now() - start;
  const Arrival arrival{*from, static_cast<Kind>(trailer_of(batch).kind), records_in(batch)};
  take_note(*from, arrival.kind);
  lock.unlock();
  require_undamaged(batch, *from);
  return arrival;
}

void StateRouter::reply(int to, ByteView records, bool deferred) {
  Bytes bytes(records.begin(), records.end());
  seal(bytes, halted() ? Kind::halted_reply : deferred ? Kind::deferred_reply : Kind::reply);
  const std::scoped_lock lock(turn_);
  letters_.push_back({to, std::move(bytes)});
  send_letters();
}

bool StateRouter::try_send(int to, Bytes& batch) {
  const Clock::time_point start = Clock::now();
  const std::size_t size = batch.size();
  if (!exchange_.try_send(to, batch)) return false;
  bytes_sent_ += size;
  communicating_ += Clock::now() - start;
  return true;
}

void StateRouter::post(int to, Kind kind) {
  seal(letters_.emplace_back(Letter{to}).bytes, kind);
  replies_awaited_ += kind == Kind::offer_to_announce ? 1 : 0;
}

bool StateRouter::send_letters() {
  while (!letters_.empty() && try_send(letters_.front().to, letters_.front().bytes)) letters_.pop_front();
  return letters_.empty();
}

void StateRouter::take_note(int from, Kind kind) {
  if (kind == Kind::records || kind == Kind::question) return;
  if (kind == Kind::offer_to_announce)
    return post(from, std::exchange(is_announced_, true) ? Kind::offer_declined : Kind::offer_taken);
  if (kind == Kind::offer_taken) announce_halt();
  if (kind == Kind::halt || kind == Kind::halted_reply) halt(Stop::none);
  if (kind == Kind::halt) {
    is_announced_ = true;
  } else {
    --replies_awaited_;
  }
}

void StateRouter::announce_halt() {
  is_announced_ = true;
  for (int n = 1; n < exchange_.size(); ++n) post((exchange_.rank() + n) % exchange_.size(), Kind::halt);
}

void StateRouter::try_to_end() {
  if (!closed_ || replies_awaited_ != 0) return;
  if (kind_ == Kind::records) {
    finishing_ = true;
    const std::optional<bool> work_left = exchange_.finish_round(is_work_left());
    if (!work_left) return;
    work_left_.store(*work_left, std::memory_order_relaxed);
  }
  over_.store(true, std::memory_order_relaxed);
}

void StateRouter::halt(Stop reason) {
  for (Stop before = this->reason(); before < reason;) {
    if (reason_.compare_exchange_weak(before, reason, std::memory_order_relaxed)) break;
  }
  halted_.store(true, std::memory_order_relaxed);
}

void StateRouter::abandon() {
  halted_.store(true, std::memory_order_relaxed);
  over_.store(true, std::memory_order_relaxed);
}

}  // namespace trawl::engine
