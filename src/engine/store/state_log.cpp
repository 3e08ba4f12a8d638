#include "engine/store/state_log.hpp"

#include <algorithm>
#include <thread>

namespace trawl::engine {

StateId StateLog::append(std::span<const Candidate> batch, std::span<const std::uint16_t> picks) {
  if (picks.empty()) return size();
  std::uint32_t common_size = std::min(batch[picks.front()].size, special);
  std::size_t bytes = 0;
  for (const std::size_t i : picks) {
    const std::uint32_t size = batch[i].size;
    bytes += size + (size >= special ? sizeof size : 0);
    common_size = size == common_size ? size : special;
  }
  const Room room = take_room(picks.size(), bytes, common_size);
  if (room.first == no_state) return no_state;

  std::byte* const log = bytes_.data();
  std::size_t offset = room.offset;
  StateId id = room.first;
  for (const std::size_t i : picks) {
    const std::uint32_t size = batch[i].size;
    if (size >= special) [[unlikely]] {
      std::memcpy(log + offset, &size, sizeof size);
      offset += sizeof size;
    }
    // A fixed length spares the call. The next states overwrite the excess.
    if (size <= 2 * Candidate::slack && offset + 2 * Candidate::slack <= room.offset + bytes) {
      const std::size_t second = size > Candidate::slack ? Candidate::slack : 0;
      std::memcpy(log + offset, batch[i].bytes, Candidate::slack);
      std::memcpy(log + offset + second, batch[i].bytes + second, Candidate::slack);
    } else {
      std::memcpy(log + offset, batch[i].bytes, size);
    }
    // If the group has a table that the room did not come with, whoever made it has filled in this place.
    if (id < room.tabled_until)
      table_of(group_of(id))[id % group_size] = offset << size_bits | std::min(size, special);
    offset += size;
    ++id;
  }
  return room.first;
}

StateLog::Room StateLog::take_room(std::size_t count, std::size_t bytes, std::uint32_t common_size) {
  for (unsigned tries = 1; busy_.test_and_set(std::memory_order_acquire); ++tries) {
    if (tries % 64 == 0) std::this_thread::yield();
  }
  const StateId first = size();
  const StateId last = first + count;
  const std::uint64_t used = first % group_size;
  const Location open = used != 0 ? group_of(first) : 0;
  Room room{first, end_, first};
  if (common_size == special) {
    room.tabled_until = last;
  } else if (used != 0 && size_in(open) != common_size) {
    room.tabled_until = std::min(last, first - used + group_size);
  }

  // New tables come first, so that the last group's states end where the log does.
  constexpr std::size_t table_bytes = group_size * sizeof(Location);
  const StateId untabled = used != 0 && size_in(open) == special ? first - used + group_size : first - used;
  const bool needs_tables = room.tabled_until > std::max(first, untabled);
  const std::uint64_t tables =
      needs_tables ? (room.tabled_until - untabled + group_size - 1) / group_size : 0;
  const std::size_t tables_at = Successors::padded(end_);
  if (needs_tables) room.offset = tables_at + tables * table_bytes;

  if (bytes_.grow_to(room.offset + bytes + Candidate::slack)) {
    for (std::uint64_t n = 0; n < tables; ++n) {
      const Location group = (tables_at + n * table_bytes) << size_bits | special;
      for (std::uint64_t old = 0; untabled + n * group_size + old < first; ++old) {
        table_of(group)[old] = open + (old * size_in(open) << size_bits);
      }
      word_of(untabled + n * group_size).store(group, std::memory_order_release);
    }
    for (StateId id = (room.tabled_until + group_size - 1) / group_size * group_size; id < last;
         id += group_size) {
      word_of(id).store((room.offset + (id - first) * common_size) << size_bits | common_size,
                        std::memory_order_release);
    }
    end_ = room.offset + bytes;
    size_.store(last, std::memory_order_relaxed);
  } else {
    room.first = no_state;
  }
  busy_.clear(std::memory_order_release);
  return room;
}

void StateLog::spill(StateId id, SpillFile& file) {
  // What lies before a group's start belongs to earlier groups, which are full and never written again.
  if (id > 0) bytes_.spill(group_of(id - 1) >> size_bits, file);
}

}  // namespace trawl::engine
