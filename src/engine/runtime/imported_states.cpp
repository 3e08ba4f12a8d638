#include <algorithm>
#include <atomic>
#include <cassert>
#include <map>
#include <utility>

#include "engine/common/state_list.hpp"
#include "engine/runtime/level_import.hpp"

namespace trawl::engine {
namespace {

/// What a list takes beside each state's bytes, and a map for each level.
constexpr std::size_t bytes_per_listed_state = 24;
constexpr std::size_t bytes_per_waiting_level = 128;

class ImportedBytes final : public ImportedStates {
 public:
  ImportedBytes(WorkerPool& workers, std::function<std::optional<StateAtDepth>()> source)
      : workers_(workers), source_(std::move(source)), next_(source_()) {}

  [[nodiscard]] std::uint64_t next_depth() const override { return next_ ? next_->depth : no_depth; }

  void read(std::size_t bytes) override {
    for (; next_ && unrouted_.bytes() + bytes_per_listed_state * unrouted_.size() < bytes;
         next_ = source_()) {
      unrouted_.add(next_->state);
      unrouted_depths_.push_back(next_->depth);
    }
  }

  void note_unknown(const KeyCodec& codec, UnknownValues& unknown) const override {
    for (std::size_t i = 0; i < unrouted_.size(); ++i) codec.note_unknown(unrouted_[i], unknown);
  }

  void route(const PartitionedStore& target) override {
    Exchange& exchange = workers_.exchange();
    std::vector<Bytes> outgoing(exchange.size());
    for (std::size_t i = 0; i < unrouted_.size(); ++i) {
      const int owner = target.partition.owner(unrouted_[i]);
      if (owner == exchange.rank()) {
        waiting_[unrouted_depths_[i]].add(unrouted_[i]);
        continue;
      }
      Packer out(outgoing[owner]);
      out.put(unrouted_depths_[i]);
      out.put_bytes(unrouted_[i]);
    }
    unrouted_.truncate(0);
    unrouted_depths_.clear();
    for (const Bytes& message : exchange.all_to_all(std::move(outgoing))) {
      for (Unpacker in(message); !in.done();) {
        StateList& level = waiting_[in.get<std::uint64_t>()];
        level.add(in.get_bytes());
      }
    }
  }

  [[nodiscard]] std::uint64_t waiting() const override {
    std::uint64_t count = 0;
    for (const auto& [depth, states] : waiting_) count += states.size();
    return count;
  }

  bool store(std::uint64_t depth, PartitionedStore& target) override {
    const auto level = waiting_.extract(depth);
    if (level.empty()) return true;
    std::vector<std::unique_ptr<Store::Handle>> handles(workers_.size());
    std::atomic<bool> fits = true;
    workers_.for_each({0, level.mapped().size()}, [&](unsigned worker, IdRange piece) {
      if (!handles[worker]) handles[worker] = target.store->handle(worker);
      std::vector<Candidate> batch;
      std::array<StateId, largest_batch> ids;
      for (std::size_t at = piece.begin; at < piece.end && fits; batch.clear()) {
        for (; at < piece.end && batch.size() < largest_batch; ++at) {
          const StateView state = level.mapped()[at];
          batch.push_back({.bytes = state.data(), .size = static_cast<std::uint32_t>(state.size())});
        }
        if (!handles[worker]->insert(batch, ids.data())) fits = false;
      }
    });
    return fits;
  }

  void route_again() override {
    for (const auto& [depth, states] : std::exchange(waiting_, {})) {
      for (std::size_t i = 0; i < states.size(); ++i) unrouted_.add(states[i]);
      unrouted_depths_.resize(unrouted_.size(), depth);
    }
  }

 private:
  WorkerPool& workers_;
  const std::function<std::optional<StateAtDepth>()> source_;
  std::optional<StateAtDepth> next_;
  StateList unrouted_;
  std::vector<std::uint64_t> unrouted_depths_;
  std::map<std::uint64_t, StateList> waiting_;
};

class ImportedKeys final : public ImportedStates {
 public:
  ImportedKeys(WorkerPool& workers, std::size_t words, std::function<std::optional<KeysAtDepth>()> source)
      : workers_(workers), words_(words), source_(std::move(source)), next_(source_()) {}

  [[nodiscard]] std::uint64_t next_depth() const override { return next_ ? next_->depth : no_depth; }

  void read(std::size_t bytes) override {
    for (std::size_t done = 0; next_ && done < bytes;) {
      const std::size_t wanted = (bytes - done) / sizeof(KeyWord) / words_ + 1;
      const std::span<const KeyWord> keys = next_->keys.first(std::min(next_->keys.size(), wanted * words_));
      Keys& level = unrouted_[next_->depth];
      level.insert(level.end(), keys.begin(), keys.end());
      done += keys.size_bytes() + bytes_per_waiting_level;
      next_->keys = next_->keys.subspan(keys.size());
      if (next_->keys.empty()) next_ = source_();
    }
  }

  void note_unknown(const KeyCodec& /*codec*/, UnknownValues& /*unknown*/) const override {}

  void route(const PartitionedStore& target) override {
    Exchange& exchange = workers_.exchange();
    std::vector<Bytes> outgoing(exchange.size());
    std::vector<Keys> by_owner(exchange.size());
    for (const auto& [depth, keys] : std::exchange(unrouted_, {})) {
      if (exchange.size() == 1) {
        wait(depth, std::as_bytes(std::span(keys)));
        continue;
      }
      with_key_words(words_, [&, &keys = keys](auto words) {
        const auto owner_of = target.partition.owner_of_keys(words);
        for (const KeyWord* key = keys.data(); key != keys.data() + keys.size(); key += words) {
          Keys& theirs = by_owner[owner_of(key)];
          for_each_word(words, [&](std::size_t w) { theirs.push_back(key[w]); });
        }
      });
      for (std::size_t owner = 0; owner < by_owner.size(); ++owner) {
        if (by_owner[owner].empty()) continue;
        Packer out(outgoing[owner]);
        out.put(depth);
        out.put_bytes(std::as_bytes(std::span(by_owner[owner])));
        by_owner[owner].clear();
      }
    }
    for (const Bytes& message : exchange.all_to_all(std::move(outgoing))) {
      for (Unpacker in(message); !in.done();) {
        const auto depth = in.get<std::uint64_t>();
        wait(depth, in.get_bytes());
      }
    }
  }

  [[nodiscard]] std::uint64_t waiting() const override {
    std::uint64_t words = 0;
    for (const auto& [depth, keys] : waiting_) words += keys.size();
    return words / words_;
  }

  bool store(std::uint64_t depth, PartitionedStore& target) override {
    const auto level = waiting_.extract(depth);
    if (level.empty()) return true;
    std::atomic<bool> fits = true;
    workers_.for_each({0, level.mapped().size() / words_}, [&](unsigned worker, IdRange piece) {
      if (!target.packed->insert_new(worker, &level.mapped()[piece.begin * words_], piece.size()))
        fits = false;
    });
    return fits;
  }

  void route_again() override { assert(false && "a store that takes keys is not replaced meanwhile"); }

 private:
  using Keys = std::vector<KeyWord>;

  void wait(std::uint64_t depth, ByteView keys) {
    Keys& level = waiting_[depth];
    level.resize(level.size() + keys.size() / sizeof(KeyWord));
    std::ranges::copy(keys, std::as_writable_bytes(std::span(level)).last(keys.size()).begin());
  }

  WorkerPool& workers_;
  const std::size_t words_;
  const std::function<std::optional<KeysAtDepth>()> source_;
  std::optional<KeysAtDepth> next_;
  // By depth.
  std::map<std::uint64_t, Keys> unrouted_;
  std::map<std::uint64_t, Keys> waiting_;
};

}  // namespace

std::unique_ptr<ImportedStates> imported_bytes(WorkerPool& workers,
                                               std::function<std::optional<StateAtDepth>()> next) {
  return std::make_unique<ImportedBytes>(workers, std::move(next));
}

std::unique_ptr<ImportedStates> imported_keys(WorkerPool& workers, std::size_t words,
                                              std::function<std::optional<KeysAtDepth>()> next) {
  return std::make_unique<ImportedKeys>(workers, words, std::move(next));
}

}  // namespace trawl::engine
