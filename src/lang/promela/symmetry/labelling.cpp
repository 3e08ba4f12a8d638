// Members are sorted by a hash of what they hold, with indices left out. Where no member holds another's
// index, that is all. Otherwise the order is refined by who points at whom, and what is still undecided is
// tried in turn, for the least state (Gibson-Robinson and Lowe 2019). Two tries that give the same state show
// that a whole branch is the image of an earlier one, as in nauty (McKay 1981).
//
// The result is always a permutation of the state. A collision of hashes could only keep two states of one
// orbit apart.
#include "lang/promela/symmetry/labelling.hpp"

#include <algorithm>
#include <cstring>

#include "lang/promela/run/system.hpp"

namespace trawl::promela::symmetry {
namespace {

constexpr std::uint64_t member_bits = 0xff;

/// A set up to this size has code of its own, with unrolled loops and no branch that is hard to predict.
constexpr std::uint32_t largest_small_set = 8;

[[nodiscard]] inline Action::Word word_at(const std::byte* at) noexcept {
  Action::Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Hashes the words of so many members.
template <std::size_t... i>
void hash_words(std::span<const Action::Column> columns, const std::uint32_t* words, const std::byte* state,
                std::uint64_t* hashes) {
  std::array<std::uint64_t, sizeof...(i)> sums{};
  for (const Action::Column& column : columns) {
    const std::uint32_t* const offsets = words + column.first_word;
    ((sums[i] += column.weight * (word_at(state + offsets[i]) & column.mask)), ...);
  }
  ((hashes[i] = sums[i]), ...);
}

/// Returns whether any member moves.
template <std::size_t... i>
bool sort_by_counting(const std::uint64_t* hashes, std::uint8_t* positions) {
  const std::array keys = {((hashes[i] & ~member_bits) | i)...};
  const auto count_below = [&](std::uint64_t key) { return (0U + ... + (keys[i] < key ? 1U : 0U)); };
  const std::array counts = {count_below(keys[i])...};
  ((positions[i] = static_cast<std::uint8_t>(counts[i])), ...);
  return ((counts[i] ^ i) | ...) != 0;
}

struct SmallSet {
  decltype(&hash_words<0>) hash;
  decltype(&sort_by_counting<0>) sort;
};

template <std::size_t... i>
constexpr SmallSet small_set(std::index_sequence<i...>) {
  return {hash_words<i...>, sort_by_counting<i...>};
}

/// By size less one.
constexpr auto small_sets = []<std::size_t... less>(std::index_sequence<less...>) {
  return std::array{small_set(std::make_index_sequence<less + 1>())...};
}
(std::make_index_sequence<largest_small_set>());

bool sort_large_set(const std::uint64_t* hashes, std::uint32_t size, std::uint8_t* positions) {
  std::array<std::uint64_t, 256> keys;
  for (std::uint32_t i = 0; i < size; ++i) keys[i] = (hashes[i] & ~member_bits) | i;
  const bool moves = !std::is_sorted(keys.begin(), keys.begin() + size);
  if (moves) std::sort(keys.begin(), keys.begin() + size);
  for (std::uint32_t at = 0; at < size; ++at)
    positions[keys[at] & member_bits] = static_cast<std::uint8_t>(at);
  return moves;
}

}  // namespace

Labeller::Labeller(const Action& action)
    : action_(action),
      meanings_(action.cells.size()),
      image_(action.state_size + sizeof(Action::Word)),
      best_(image_) {
  for (const Action::Set& set : action.sets) {
    for (std::uint32_t position = 0; position < set.size; ++position) {
      unmoved_[set.first + position] = static_cast<std::uint8_t>(position);
      set_starts_[set.first + position] = static_cast<std::uint8_t>(set.first);
    }
  }
}

const std::byte* Labeller::canonical(const std::byte* state) {
  state_ = state;
  hash_members();
  const bool moves = sort_by_hash();
  Ranks ranks;
  if (ties_.empty() || rank_by_hash(ranks)) {
    if (!moves) return state;
    permute(positions_);
    return image_.data();
  }
  ranks[Action::nobody] = Action::nobody;
  std::fill_n(is_tied_.begin(), action_.members, false);
  for (const Tie& tie : ties_)
    for (const Member member : tie.members) is_tied_[member] = true;
  has_best_ = false;
  search(ranks);
  return best_.data();
}

const std::byte* Labeller::image(const std::byte* state, const Action::Positions& positions) {
  state_ = state;
  hash_members();
  permute(positions);
  return image_.data();
}

void Labeller::permute(const Action::Positions& positions) {
  const std::byte* __restrict const state = state_;
  std::byte* __restrict const image = image_.data();
  Action::Positions origins;
  origins[Action::nobody] = 0;
  for (std::uint32_t member = 0, members = action_.members; member < members; ++member)
    origins[set_starts_[member] + positions[member]] =
        static_cast<std::uint8_t>(member - set_starts_[member]);
  std::memcpy(image, state, action_.state_size);
  const std::uint32_t* const words = action_.words.data();
  for (const Action::Copy *batch = action_.copies.data(), *end = batch + action_.copies.size(); batch != end;
       batch += Action::copies_per_batch) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      const std::array moved = {word_at(state + words[batch[i].first_word + origins[batch[i].place]])...};
      const std::array targets = {batch[i].target...};
      (std::memcpy(image + targets[i], &moved[i], sizeof(Action::Word)), ...);
    }
    (std::make_index_sequence<Action::copies_per_batch>());
  }

  const std::uint32_t* const places = action_.places.data();
  const std::uint8_t* const images = action_.images.data();
  const Action::Meaning* meaning = meanings_.data();
  for (const Action::Cell& cell : cells_) {
    const std::uint32_t place =
        cell.first_place + cell.stride * positions[cell.owners[0]] + positions[cell.owners[1]];
    image[places[place]] = std::byte{images[meaning->row + positions[meaning->member]]};
    ++meaning;
  }
}

void Labeller::hash_members() {
  const std::byte* const state = state_;
  for (const Action::Set& set : action_.sets)
    for (std::uint32_t done = 0; done < set.size; done += largest_small_set)
      small_sets[std::min(set.size - done, largest_small_set) - 1].hash(
          set.columns, action_.words.data() + done, state, &hashes_[set.first + done]);
  ties_.clear();
  const bool all_own = std::ranges::all_of(action_.own_indices,
                                           [&](const auto& own) { return state[own.first] == own.second; });
  cells_ = std::span(action_.cells).first(action_.cells.size() - (all_own ? action_.own_indices.size() : 0));
  const std::uint8_t* const tables = action_.tables.data();
  const Action::Meaning* const meanings = action_.meanings.data();
  Action::Meaning* found = meanings_.data();
  for (const Action::Cell& cell : cells_) {
    const std::uint32_t is_open =
        tables[cell.gate.table + static_cast<Id>(read_scalar(state + cell.gate.offset, cell.gate.scalar))];
    const auto value = static_cast<std::uint8_t>(state[cell.offset]);
    const auto [row, named] = *found++ = meanings[is_open * cell.renaming + value];
    const auto [owner, second] = cell.owners;
    if (second == Action::nobody && (owner == Action::nobody || named == owner || named == Action::nobody)) {
      hashes_[std::min(owner, named)] += cell.weight * (row + 1);
    } else if (cell.renaming != 0 || value != 0) {
      // The zeros of a matrix are what is left when the other entries are known.
      add_tie({owner, second, named}, cell.weight * (row + 1));
    }
  }
}

void Labeller::add_tie(std::array<Member, 3> members, std::uint64_t label) {
  const auto [owner, second, named] = members;
  label = scramble(label + (named == owner ? 1 : 0) + (named == second ? 2 : 0) + (owner == second ? 4 : 0));
  for (std::size_t i = 0; i < members.size(); ++i) hashes_[members[i]] += scramble(label + i);
  ties_.push_back({members, label});
}

bool Labeller::sort_by_hash() {
  bool moves = false;
  for (const Action::Set& set : action_.sets) {
    const std::uint64_t* const hashes = &hashes_[set.first];
    std::uint8_t* const positions = &positions_[set.first];
    moves |= set.size <= largest_small_set ? small_sets[set.size - 1].sort(hashes, positions)
                                           : sort_large_set(hashes, set.size, positions);
  }
  return moves;
}

bool Labeller::rank_by_hash(Ranks& ranks) const {
  std::array<Member, 256> order;
  for (std::uint32_t member = 0; member < action_.members; ++member)
    order[set_starts_[member] + positions_[member]] = static_cast<Member>(member);
  bool are_distinct = true;
  for (std::uint32_t at = 0; at < action_.members; ++at) {
    const bool is_like_last =
        at != set_starts_[at] && (hashes_[order[at]] ^ hashes_[order[at - 1]]) <= member_bits;
    ranks[order[at]] = is_like_last ? ranks[order[at - 1]] : static_cast<std::uint8_t>(at);
    are_distinct = are_distinct && !is_like_last;
  }
  return are_distinct;
}

void Labeller::refine(Ranks& ranks) {
  const std::uint32_t members = action_.members;
  for (bool has_split = true; has_split;) {
    std::fill_n(hashes_.begin(), members, 0);
    for (const Tie& tie : ties_) {
      std::uint64_t company = 0;
      for (const Member member : tie.members) company = company << 8 | ranks[member];
      for (std::size_t i = 0; i < tie.members.size(); ++i)
        hashes_[tie.members[i]] += scramble(tie.label + (company << 2 | i));
    }
    const Ranks before = ranks;
    has_split = false;
    for (std::uint32_t member = 0; member < members; ++member) {
      for (std::uint32_t other = 0; other < members; ++other)
        if (before[other] == before[member] && hashes_[other] < hashes_[member]) ++ranks[member];
      has_split = has_split || ranks[member] != before[member];
    }
  }
}

bool Labeller::are_twins(Member a, Member b) {
  if (!is_tied_[a] && !is_tied_[b]) return true;
  std::swap(unmoved_[a], unmoved_[b]);
  permute(unmoved_);
  std::swap(unmoved_[a], unmoved_[b]);
  return std::memcmp(image_.data(), state_, action_.state_size) == 0;
}

std::size_t Labeller::search(Ranks ranks) {
  refine(ranks);
  std::array<Member, 256> alike;
  for (std::uint32_t rank = 0; rank < action_.members; ++rank) {
    std::size_t count = 0;
    for (std::uint32_t member = 0; member < action_.members; ++member)
      if (ranks[member] == rank) alike[count++] = static_cast<Member>(member);
    const std::span<const Member> others = std::span(alike).subspan(1, count - 1);
    // Any order of twins gives the same state.
    if (std::ranges::all_of(others, [&](Member other) { return are_twins(alike[0], other); })) {
      for (const Member other : others) ranks[other] = static_cast<std::uint8_t>(++rank);
      continue;
    }
    for (const Member chosen : std::span(alike).first(count)) {
      for (const Member member : std::span(alike).first(count))
        ranks[member] = static_cast<std::uint8_t>(member == chosen ? rank : rank + 1);
      path_.push_back(chosen);
      const std::size_t depth = search(ranks);
      path_.pop_back();
      if (depth < path_.size()) return depth;
    }
    return path_.size();
  }
  return try_leaf(ranks);
}

std::size_t Labeller::try_leaf(const Ranks& ranks) {
  for (std::uint32_t member = 0; member < action_.members; ++member)
    positions_[member] = static_cast<std::uint8_t>(ranks[member] - set_starts_[member]);
  permute(positions_);
  const int order =
      std::exchange(has_best_, true) ? std::memcmp(image_.data(), best_.data(), action_.state_size) : -1;
  if (order == 0)
    return static_cast<std::size_t>(std::ranges::mismatch(path_, best_path_).in1 - path_.begin());
  if (order < 0) {
    std::swap(image_, best_);
    best_path_ = path_;
  }
  return path_.size();
}

}  // namespace trawl::promela::symmetry
