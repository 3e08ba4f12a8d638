#include <cassert>
#include <vector>

#include "engine/common/state_list.hpp"
#include "engine/store/packed_store.hpp"

namespace trawl::engine {
namespace {

class PackedHandle final : public Store::Handle {
 public:
  PackedHandle(PackedStore& store, unsigned thread)
      : store_(store), codec_(store.codec()), thread_(thread), reader_(store), unpacker_(codec_) {}

  bool insert(std::span<const Candidate> batch, StateId* ids) override {
    pack(batch);
    assert(without_key_.empty() && "values are learned before their states are stored");
    return store_.insert(thread_, keys_.data(), batch.size(), no_state, ids);
  }

  void find(std::span<const Candidate> batch, StateId* ids) override {
    pack(batch);
    store_.find(keys_.data(), batch.size(), ids);
    for (const std::size_t i : without_key_) ids[i] = no_state;
  }

  std::span<const StateView> read(std::span<const StateId> ids) override {
    constexpr std::size_t most_bytes = 64 << 10;
    const std::size_t words = codec_.words();
    ids = ids.first(std::min(ids.size(), largest_batch));
    read_keys_.resize(ids.size() * words);
    reader_.read(ids, read_keys_.data());
    bytes_.truncate(0);
    for (std::size_t i = 0; i < ids.size() && bytes_.bytes() < most_bytes; ++i)
      bytes_.add(unpacker_.unpack(&read_keys_[i * words]));
    states_.resize(bytes_.size());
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
              : codec_.pack_successor(states_[parent], &read_keys_[parent * words], batch[i].view(), key);
      if (!known) without_key_.push_back(i);
    }
  }

  PackedStore& store_;
  const KeyCodec& codec_;
  const unsigned thread_;
  PackedStore::Reader reader_;
  KeyUnpacker unpacker_;
  std::vector<KeyWord> keys_;
  std::vector<std::size_t> without_key_;
  // What read() gave last.
  std::vector<KeyWord> read_keys_;
  StateList bytes_;
  std::vector<StateView> states_;
};

}  // namespace

std::unique_ptr<Store::Handle> PackedStore::handle(unsigned thread) {
  return std::make_unique<PackedHandle>(*this, thread);
}

}  // namespace trawl::engine
