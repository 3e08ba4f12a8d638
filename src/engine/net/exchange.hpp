#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace trawl::engine {

using Bytes = std::vector<std::byte>;
using ByteView = std::span<const std::byte>;

enum class Reduce : std::uint8_t { sum, least, greatest, bit_or };

/// The ranks of one run, as one of them sees the others. One thread at a time may call it.
class Exchange {
 public:
  virtual ~Exchange() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// The ranks that share this one's machine, itself included.
  [[nodiscard]] virtual int ranks_on_host() const = 0;

  // Collectives. Every rank calls the same ones in the same order, and never inside a round.

  /// Combines element by element. Every rank passes as many values.
  virtual void all_reduce(std::span<std::uint64_t> values, Reduce how) = 0;
  virtual void broadcast(Bytes& bytes, int root) = 0;
  /// What each rank passed, by rank.
  [[nodiscard]] virtual std::vector<Bytes> all_gather(ByteView mine) = 0;
  /// `outgoing[r]` goes to rank r. Returns what each rank had for this one. An empty part costs no message.
  [[nodiscard]] virtual std::vector<Bytes> all_to_all(std::vector<Bytes> outgoing) = 0;

  [[nodiscard]] std::uint64_t reduce(std::uint64_t value, Reduce how) {
    all_reduce({&value, 1}, how);
    return value;
  }
  [[nodiscard]] bool any(bool mine) { return reduce(mine ? 1 : 0, Reduce::bit_or) != 0; }
  void barrier() { static_cast<void>(any(false)); }
  void broadcast_text(std::string& text, int root);

  // Rounds. Each rank sends any number of batches, which arrive in any order. It then calls finish_round()
  // and receive() by turns, until finish_round() has a result. None of the three waits.

  /// Takes the batch, and leaves a spare buffer of any size and content in its place. False if too many
  /// batches are under way: the caller must then receive before it tries again, or two ranks could block
  /// each other.
  [[nodiscard]] virtual bool try_send(int to, Bytes& batch) = 0;
  /// Replaces `batch` by one that has arrived, and returns its sender.
  [[nodiscard]] virtual std::optional<int> receive(Bytes& batch) = 0;
  /// Says that this rank sends no more, except for replies that their receivers wait for before they call
  /// this. Once all ranks have called it and all batches are received, it returns whether any rank passed a
  /// true `flag`, and the next round starts.
  [[nodiscard]] virtual std::optional<bool> finish_round(bool flag) = 0;

  /// Ends all ranks at once. For a failure of this rank alone, which the others would wait out for ever.
  [[noreturn]] virtual void abort(int exit_code) = 0;

  /// No rank has more batches on their way out than this.
  static constexpr std::size_t batches_in_flight = 32;
  /// Nor more on their way in.
  static constexpr std::size_t batches_arriving = 8;
};

/// The ranks that mpirun or srun started, or else this process alone, without touching MPI. Call it once, and
/// destroy the result after all output. Throws InputError under an srun that cannot start MPI.
[[nodiscard]] std::unique_ptr<Exchange> join_ranks();

/// A run of one rank, also inside a larger one.
[[nodiscard]] std::unique_ptr<Exchange> single_rank();

/// Runs `body` on `ranks` threads, each a rank. Batches are delayed and reordered as `seed` dictates. The
/// first exception ends all ranks, and is thrown again from here.
void simulate_ranks(int ranks, std::uint64_t seed, const std::function<void(Exchange&)>& body);

/// Waits a little longer at each call, so that polling leaves the core to those who have work.
class Backoff {
 public:
  void wait();
  void reset() noexcept { since_.reset(); }

 private:
  std::optional<std::chrono::steady_clock::time_point> since_;
};

/// Appends plain values and byte strings to a message.
class Packer {
 public:
  explicit Packer(Bytes& bytes) : bytes_(bytes) {}

  template <class T>
  requires std::is_trivially_copyable_v<T>
  void put(const T& value) { append(std::as_bytes(std::span(&value, 1))); }
  void put_bytes(ByteView view) {
    put<std::uint64_t>(view.size());
    append(view);
  }

 private:
  void append(ByteView view) { bytes_.insert(bytes_.end(), view.begin(), view.end()); }

  Bytes& bytes_;
};

/// Reads what a Packer of the same program wrote, in the same order.
class Unpacker {
 public:
  explicit Unpacker(ByteView bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const noexcept { return rest_.empty(); }
  template <class T>
  requires std::is_trivially_copyable_v<T>
  [[nodiscard]] T get() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  [[nodiscard]] ByteView get_bytes() { return take(get<std::uint64_t>()); }

 private:
  ByteView take(std::size_t size) {
    const ByteView front = rest_.first(size);
    rest_ = rest_.subspan(size);
    return front;
  }

  ByteView rest_;
};

}  // namespace trawl::engine
