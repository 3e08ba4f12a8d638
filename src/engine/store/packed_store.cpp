#include "engine/store/packed_store.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace trawl::engine {
namespace {

/// With less, the buffers for folding would be larger than the table.
constexpr std::uint64_t smallest_budget_for_folding = 4 << 20;
/// Until the first fold, the table may take this share of the budget. The rest is for the log and the
/// diagram.
constexpr double first_table_share = 0.7;
/// What is left of the table must hold the successors of one slice.
constexpr double fullness_for_folding = 0.75;
/// All ranks wait while one folds, so those join in whose tables have this share of the keys for a fold.
constexpr double share_for_joining_fold = 0.5;
/// The table is also folded before less than the budget divided by this is left for other uses.
constexpr std::uint64_t budget_per_margin_of_fold = 16;
/// StoreKind::compact folds when all ranks' tables have this many keys, and this share of all. Fewer would
/// make folds slow.
constexpr std::uint64_t fewest_keys_of_early_fold = 1 << 20;
constexpr std::uint64_t fewest_keys_of_rank_fold = 1 << 15;
constexpr std::uint64_t states_per_key_of_early_fold = 16;

static_assert(OldKeys::largest_batch >= KeyTable::largest_batch);
using BatchKeys = std::array<KeyWord, KeyTable::largest_batch * most_key_words>;

}  // namespace

PackedStore::PackedStore(MemoryBudget& budget, const StoreOptions& options, std::shared_ptr<KeyCodec> codec,
                         const KeyBuffer& class_bits)
    : budget_(budget),
      options_(options),
      codec_(std::move(codec)),
      class_bits_(class_bits),
      table_(budget, codec_->words(),
             {.threads = options.threads,
              .hash_bits = options.hash_bits,
              .ranks = options.ranks,
              .is_frugal = options.requested == StoreKind::compact}),
      table_share_(options.requested != StoreKind::packed && budget.total() >= smallest_budget_for_folding
                       ? static_cast<std::uint64_t>(first_table_share * static_cast<double>(budget.total()))
                       : unlimited) {
  table_.limit_to(table_capacity(words()));
}

std::uint64_t PackedStore::table_capacity(std::size_t words) const noexcept {
  return table_share_ / (2 * words * sizeof(KeyWord));
}

void PackedStore::Reader::read(std::span<const StateId> ids, KeyWord* keys) {
  const std::size_t words = store_.words();
  if (!store_.folded_) {
    return with_key_words(words, [&](auto fixed) {
      const KeyWord* const log = store_.table_.key(0);
      for (std::size_t i = 0; i < ids.size(); ++i) copy_key(keys + i * fixed, log + ids[i] * fixed, fixed);
    });
  }
  const StateId numbered = store_.numbering_ != nullptr ? store_.size() : 0;
  if (!ids.empty() && ids.front() < numbered) {
    store_.numbering_->keys_of(ids, words, keys);
    return store_.folded_->order().undo(keys, ids.size(), words);
  }
  with_key_words(words, [&](auto fixed) {
    for (std::size_t i = 0; i < ids.size(); ++i) copy_key(keys + i * fixed, key_of(ids[i] - numbered), fixed);
  });
}

void PackedStore::Reader::read_logged(IdRange ids, KeyWord* keys) {
  const std::size_t words = store_.words();
  for (auto [id, end] = ids; id < end;) {
    const KeyWord* const from = key_of(id);
    const std::uint64_t count = (id < store_.first_in_table() ? std::min(end, chunk_ids_.end) : end) - id;
    keys = std::copy_n(from, count * words, keys);
    id += count;
  }
}

const KeyWord* PackedStore::Reader::key_of(StateId logged_id) {
  const std::size_t words = store_.words();
  if (logged_id >= store_.first_in_table()) return store_.table_.key(logged_id - store_.first_in_table());
  if (logged_id < chunk_ids_.begin || logged_id >= chunk_ids_.end || chunk_words_ != words) [[unlikely]] {
    const KeyLog& log = store_.folded_->log();
    if (!log_) log_.emplace(log);
    const std::uint64_t chunk = log.chunk_with(logged_id);
    chunk_ids_ = log.ids_of(chunk);
    chunk_words_ = words;
    KeyWord* const keys = log_->decode(chunk, words);
    store_.folded_->order().undo(keys, chunk_ids_.size(), words);
    chunk_ = keys;
  }
  return chunk_ + (logged_id - chunk_ids_.begin) * words;
}

bool PackedStore::insert(unsigned thread, const KeyWord* keys, std::size_t count, StateId stored,
                         StateId* ids) {
  if (!folded_) return table_.insert(thread, keys, count, ids);
  const StateId first = first_in_table();
  const OldKeys* const old = folded_->old_keys();
  if (old == nullptr) {
    if (!table_.insert(thread, keys, count, ids)) return false;
    for (std::size_t i = 0; i < count; ++i) ids[i] += first;
    return true;
  }

  // Most repeats are in the table, which answers far sooner than the old keys do.
  table_.find_beside_inserts(thread, keys, count, ids);
  std::array<std::uint16_t, KeyTable::largest_batch> open;
  std::size_t absent = 0;
  for (std::size_t i = 0; i < count; ++i) {
    open[absent] = static_cast<std::uint16_t>(i);
    absent += ids[i] == no_state ? 1 : 0;
    ids[i] += first;
  }
  BatchKeys picked;
  const auto pick = [&](std::size_t picks) {
    with_key_words(words(), [&](auto fixed) {
      for (std::size_t k = 0; k < picks; ++k) copy_key(&picked[k * fixed], keys + open[k] * fixed, fixed);
    });
  };
  pick(absent);
  folded_->order().apply(picked.data(), absent, words());
  std::array<Seen, KeyTable::largest_batch> seen;
  old->look_up(picked.data(), absent, words(), seen.data());
  // Once the level has ended that was open at the last fold, all folded keys are in finished levels.
  const StateId if_open = stored < first ? stored : 0;
  std::size_t added = 0;
  for (std::size_t k = 0; k < absent; ++k) {
    ids[open[k]] = seen[k] == Seen::in_open_level ? if_open : 0;
    open[added] = open[k];
    added += seen[k] == Seen::never ? 1 : 0;
  }
  pick(added);
  std::array<StateId, KeyTable::largest_batch> new_ids;
  if (!table_.insert(thread, picked.data(), added, new_ids.data())) return false;
  for (std::size_t k = 0; k < added; ++k) ids[open[k]] = first + new_ids[k];
  return true;
}

bool PackedStore::insert_new(unsigned thread, const KeyWord* keys, std::size_t count) {
  std::array<StateId, KeyTable::largest_batch> ids;
  for (std::size_t done = 0; done < count; done += ids.size())
    if (!table_.insert(thread, keys + done * words(), std::min(ids.size(), count - done), ids.data()))
      return false;
  return true;
}

void PackedStore::find(const KeyWord* keys, std::size_t count, StateId* ids) const {
  if (!folded_) return table_.find(keys, count, ids);
  if (numbering_ == nullptr) return find_logged(keys, count, ids);
  BatchKeys ordered;
  std::copy_n(keys, count * words(), ordered.begin());
  folded_->order().apply(ordered.data(), count, words());
  numbering_->numbers_of(ordered.data(), count, words(), ids);
}

void PackedStore::find_logged(const KeyWord* keys, std::size_t count, StateId* ids) const {
  MemoryBudget little(Region::smallest_size << 6);
  KeyTable wanted(little, words(), {});
  std::array<StateId, KeyTable::largest_batch> numbers;
  if (!wanted.insert(0, keys, count, numbers.data())) throw std::bad_alloc();
  std::vector<StateId> found(wanted.size(), no_state);
  Reader reader(*this);
  BatchKeys stored;
  for (StateId first = 0; first < size(); first += KeyTable::largest_batch) {
    const IdRange some{first, std::min(size(), first + KeyTable::largest_batch)};
    reader.read_logged(some, stored.data());
    std::array<StateId, KeyTable::largest_batch> matches;
    wanted.find(stored.data(), some.size(), matches.data());
    // An unchecked key may repeat an older one.
    for (std::size_t i = 0; i < some.size(); ++i)
      if (matches[i] != no_state) found[matches[i]] = std::min(found[matches[i]], first + i);
  }
  for (std::size_t i = 0; i < count; ++i) ids[i] = found[numbers[i]];
}

PackedStore::Learning PackedStore::learn(UnknownValues unknown, Exchange& exchange) {
  if (!exchange.any(!unknown.empty())) return Learning::done;
  unknown.share(exchange);
  const std::optional<std::size_t> wider = codec_->words_with(unknown);
  if (!wider) return Learning::too_wide;
  if (*wider != words() &&
      exchange.any(table_.size() > table_capacity(*wider) || !table_.reserve_words(*wider)))
    return Learning::no_memory;
  codec_->learn(unknown);
  table_.widen(*wider);
  table_.limit_to(table_capacity(*wider));
  return Learning::done;
}

double PackedStore::fullness() const noexcept {
  const std::uint64_t usable = table_capacity(words()) - std::min(table_capacity(words()), table_.headroom());
  return static_cast<double>(table_.size()) / static_cast<double>(usable + 1);
}

std::optional<std::uint64_t> PackedStore::keys_of_early_fold() const noexcept {
  if (options_.requested != StoreKind::compact || !can_fold() || detects_duplicates_late())
    return std::nullopt;
  return std::max({fewest_keys_of_early_fold / options_.ranks, fewest_keys_of_rank_fold,
                   size() / states_per_key_of_early_fold});
}

bool PackedStore::should_join_fold() const noexcept { return is_near_fold(share_for_joining_fold); }

bool PackedStore::is_near_fold(double share) const noexcept {
  if (!can_fold() || table_.size() == 0) return false;
  const std::optional<std::uint64_t> most_keys = keys_of_early_fold();
  const bool early =
      most_keys && static_cast<double>(table_.size()) >= share * static_cast<double>(*most_keys);
  // The ends of millions of levels, for example, take what the table's share was counting on.
  const std::uint64_t key_bytes = table_.size() * words() * sizeof(KeyWord);
  const std::uint64_t margin = budget_.total() / budget_per_margin_of_fold;
  const bool squeezed = key_bytes >= margin && budget_.left() + table_.bytes() < 2 * key_bytes + 2 * margin;
  return early || squeezed || options_.folding != Folding::when_due ||
         fullness() >= share * fullness_for_folding;
}

Stop PackedStore::fold(const FoldPoint& point) try {
  if (is_closed_) return Stop::memory_limit;
  if (!folded_)
    folded_ = std::make_unique<FoldedKeys>(budget_, options_, KeyOrder(codec_->bits_by_field(class_bits_)));
  has_folded_ = true;
  const std::uint64_t keys = table_.size();
  table_share_ = folded_->fold(table_, point);
  table_.restart(table_capacity(words()), keys);
  return Stop::none;
} catch (const StoreFailure& failure) {
  is_closed_ = true;
  return failure.stop;
}

bool PackedStore::unfold(StateId stored) {
  if (finds_quickly()) return true;
  is_closed_ = true;
  folded_->forget_old_keys();
  const StateId logged = std::min(stored, folded_->size());
  table_.drop_from(stored - logged);
  table_.free_index();
  const bool fits = table_.prepend(logged, [&](KeyWord* keys) {
    folded_->read(0, logged, words(), keys);
    folded_->order().undo(keys, logged, words());
  });
  if (fits) folded_.reset();
  return fits;
}

Stop PackedStore::renumber(FoldPoint point) {
  if (finds_quickly() || is_closed_ || detects_duplicates_late() || size() != point.stored) return Stop::none;
  point.is_last = true;
  if (const Stop stop = fold(point); stop != Stop::none) return stop;
  is_closed_ = true;
  table_.free_all();
  numbering_ = folded_->numbered_diagram();
  return Stop::none;
}

void PackedStore::to_numbers(std::span<StateId> ids) const {
  Reader reader(*this);
  BatchKeys keys;
  for (std::size_t done = 0; done < ids.size(); done += KeyTable::largest_batch) {
    const std::span<StateId> some = ids.subspan(done, std::min(KeyTable::largest_batch, ids.size() - done));
    reader.read(some, keys.data());
    find(keys.data(), some.size(), some.data());
  }
}

}  // namespace trawl::engine
