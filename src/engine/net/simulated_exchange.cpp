#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <random>
#include <stdexcept>
#include <thread>
#include <utility>

#include "engine/net/exchange.hpp"

namespace trawl::engine {
namespace {

struct AnotherRankFailed : std::runtime_error {
  AnotherRankFailed() : std::runtime_error("another rank failed") {}
};

struct SimulatedBatch {
  int from;
  std::uint64_t round;
  unsigned delay;  ///< the times that the receiver will look past it
  Bytes bytes;
};

/// All that the ranks share, under one lock.
struct SimulatedNetwork {
  explicit SimulatedNetwork(int ranks) : size(ranks), offers(ranks), inboxes(ranks), in_flight(ranks) {}

  /// Leaves `offer`, and returns everyone's once all have come.
  std::shared_ptr<std::vector<std::vector<Bytes>>> meet(int rank, std::vector<Bytes> offer) {
    std::unique_lock lock(mutex);
    offers[rank] = std::move(offer);
    const std::uint64_t meeting = meetings;
    if (++present == size) {
      present = 0;
      ++meetings;
      outcome = std::make_shared<std::vector<std::vector<Bytes>>>(std::move(offers));
      offers.assign(size, {});
      changed.notify_all();
    }
    changed.wait(lock, [&] { return meetings != meeting || failure; });
    if (meetings == meeting) throw AnotherRankFailed();
    return outcome;
  }

  const int size;
  std::mutex mutex;
  std::condition_variable changed;
  std::exception_ptr failure;

  std::vector<std::vector<Bytes>> offers;
  std::shared_ptr<std::vector<std::vector<Bytes>>> outcome;
  int present = 0;
  std::uint64_t meetings = 0;

  std::vector<std::vector<SimulatedBatch>> inboxes;
  std::vector<std::size_t> in_flight;
  int finishers = 0;
  std::uint64_t rounds = 0;
  bool flag = false;
  bool last_flag = false;
};

class SimulatedRank final : public Exchange {
 public:
  SimulatedRank(SimulatedNetwork& network, int rank, std::uint64_t seed)
      : network_(network),
        rank_(rank),
        random_(seed * 1'000'003 + rank),
        window_(std::min<std::size_t>(batches_in_flight, 1 + random_() % 8 + network.size / 8)) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return network_.size; }
  [[nodiscard]] int ranks_on_host() const override { return network_.size; }

  void all_reduce(std::span<std::uint64_t> values, Reduce how) override {
    const auto offers = offer(std::as_bytes(values));
    for (int r = 0; r < size(); ++r) {
      if (r == rank_) continue;
      const Bytes& theirs = (*offers)[r].at(0);
      if (theirs.size() != values.size_bytes())
        throw std::logic_error("the ranks are in different collectives");
      Unpacker in(theirs);
      for (std::uint64_t& value : values) value = combine(value, in.get<std::uint64_t>(), how);
    }
  }

  void broadcast(Bytes& bytes, int root) override {
    bytes = (*offer(rank_ == root ? ByteView(bytes) : ByteView()))[root].at(0);
  }

  std::vector<Bytes> all_gather(ByteView mine) override {
    const auto offers = offer(mine);
    std::vector<Bytes> parts;
    for (const std::vector<Bytes>& theirs : *offers) parts.push_back(theirs.at(0));
    return parts;
  }

  std::vector<Bytes> all_to_all(std::vector<Bytes> outgoing) override {
    const auto offers = network_.meet(rank_, std::move(outgoing));
    std::vector<Bytes> incoming;
    for (std::vector<Bytes>& theirs : *offers) incoming.push_back(std::move(theirs.at(rank_)));
    return incoming;
  }

  bool try_send(int to, Bytes& batch) override {
    const auto lock = enter();
    if (network_.rounds != round_) throw std::logic_error("a rank sends after the end of its round");
    if (network_.in_flight[rank_] >= window_) return false;
    ++network_.in_flight[rank_];
    network_.inboxes[to].push_back({rank_, round_, static_cast<unsigned>(random_() % 3), std::move(batch)});
    batch.assign(random_() % 16, std::byte{0xEE});
    return true;
  }

  std::optional<int> receive(Bytes& batch) override {
    const auto lock = enter();
    std::vector<SimulatedBatch>& inbox = network_.inboxes[rank_];
    if (inbox.empty()) return std::nullopt;
    std::swap(inbox[random_() % inbox.size()], inbox.back());
    SimulatedBatch& chosen = inbox.back();
    if (chosen.round != round_ || chosen.delay-- > 0) return std::nullopt;
    const int from = chosen.from;
    batch = std::move(chosen.bytes);
    inbox.pop_back();
    --network_.in_flight[from];
    return from;
  }

  std::optional<bool> finish_round(bool flag) override {
    const auto lock = enter();
    if (!counted_ && network_.in_flight[rank_] == 0) {
      counted_ = true;
      network_.flag = network_.flag || flag;
      if (++network_.finishers == size()) {
        network_.finishers = 0;
        network_.last_flag = std::exchange(network_.flag, false);
        ++network_.rounds;
      }
    }
    if (network_.rounds == round_) return std::nullopt;
    if (std::ranges::count(network_.inboxes[rank_], round_, &SimulatedBatch::round) != 0)
      throw std::logic_error("a batch has missed its round");
    ++round_;
    counted_ = false;
    return network_.last_flag;
  }

  [[noreturn]] void abort(int exit_code) override {
    throw std::runtime_error("a rank aborted with code " + std::to_string(exit_code));
  }

 private:
  static std::uint64_t combine(std::uint64_t a, std::uint64_t b, Reduce how) {
    if (how == Reduce::sum) return a + b;
    if (how == Reduce::bit_or) return a | b;
    return how == Reduce::least ? std::min(a, b) : std::max(a, b);
  }

  std::shared_ptr<std::vector<std::vector<Bytes>>> offer(ByteView mine) {
    return network_.meet(rank_, {Bytes(mine.begin(), mine.end())});
  }

  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(network_.mutex);
    if (network_.failure) throw AnotherRankFailed();
    return lock;
  }

  SimulatedNetwork& network_;
  int rank_;
  std::mt19937_64 random_;
  std::size_t window_;  ///< small, so that senders meet back-pressure
  std::uint64_t round_ = 0;
  bool counted_ = false;
};

}  // namespace

void simulate_ranks(int ranks, std::uint64_t seed, const std::function<void(Exchange&)>& body) {
  SimulatedNetwork network(ranks);
  std::vector<std::jthread> threads;
  for (int rank = 0; rank < ranks; ++rank) {
    threads.emplace_back([&, rank] {
      try {
        SimulatedRank exchange(network, rank, seed);
        body(exchange);
      } catch (...) {
        const std::scoped_lock lock(network.mutex);
        if (!network.failure) network.failure = std::current_exception();
        network.changed.notify_all();
      }
    });
  }
  threads.clear();
  if (network.failure) std::rethrow_exception(network.failure);
}

}  // namespace trawl::engine
