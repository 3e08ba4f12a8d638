#include "engine/folding/key_log.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace trawl::engine {
namespace {

/// Chunks are made side by side and kept in order. So many for each thread wait in between.
constexpr std::size_t waiting_chunks_per_thread = 4;

}  // namespace

KeyLog::KeyLog(MemoryBudget& budget, SpillSpace& spill, std::uint64_t most_resident, unsigned threads)
    : most_resident_(most_resident),
      coders_(threads),
      chunks_(budget, budget.total() / 4),
      file_(spill),
      resident_(budget, most_resident, Region::Pages::huge_if_vast) {}

void KeyLog::append(const KeyWord* keys, std::uint64_t count, std::size_t words, TaskRunner& runner) {
  const std::uint64_t added = (count + keys_per_chunk - 1) / keys_per_chunk;
  if (!chunks_.grow_to((chunk_count_ + added) * sizeof(Chunk))) throw StoreFailure{Stop::memory_limit};
  std::vector<Bytes> waiting(waiting_chunks_per_thread * coders_.size());
  for (std::uint64_t done = 0; done < added; done += waiting.size()) {
    if (const Stop stop = runner.stop_due(); stop != Stop::none) throw StoreFailure{stop};
    const std::uint64_t tasks = std::min<std::uint64_t>(waiting.size(), added - done);
    runner.for_tasks(tasks, [&](unsigned thread, std::uint64_t task) {
      const std::uint64_t first = (done + task) * keys_per_chunk;
      coders_[thread].encode(keys + first * words, std::min(keys_per_chunk, count - first), words,
                             waiting[task]);
    });
    for (std::uint64_t task = 0; task < tasks; ++task) {
      chunks()[chunk_count_ + done + task] = {size_ + (done + task) * keys_per_chunk,
                                              file_.size() + resident_end_, waiting[task].size()};
      keep(waiting[task]);
    }
  }
  chunk_count_ += added;
  size_ += count;
}

void KeyLog::flush() {
  file_.append({resident_.data(), resident_end_});
  resident_end_ = 0;
}

void KeyLog::spill(std::uint64_t most_resident) {
  flush();
  most_resident_ = std::min(most_resident_, most_resident);
  resident_.shrink_to(most_resident_);
}

void KeyLog::keep(ByteView bytes) {
  const auto fits = [&] {
    return resident_end_ + bytes.size() <= most_resident_ && resident_.grow_to(resident_end_ + bytes.size());
  };
  if (!fits()) flush();
  if (!fits()) return file_.append(bytes);
  std::memcpy(resident_.data() + resident_end_, bytes.data(), bytes.size());
  resident_end_ += bytes.size();
}

std::uint64_t KeyLog::chunk_with(StateId id) const {
  const std::span<const Chunk> all(chunks(), chunk_count_);
  return static_cast<std::uint64_t>(std::ranges::upper_bound(all, id, {}, &Chunk::first) - all.begin()) - 1;
}

void KeyLog::read_chunk(std::uint64_t chunk, Bytes& bytes) const {
  const auto [first, offset, size] = chunks()[chunk];
  bytes.resize(size);
  if (offset < file_.size()) return file_.read(offset, bytes);
  std::memcpy(bytes.data(), resident_.data() + (offset - file_.size()), size);
}

KeyWord* KeyLog::Reader::decode(std::uint64_t chunk, std::size_t words) {
  log_.read_chunk(chunk, bytes_);
  if (!coder_.decode(bytes_, words, keys_) || keys_.size() != log_.ids_of(chunk).size() * words)
    throw std::runtime_error("the search's file of old states has been damaged");
  return keys_.data();
}

}  // namespace trawl::engine
