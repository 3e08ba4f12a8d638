// A sample sort of some levels at a time: the states go to ranks by ranges of (depth, bytes), each rank sorts
// its own, and the numbers go back to where the states are stored.

#include "engine/passes/numbering.hpp"

#include <bit>
#include <cstring>
#include <numeric>

#include "base/counting_sort.hpp"
#include "base/radix_sort.hpp"
#include "engine/passes/mail.hpp"

namespace trawl::engine {
namespace {

/// A narrow level is not worth a round of messages.
constexpr std::uint64_t states_per_sort_and_thread = 1 << 16;
/// Each byte costs a pass of the sort, and a shorter key leaves more comparisons.
constexpr unsigned sort_key_bits = 48;

/// A state to be sorted. Its bytes follow, padded to the alignment of the next record.
struct StateRecord {
  StateId id;
  std::uint32_t rank;
  std::uint32_t level;  ///< counted from the first that is sorted with it
  std::uint64_t size;

  [[nodiscard]] std::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size}; }
  [[nodiscard]] std::size_t extent() const { return sizeof(StateRecord) + Successors::padded(size); }
};

template <class Visit>
void for_each_record(const std::vector<Bytes>& lists, const Visit& visit) {
  for (const Bytes& list : lists)
    for (std::size_t at = 0; at < list.size();) {
      const auto* const record = reinterpret_cast<const StateRecord*>(list.data() + at);
      visit(*record);
      at += record->extent();
    }
}

/// Records one after the other. It grows by doubling, without a call for each record.
class RecordList {
 public:
  void add(const StateRecord& record, const void* state) {
    if (filled_ + record.extent() > bytes_.size()) bytes_.resize(2 * (filled_ + record.extent()));
    std::memcpy(bytes_.data() + filled_, &record, sizeof record);
    if (record.size != 0) std::memcpy(bytes_.data() + filled_ + sizeof record, state, record.size);
    filled_ += record.extent();
  }
  [[nodiscard]] Bytes take() {
    bytes_.resize(std::exchange(filled_, 0));
    return std::move(bytes_);
  }

 private:
  Bytes bytes_;
  std::size_t filled_ = 0;
};

struct SortEntry {
  std::uint64_t key;
  const StateRecord* record;
};

/// Some neighbouring bits of one byte of a state.
struct SortDigit {
  std::size_t offset;
  unsigned shift;
  unsigned bits;
};

/// States of one level agree in most bits. These are the first in which they differ, as far as a key has
/// room.
std::vector<SortDigit> sort_digits(std::span<const SortEntry> entries, const Team& team) {
  const std::string_view sample = entries.front().record->bytes();
  std::vector<std::string> by_share(team.size());
  team.for_shares(entries.size(), [&](std::size_t share, IdRange own) {
    std::string differences(sample.size(), '\0');
    char* const differ = differences.data();
    std::size_t common = sample.size();
    for (const SortEntry& entry : entries.subspan(own.begin, own.size())) {
      const std::string_view bytes = entry.record->bytes();
      common = std::min(common, bytes.size());
      for (std::size_t at = 0; at < common; ++at) differ[at] |= static_cast<char>(bytes[at] ^ sample[at]);
    }
    by_share[share] = differences.substr(0, common);
  });
  const std::size_t common = std::ranges::min(by_share, {}, &std::string::size).size();
  std::vector<SortDigit> digits;
  for (unsigned room = sort_key_bits, at = 0; room > 0 && at < common; ++at) {
    unsigned differing = 0;
    for (const std::string& differences : by_share) differing |= static_cast<unsigned char>(differences[at]);
    if (differing == 0) continue;
    const auto top = static_cast<unsigned>(std::bit_width(differing));
    const unsigned bits = std::min(room, top - static_cast<unsigned>(std::countr_zero(differing)));
    digits.push_back({at, top - bits, bits});
    room -= bits;
  }
  return digits;
}

/// A lesser key means lesser bytes, and equal keys leave few comparisons. Returns how many bits they have.
unsigned write_sort_keys(std::span<SortEntry> entries, const Team& team) {
  const std::vector<SortDigit> digits = sort_digits(entries, team);
  team.for_shares(entries.size(), [&](std::size_t /*share*/, IdRange own) {
    for (SortEntry& entry : entries.subspan(own.begin, own.size())) {
      const std::string_view bytes = entry.record->bytes();
      std::uint64_t key = 0;
      for (const auto [offset, shift, bits] : digits)
        key = key << bits | (static_cast<unsigned char>(bytes[offset]) >> shift & ((1U << bits) - 1));
      entry.key = key;
    }
  });
  return std::transform_reduce(digits.begin(), digits.end(), 0U, std::plus(), std::mem_fn(&SortDigit::bits));
}

void sort_entries(std::span<SortEntry> entries) {
  radix_sort(entries, [](const SortEntry& entry) { return entry.key; });
  for (auto run = entries.begin(), end = run; run != entries.end(); run = end) {
    end = std::find_if(run, entries.end(), [&](const SortEntry& entry) { return entry.key != run->key; });
    if (end - run > 1)
      std::ranges::sort(run, end, {}, [](const SortEntry& entry) { return entry.record->bytes(); });
  }
}

/// A counting sort by the highest bits leaves buckets, which fit into a cache and are sorted side by side.
void sort_wide_level(std::vector<SortEntry>& entries, Workspace& work) {
  constexpr unsigned bucket_bits = 8;
  const unsigned shift = std::max(write_sort_keys(entries, work.team()), bucket_bits) - bucket_bits;
  const std::vector<SortEntry> unsorted = std::exchange(entries, {});
  const std::vector<std::size_t> places = counting_sort(
      1 << bucket_bits,
      [&](const auto& visit) {
        for (const SortEntry& entry : unsorted) visit(entry.key >> shift, entry);
      },
      entries);
  work.for_tasks(1 << bucket_bits, [&](unsigned /*worker*/, std::size_t bucket) {
    sort_entries(std::span(entries).subspan(places[bucket], places[bucket + 1] - places[bucket]));
  });
}

/// The levels from `first` up to `last`.
class LevelSort {
 public:
  LevelSort(Workspace& work, StateSpace& space, std::uint64_t first, std::uint64_t last)
      : work_(work), space_(space), first_(first), last_(last), charge_(work.budget()) {}

  void number(Numbering& numbering) {
    read_states();
    if (work_.ranks > 1) send_to_ranges();
    const std::vector<SortEntry> sorted = sort_own();
    const NodeNumber start = numbering.level_starts[first_] + sum_before(work_.exchange, sorted.size());
    struct Numbered {
      StateId id;
      NodeNumber number;
    };
    scatter<Numbered>(
        work_.exchange, work_.team(), sorted.size(),
        [&](std::size_t i, const auto& send) {
          send(sorted[i].record->rank, Numbered{sorted[i].record->id, start + i});
        },
        [&](const Numbered& state) { numbering.numbers[state.id] = state.number; });
  }

 private:
  void read_states() {
    struct Reader {
      RecordList list;
      IdRange level;
      std::uint64_t depth = 0;
    };
    const IdRange ids{space_.level(first_).begin, space_.level(last_ - 1).end};
    // The records are held twice while they travel, and so are the entries while they are sorted.
    const std::size_t typical_size = ids.empty() ? 0 : space_.state(ids.end - 1).size();
    work_.require_memory(charge_.raise_to(
        2 * ids.size() * (sizeof(StateRecord) + Successors::padded(typical_size) + sizeof(SortEntry))));
    std::vector<WorkerOwn<Reader>> readers(space_.threads());
    space_.for_each_state(ids, [&](unsigned worker, StateId id, StateView state) {
      Reader& reader = readers[worker].value;
      if (id < reader.level.begin || id >= reader.level.end)
        reader.level = space_.level(reader.depth = space_.depth_of(id));
      reader.list.add({id, static_cast<std::uint32_t>(work_.rank),
                       static_cast<std::uint32_t>(reader.depth - first_), state.size()},
                      state.data());
    });
    for (auto& reader : readers) lists_.push_back(reader.value.list.take());
  }

  void send_to_ranges() {
    // A sample of the sample is enough, and spares a call for each state.
    constexpr std::size_t states_per_sample = 16;
    std::vector<const StateRecord*> samples;
    std::size_t count = 0;
    for_each_record(lists_, [&](const StateRecord& record) {
      if (count++ % states_per_sample == 0) samples.push_back(&record);
    });
    const auto key_of = [&](std::size_t i) {
      std::string key;
      for (unsigned shift = 32; shift > 0; shift -= 8)
        key += static_cast<char>(samples[i]->level >> (shift - 8));
      return key += samples[i]->bytes();
    };
    const KeyRanges ranges(work_.exchange, samples.size(), key_of, [](std::size_t) { return 1; });
    using Bound = std::pair<std::uint32_t, std::string_view>;
    std::vector<Bound> bounds;
    for (const std::string_view bound : ranges.bounds()) {
      std::uint32_t level = 0;
      for (const char byte : bound.substr(0, sizeof level))
        level = level << 8 | static_cast<unsigned char>(byte);
      bounds.emplace_back(level, bound.substr(sizeof level));
    }

    std::vector<RecordList> outgoing(work_.ranks);
    for_each_record(lists_, [&](const StateRecord& record) {
      const auto above = std::ranges::upper_bound(bounds, Bound(record.level, record.bytes()));
      outgoing[static_cast<std::size_t>(above - bounds.begin())].add(record, &record + 1);
    });
    lists_.clear();
    for (RecordList& list : outgoing) lists_.push_back(list.take());
    Bytes own = std::exchange(lists_[work_.rank], {});
    lists_ = work_.exchange.all_to_all(std::move(lists_));
    lists_[work_.rank] = std::move(own);
  }

  std::vector<SortEntry> sort_own() {
    std::vector<SortEntry> entries;
    const std::vector<std::size_t> places = counting_sort(
        last_ - first_,
        [&](const auto& visit) {
          for_each_record(lists_, [&](const StateRecord& record) { visit(record.level, {0, &record}); });
        },
        entries);
    if (last_ - first_ == 1 && !entries.empty()) {
      sort_wide_level(entries, work_);
      return entries;
    }
    work_.for_tasks(last_ - first_, [&](unsigned /*worker*/, std::size_t level) {
      const auto own = std::span(entries).subspan(places[level], places[level + 1] - places[level]);
      if (own.size() < 2) return;
      write_sort_keys(own, Team());
      sort_entries(own);
    });
    return entries;
  }

  Workspace& work_;
  StateSpace& space_;
  std::uint64_t first_;
  std::uint64_t last_;
  HeapCharge charge_;
  std::vector<Bytes> lists_;
};

}  // namespace

Numbering number_states(Workspace& work, StateSpace& space) {
  Numbering numbering{{0}, work.array<NodeNumber>(space.size())};
  std::vector<NodeNumber>& starts = numbering.level_starts;
  for (std::uint64_t depth = 0; depth < space.levels(); ++depth) starts.push_back(space.level(depth).end);
  work.exchange.all_reduce(starts, Reduce::sum);

  const std::uint64_t states_per_sort = states_per_sort_and_thread * sum(work.exchange, work.threads());
  for (std::uint64_t first = 0, last = 0; work.go_on(first < space.levels()); first = last) {
    ++last;
    while (last < space.levels() && starts[last + 1] - starts[first] <= states_per_sort) ++last;
    LevelSort(work, space, first, last).number(numbering);
  }
  return numbering;
}

}  // namespace trawl::engine
