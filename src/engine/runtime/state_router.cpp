#include "engine/runtime/state_router.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "engine/common/hash.hpp"

namespace trawl::engine {
namespace {

/// Large enough to hide the cost of a message, and small enough that a batch for every rank fits in memory.
std::size_t batch_bytes_for(int ranks) {
  return std::clamp<std::size_t>((std::size_t{16} << 20) / static_cast<std::size_t>(ranks), 8 << 10,
                                 64 << 10);
}

/// A batch ends with Candidate::slack, in which its checksum travels. A network's own checks are weak, and
/// one wrong bit in a key would be a state that the model does not have.
std::span<std::byte> place_of_checksum(Bytes& batch) { return std::span(batch).last(sizeof(std::uint64_t)); }

std::uint64_t batch_checksum(const Bytes& batch) { return StateHasher()(StateRouter::records_in(batch)); }

}  // namespace

StateRouter::StateRouter(Exchange& exchange)
    : exchange_(exchange), batch_bytes_(batch_bytes_for(exchange.size())), outboxes_(exchange.size()) {}

std::uint64_t StateRouter::buffer_bound(int ranks, unsigned threads) {
  if (ranks == 1) return 0;
  // One per rank, those in flight, one arriving, and two in the hands of each thread.
  return (ranks + Exchange::batches_in_flight + 1 + std::uint64_t{2} * threads) * batch_bytes_for(ranks);
}

void StateRouter::begin_round() {
  halted_.store(false, std::memory_order_relaxed);
  reason_.store(Stop::none, std::memory_order_relaxed);
  over_.store(false, std::memory_order_relaxed);
  closed_ = others_know_ = false;
}

void StateRouter::make_room(int to, std::unique_lock<std::mutex>& lock, std::size_t length, Sender& sender) {
  Outbox& box = outboxes_[to];
  while (box.used + length + Candidate::slack > box.bytes.size()) {
    if (box.used == 0) return box.bytes.resize(std::max(batch_bytes_, length + Candidate::slack));
    box.bytes.resize(std::exchange(box.used, 0) + Candidate::slack);
    box.bytes.swap(sender.spare);
    box.bytes.resize(batch_bytes_);
    lock.unlock();
    transmit(to, sender.spare, sender);
    lock.lock();
  }
}

void StateRouter::send_states(int to, std::span<const RoutedState* const> states, Sender& sender) {
  Outbox& box = outboxes_[to];
  std::unique_lock lock(box.mutex);
  for (const RoutedState* routed : states) {
    const auto& [state, payload] = *routed;
    const std::size_t payload_at = sizeof(Header) + Successors::padded(state.size);
    const std::size_t length = payload_at + Successors::padded(payload.size());
    make_room(to, lock, length, sender);
    std::byte* at = box.bytes.data() + box.used;
    const Header header{state.hash, state.size, static_cast<std::uint32_t>(payload.size())};
    std::memcpy(at, &header, sizeof header);
    std::memcpy(at + sizeof header, state.bytes, state.size);
    if (!payload.empty()) std::memcpy(at + payload_at, payload.data(), payload.size());
    box.used += length;
  }
}

void StateRouter::send_records(int to, ByteView records, std::size_t record_size, Sender& sender) {
  Outbox& box = outboxes_[to];
  std::unique_lock lock(box.mutex);
  while (!records.empty()) {
    make_room(to, lock, record_size, sender);
    const std::size_t room = box.bytes.size() - Candidate::slack - box.used;
    const std::size_t length = std::min(records.size(), room / record_size * record_size);
    std::memcpy(box.bytes.data() + box.used, records.data(), length);
    box.used += length;
    records = records.subspan(length);
  }
}

void StateRouter::transmit(int to, Bytes& batch, Sender& sender) {
  if (!batch.empty()) {
    const std::uint64_t checksum = batch_checksum(batch);
    std::memcpy(place_of_checksum(batch).data(), &checksum, sizeof checksum);
  }
  for (; !over(); sender.stall()) {
    const std::scoped_lock lock(turn_);
    const Clock::time_point start = Clock::now();
    const std::size_t size = batch.size();
    if (!exchange_.try_send(to, batch)) continue;
    bytes_sent_ += size;
    communicating_ += Clock::now() - start;
    return;
  }
}

void StateRouter::close(Sender& sender) {
  // Each rank starts with another, so that they do not all call on the same one.
  const auto nth_other = [&](int n) { return (exchange_.rank() + n) % exchange_.size(); };
  for (int n = 1; n < exchange_.size(); ++n) {
    Outbox& box = outboxes_[nth_other(n)];
    const std::size_t used = std::exchange(box.used, 0);
    if (used == 0 || halted()) continue;
    box.bytes.resize(used + Candidate::slack);
    transmit(nth_other(n), box.bytes, sender);
  }
  std::unique_lock lock(turn_);
  if (halted() && !others_know_) {
    lock.unlock();
    // An empty batch means "halt".
    for (int n = 1; n < exchange_.size(); ++n) {
      Bytes nothing;
      transmit(nth_other(n), nothing, sender);
    }
    lock.lock();
  }
  closed_ = true;
}

std::optional<int> StateRouter::receive(Bytes& batch) {
  std::unique_lock lock(turn_, std::try_to_lock);
  if (!lock || over()) return std::nullopt;
  const Clock::time_point start = Clock::now();
  const std::optional<int> from = exchange_.receive(batch);
  if (from) {
    communicating_ += Clock::now() - start;
    if (batch.empty()) {
      others_know_ = true;
      halted_.store(true, std::memory_order_relaxed);
    }
  } else if (closed_ && exchange_.finish_round()) {
    over_.store(true, std::memory_order_relaxed);
  }
  lock.unlock();
  if (from && !batch.empty() &&
      Unpacker(place_of_checksum(batch)).get<std::uint64_t>() != batch_checksum(batch))
    throw std::runtime_error("states from rank " + std::to_string(*from) + " were damaged on their way");
  return from;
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
