#pragma once

#include <cstdlib>

#include "engine/net/exchange.hpp"

namespace trawl::testing {

/// Passes everything on to another Exchange, and counts it.
class CountingExchange : public engine::Exchange {
 public:
  using Bytes = engine::Bytes;

  explicit CountingExchange(Exchange& inner) : inner_(inner) {}

  int rank() const override { return inner_.rank(); }
  int size() const override { return inner_.size(); }
  int ranks_on_host() const override { return inner_.ranks_on_host(); }
  void all_reduce(std::span<std::uint64_t> values, engine::Reduce how) override {
    ++global_steps;
    inner_.all_reduce(values, how);
  }
  void broadcast(Bytes& bytes, int root) override {
    ++global_steps;
    inner_.broadcast(bytes, root);
  }
  std::vector<Bytes> all_gather(engine::ByteView mine) override {
    ++global_steps;
    return inner_.all_gather(mine);
  }
  std::vector<Bytes> all_to_all(std::vector<Bytes> outgoing) override {
    ++global_steps;
    return inner_.all_to_all(std::move(outgoing));
  }
  bool try_send(int to, Bytes& batch) override {
    const bool sent = inner_.try_send(to, batch);
    batches += sent ? 1 : 0;
    return sent;
  }
  std::optional<int> receive(Bytes& batch) override { return inner_.receive(batch); }
  std::optional<bool> finish_round(bool flag) override {
    const std::optional<bool> end = inner_.finish_round(flag);
    global_steps += end ? 1 : 0;
    return end;
  }
  [[noreturn]] void abort(int /*exit_code*/) override { std::abort(); }

  /// Those for which all ranks wait.
  std::uint64_t global_steps = 0;
  std::uint64_t batches = 0;

 private:
  Exchange& inner_;
};

}  // namespace trawl::testing
