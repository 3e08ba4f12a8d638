#pragma once

#include <memory>

#include "engine/keys/key_codec.hpp"
#include "engine/store/key_table.hpp"
#include "engine/store/store.hpp"

namespace trawl::engine {

/// Each state as a key. A search works on the keys themselves; Handles are for those who need bytes, and may
/// insert only states whose values the codec has learned.
class PackedStore final : public Store {
 public:
  PackedStore(MemoryBudget& budget, const StoreOptions& options, StateLayout layout)
      : codec_(std::move(layout)),
        table_(budget, codec_.words(), {.threads = options.threads, .hash_bits = options.hash_bits}) {}

  [[nodiscard]] std::unique_ptr<Handle> handle(unsigned thread) override;
  [[nodiscard]] std::uint64_t size() const override { return table_.size(); }
  void close_gaps() override { table_.close_gaps(); }

  [[nodiscard]] const KeyCodec& codec() const noexcept { return codec_; }
  [[nodiscard]] KeyTable& table() noexcept { return table_; }

  enum class Learning : std::uint8_t { done, too_wide, no_memory };
  /// Collective, while no thread uses the store. All ranks learn all of their values, or none does.
  [[nodiscard]] Learning learn(UnknownValues unknown, Exchange& exchange);

 private:
  KeyCodec codec_;
  KeyTable table_;
};

}  // namespace trawl::engine
