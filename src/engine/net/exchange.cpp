#include "engine/net/exchange.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace trawl::engine {
namespace {

class SingleRank final : public Exchange {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 1; }
  [[nodiscard]] int ranks_on_host() const override { return 1; }

  void all_reduce(std::span<std::uint64_t> /*values*/, Reduce /*how*/) override {}
  void broadcast(Bytes& /*bytes*/, int /*root*/) override {}
  std::vector<Bytes> all_gather(ByteView mine) override { return {Bytes(mine.begin(), mine.end())}; }
  std::vector<Bytes> all_to_all(std::vector<Bytes> outgoing) override { return outgoing; }

  bool try_send([[maybe_unused]] int to, Bytes& batch) override {
    assert(to == 0);
    if (waiting_.size() == batches_in_flight) return false;
    waiting_.emplace_back().swap(batch);
    return true;
  }
  std::optional<int> receive(Bytes& batch) override {
    if (waiting_.empty()) return std::nullopt;
    batch.swap(waiting_.back());
    waiting_.pop_back();
    return 0;
  }
  std::optional<bool> finish_round(bool flag) override {
    return waiting_.empty() ? std::optional(flag) : std::nullopt;
  }

  [[noreturn]] void abort(int exit_code) override { std::_Exit(exit_code); }

 private:
  std::vector<Bytes> waiting_;
};

}  // namespace

std::unique_ptr<Exchange> single_rank() { return std::make_unique<SingleRank>(); }

void Exchange::broadcast_text(std::string& text, int root) {
  const ByteView view = std::as_bytes(std::span(text));
  Bytes bytes(view.begin(), view.end());
  broadcast(bytes, root);
  text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
}

void Backoff::wait() {
  // A sleep takes some 60 microseconds at least, far longer than a message between ranks that are ready. A
  // rank is often late by a page fault or two, so that long is waited out awake.
  constexpr auto time_awake = std::chrono::milliseconds(2);
  constexpr auto longest_sleep = std::chrono::milliseconds(1);
  constexpr int wait_per_sleep = 16;
  const auto now = std::chrono::steady_clock::now();
  if (!since_) since_ = now;
  const auto waited = now - *since_;
  if (waited < time_awake) return std::this_thread::yield();
  std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / wait_per_sleep, longest_sleep));
}

}  // namespace trawl::engine
