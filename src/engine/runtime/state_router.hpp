#pragma once

#include <atomic>
#include <chrono>
#include <cstring>
#include <functional>
#include <mutex>
#include <vector>

#include "engine/common/candidate.hpp"
#include "engine/common/options.hpp"
#include "engine/net/exchange.hpp"

namespace trawl::engine {

/// A state on its way to its owner.
struct RoutedState {
  Candidate state;
  ByteView payload;
};

/// A rank's side of one round of the Exchange, shared by its threads: a batch being filled for each other
/// rank, and the signal that cuts the round short. Threads take turns at the Exchange, so none is set aside
/// for it.
class StateRouter {
 public:
  /// What is one thread's own.
  struct Sender {
    /// What it does while it may not send: receive, or rest.
    std::function<void()> stall;
    Bytes spare;
  };

  explicit StateRouter(Exchange& exchange);

  /// The bytes of all batches that one rank can hold, unless single states are longer than a batch.
  [[nodiscard]] static std::uint64_t buffer_bound(int ranks, unsigned threads);

  /// Before the threads start.
  void begin_round();

  /// Adds states to the batch for a rank, and sends it when it is full.
  void send_states(int to, std::span<const RoutedState* const> states, Sender& sender);
  /// The same for records of one size. A round has only states, or only records.
  void send_records(int to, ByteView records, std::size_t record_size, Sender& sender);
  /// Sends what is left. Once per round, after all other sending.
  void close(Sender& sender);
  /// Takes a batch that has arrived, and returns its sender. Nothing if another thread is at the Exchange.
  [[nodiscard]] std::optional<int> receive(Bytes& batch);
  /// Every batch of the round has been received, by some thread.
  [[nodiscard]] bool over() const noexcept { return over_.load(std::memory_order_relaxed); }

  [[nodiscard]] static ByteView records_in(const Bytes& batch) {
    return ByteView(batch).first(batch.size() - Candidate::slack);
  }
  /// Calls `read(state, payload)` for each state of a batch.
  template <class Read>
  static void read_states(const Bytes& batch, Read read) {
    for (const std::byte* at = batch.data(); at + Candidate::slack < batch.data() + batch.size();) {
      Header header;
      std::memcpy(&header, at, sizeof header);
      const std::byte* payload = at + sizeof header + Successors::padded(header.size);
      read(Candidate{.bytes = at + sizeof header, .size = header.size, .hash = header.hash},
           header.payload_size != 0 ? payload : nullptr);
      at = payload + Successors::padded(header.payload_size);
    }
  }

  /// Tells all threads of all ranks to drop the rest of their work. The round still ends in good order.
  void halt(Stop reason);
  /// After an exception: nobody waits for the round to end.
  void abandon();
  [[nodiscard]] bool halted() const noexcept { return halted_.load(std::memory_order_relaxed); }
  /// Why this rank halted; Stop::none if it did not, or if only another rank had a reason.
  [[nodiscard]] Stop reason() const noexcept { return reason_.load(std::memory_order_relaxed); }

  [[nodiscard]] std::uint64_t bytes_sent() const noexcept { return bytes_sent_; }
  [[nodiscard]] Clock::duration time_communicating() const noexcept { return communicating_; }

 private:
  struct Header {
    std::uint64_t hash;
    std::uint32_t size;
    std::uint32_t payload_size;
  };
  struct alignas(64) Outbox {
    std::mutex mutex;
    Bytes bytes;
    std::size_t used = 0;
  };

  /// Sends the outbox, which is locked, until `length` more bytes fit into it.
  void make_room(int to, std::unique_lock<std::mutex>& lock, std::size_t length, Sender& sender);
  void transmit(int to, Bytes& batch, Sender& sender);

  Exchange& exchange_;
  const std::size_t batch_bytes_;
  std::vector<Outbox> outboxes_;

  // Relaxed: these only end loops. Data passes between threads under the locks, or when the threads join.
  std::atomic<bool> halted_ = false;
  std::atomic<Stop> reason_ = Stop::none;
  std::atomic<bool> over_ = false;

  std::mutex turn_;  // guards the Exchange and what follows
  bool closed_ = false;
  bool others_know_ = false;
  std::uint64_t bytes_sent_ = 0;
  Clock::duration communicating_{};
};

}  // namespace trawl::engine
