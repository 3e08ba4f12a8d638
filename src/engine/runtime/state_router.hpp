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
  /// What a thread does while it may not send: receive, or rest.
  using Stall = std::function<void()>;

  explicit StateRouter(Exchange& exchange);

  /// The bytes of all batches that one rank can hold, unless single states are longer than a batch.
  [[nodiscard]] static std::uint64_t buffer_bound(int ranks, unsigned threads);

  /// Before the threads start.
  void begin_round();

  /// Adds letters to the batch for a rank, and sends it when it is full. `spare` is the thread's own.
  void send(int to, std::span<const RoutedState* const> letters, Bytes& spare, const Stall& stall);
  /// Sends what is left. Once per round, after all other sending.
  void close(const Stall& stall);
  /// Takes a batch that has arrived, and returns its sender. Nothing if another thread is at the Exchange.
  [[nodiscard]] std::optional<int> receive(Bytes& batch);
  /// Every batch of the round has been received, by some thread.
  [[nodiscard]] bool over() const noexcept { return over_.load(std::memory_order_relaxed); }

  /// Calls `read` for each letter of a batch.
  template <class Read>
  static void open(const Bytes& batch, Read read) {
    for (const std::byte* at = batch.data(); at + Candidate::slack < batch.data() + batch.size();) {
      Envelope envelope;
      std::memcpy(&envelope, at, sizeof envelope);
      const std::byte* payload = at + sizeof envelope + Successors::padded(envelope.size);
      read(Candidate{.bytes = at + sizeof envelope, .size = envelope.size, .hash = envelope.hash},
           envelope.payload_size != 0 ? payload : nullptr);
      at = payload + Successors::padded(envelope.payload_size);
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
  struct Envelope {
    std::uint64_t hash;
    std::uint32_t size;
    std::uint32_t payload_size;
  };
  struct alignas(64) Outbox {
    std::mutex mutex;
    Bytes bytes;
    std::size_t used = 0;
  };

  void transmit(int to, Bytes& batch, const Stall& stall);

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
