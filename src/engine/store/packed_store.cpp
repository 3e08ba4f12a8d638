#include "engine/store/packed_store.hpp"

#include <cassert>
#include <vector>

#include "engine/common/state_list.hpp"

namespace trawl::engine {
namespace {

class PackedHandle final : public Store::Handle {
 public:
  PackedHandle(const KeyCodec& codec, KeyTable& table, unsigned thread)
      : codec_(codec), table_(table), thread_(thread), unpacker_(codec) {}

  bool insert(std::span<const Candidate> batch, StateId* ids) override {
    pack(batch);
    assert(without_key_.empty() && "values are learned before their states are stored");
    return table_.insert(thread_, keys_.data(), batch.size(), ids);
  }

  void find(std::span<const Candidate> batch, StateId* ids) override {
    pack(batch);
    table_.find(keys_.data(), batch.size(), ids);
    for (const std::size_t i : without_key_) ids[i] = no_state;
  }

  std::span<const StateView> read(std::span<const StateId> ids) override {
    constexpr std::size_t most_bytes = 64 << 10;
    bytes_.truncate(0);
    ids_.clear();
    for (std::size_t i = 0; i < ids.size() && bytes_.bytes() < most_bytes; ++i) {
      bytes_.add(unpacker_.unpack(table_.key(ids[i])));
      ids_.push_back(ids[i]);
    }
    states_.resize(ids_.size());
    for (std::size_t i = 0; i < states_.size(); ++i) states_[i] = bytes_[i];
    return states_;
  }

 private:
  void pack(std::span<const Candidate> batch) {
    const std::size_t words = codec_.words();
    keys_.resize(batch.size() * words);
    without_key_.clear();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const std::uint32_t parent = batch[i].parent;
      KeyWord* const key = &keys_[i * words];
      const bool known =
          parent == Candidate::no_parent
              ? codec_.pack(batch[i].view(), key)
              : codec_.pack_successor(states_[parent], table_.key(ids_[parent]), batch[i].view(), key);
      if (!known) without_key_.push_back(i);
    }
  }

  const KeyCodec& codec_;
  KeyTable& table_;
  const unsigned thread_;
  KeyUnpacker unpacker_;
  std::vector<KeyWord> keys_;
  std::vector<std::size_t> without_key_;
  // What read() gave last.
  StateList bytes_;
  std::vector<StateId> ids_;
  std::vector<StateView> states_;
};

}  // namespace

std::unique_ptr<Store::Handle> PackedStore::handle(unsigned thread) {
  return std::make_unique<PackedHandle>(codec_, table_, thread);
}

PackedStore::Learning PackedStore::learn(UnknownValues unknown, Exchange& exchange) {
  if (!exchange.any(!unknown.empty())) return Learning::done;
  unknown.share(exchange);
  const std::optional<std::size_t> words = codec_.words_with(unknown);
  if (!words) return Learning::too_wide;
  if (*words != codec_.words() && exchange.any(!table_.reserve_words(*words))) return Learning::no_memory;
  codec_.learn(unknown);
  table_.widen(*words);
  return Learning::done;
}

}  // namespace trawl::engine
