#pragma once

#include <memory>
#include <optional>

#include "engine/keys/key_codec.hpp"
#include "engine/store/folded_keys.hpp"

namespace trawl::engine {

/// Each state as a key: the latest in a KeyTable, and older ones folded once memory is short. A search works
/// on the keys themselves. Handles are for those who need bytes, and may insert only states whose values the
/// codec has learned.
class PackedStore final : public Store {
 public:
  /// `class_bits` are those that decide which keys this rank gets. A store that is to replace another may
  /// share its codec.
  PackedStore(MemoryBudget& budget, const StoreOptions& options, std::shared_ptr<KeyCodec> codec,
              const KeyBuffer& class_bits);

  [[nodiscard]] std::unique_ptr<Handle> handle(unsigned thread) override;
  [[nodiscard]] std::uint64_t size() const override { return first_in_table() + table_.size(); }
  void close_gaps() override { table_.close_gaps(); }
  [[nodiscard]] double expected_misses() const override { return folded_ ? folded_->expected_misses() : 0; }

  [[nodiscard]] const KeyCodec& codec() const noexcept { return *codec_; }
  [[nodiscard]] std::shared_ptr<KeyCodec> shared_codec() { return codec_; }
  [[nodiscard]] std::size_t words() const noexcept { return table_.words(); }

  /// One thread's way from ids to keys.
  class Reader {
   public:
    explicit Reader(const PackedStore& store) : store_(store) {}
    void read(std::span<const StateId> ids, KeyWord* keys);
    /// By the ids that they had before renumber().
    void read_logged(IdRange ids, KeyWord* keys);

   private:
    const KeyWord* key_of(StateId logged_id);

    const PackedStore& store_;
    std::optional<KeyLog::Reader> log_;
    // The chunk that it has decoded.
    IdRange chunk_ids_;
    std::size_t chunk_words_ = 0;
    const KeyWord* chunk_ = nullptr;
  };

  /// As KeyTable::insert(). A key that was folded gets some id that lies on the same side of `stored` as its
  /// own.
  [[nodiscard]] bool insert(unsigned thread, const KeyWord* keys, std::size_t count, StateId stored,
                            StateId* ids);
  /// For keys that are known to be new.
  [[nodiscard]] bool insert_new(unsigned thread, const KeyWord* keys, std::size_t count);
  /// As KeyTable::find(). Unless finds_quickly(), each call reads all keys.
  void find(const KeyWord* keys, std::size_t count, StateId* ids) const;
  /// Reads all keys, for the ids that they had before renumber().
  void find_logged(const KeyWord* keys, std::size_t count, StateId* ids) const;
  [[nodiscard]] bool finds_quickly() const noexcept { return !folded_ || numbering_ != nullptr; }

  // The rest is only for times when no thread uses the store.

  enum class Learning : std::uint8_t { done, too_wide, no_memory };
  /// Collective. All ranks learn all of their values, or none does.
  [[nodiscard]] Learning learn(UnknownValues unknown, Exchange& exchange);

  [[nodiscard]] bool reserve(std::uint64_t more) { return table_.reserve(more); }
  /// As KeyTable::foresee().
  void foresee(std::uint64_t more) { table_.foresee(more); }
  /// While it is empty: saves growing on the way to so many keys. A lack of memory shows when they come.
  void expect(std::uint64_t keys) { static_cast<void>(reserve(keys)); }

  /// Null if no key has left the table.
  [[nodiscard]] const FoldedKeys* folded() const noexcept { return folded_.get(); }
  [[nodiscard]] bool has_folded() const noexcept { return has_folded_; }
  [[nodiscard]] bool can_fold() const noexcept { return table_share_ != unlimited; }
  /// The share of the table's room that is taken.
  [[nodiscard]] double fullness() const noexcept;
  [[nodiscard]] bool should_fold() const noexcept { return is_near_fold(1); }
  /// It will soon have to, and so should use the time for which another rank folds.
  [[nodiscard]] bool should_join_fold() const noexcept;
  /// The keys at which the table is folded although memory is not short. Nothing if it never is.
  [[nodiscard]] std::optional<std::uint64_t> keys_of_early_fold() const noexcept;
  /// The table may hold old keys, which count as new states until it is folded.
  [[nodiscard]] bool detects_duplicates_late() const noexcept {
    return folded_ && folded_->old_keys() == nullptr;
  }
  [[nodiscard]] bool has_unchecked_keys() const noexcept {
    return detects_duplicates_late() && table_.size() > 0;
  }
  /// It changes ids, but only within the ranges between boundaries. If it stops, the states of finished
  /// levels can still be read, but nothing may be inserted.
  [[nodiscard]] Stop fold(const FoldPoint& point);

  // These two make find() quick again for the states below `stored`, and end all inserting.

  /// Takes them back into the table, with their ids. False without memory.
  [[nodiscard]] bool unfold(StateId stored);
  /// Gives them the numbers that they have in the diagram, which takes next to no memory. Their former ids,
  /// plus size(), can still be read. It does nothing if there is no diagram with just these states.
  [[nodiscard]] Stop renumber(FoldPoint point);
  [[nodiscard]] bool is_renumbered() const noexcept { return numbering_ != nullptr; }
  /// Replaces ids that can only be read by the numbers of their states.
  void to_numbers(std::span<StateId> ids) const;

 private:
  static constexpr std::uint64_t unlimited = ~std::uint64_t{0};

  /// The table has this share of the keys at which it must be folded.
  [[nodiscard]] bool is_near_fold(double share) const noexcept;
  [[nodiscard]] StateId first_in_table() const noexcept { return folded_ ? folded_->size() : 0; }
  [[nodiscard]] std::uint64_t table_capacity(std::size_t words) const noexcept;

  MemoryBudget& budget_;
  const StoreOptions options_;
  const std::shared_ptr<KeyCodec> codec_;
  const KeyBuffer class_bits_;
  KeyTable table_;
  /// The bytes for the table's keys, and as many again to sort them.
  std::uint64_t table_share_;
  std::unique_ptr<FoldedKeys> folded_;
  bool has_folded_ = false;
  bool is_closed_ = false;  ///< to inserting and folding
  const KeyDiagram* numbering_ = nullptr;
};

}  // namespace trawl::engine
