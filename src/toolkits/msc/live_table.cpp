#include "toolkits/msc/live_table.hpp"

#include <utility>

namespace trawl::msc {

Live* LiveTable::find(std::uint64_t hash, Index chart, std::string_view key) const {
  for (std::size_t at = home(hash); cells_[at].live != nullptr; at = next(at))
    if (Live* const live = cells_[at].live;
        cells_[at].hash == hash && live->chart == chart && live->key == key)
      return live;
  return nullptr;
}

Live& LiveTable::spare() {
  if (free_.empty()) free_.push_back(&pool_.emplace_back());
  return *free_.back();
}

void LiveTable::place(Cell cell) {
  std::size_t at = home(cell.hash);
  while (cells_[at].live != nullptr) at = next(at);
  cells_[at] = cell;
}

void LiveTable::insert(Live& live) {
  free_.pop_back();
  if (2 * ++size_ > cells_.size())
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(2 * cells_.size())))
      if (cell.live != nullptr) place(cell);
  place({live.hash, &live});
}

void LiveTable::erase(Live& live) {
  schedule(live, never);
  std::size_t at = home(live.hash);
  while (cells_[at].live != &live) at = next(at);
  cells_[at] = {};
  // Those that follow may have probed past the gap.
  for (at = next(at); cells_[at].live != nullptr; at = next(at)) place(std::exchange(cells_[at], {}));
  --size_;
  free_.push_back(&live);
}

/// The heap has four children to a node, which halves the instances that a removal has to touch.
void LiveTable::sift(std::size_t at, Due due) {
  const auto put = [this](std::size_t where, Due entry) { (heap_[where] = entry).live->heap_place = where; };
  while (at > 0 && due.deadline < heap_[(at - 1) / 4].deadline) {
    put(at, heap_[(at - 1) / 4]);
    at = (at - 1) / 4;
  }
  for (std::size_t first = 0; (first = 4 * at + 1) < heap_.size();) {
    std::size_t least = first;
    for (std::size_t child = first + 1; child < std::min(first + 4, heap_.size()); ++child)
      if (heap_[child].deadline < heap_[least].deadline) least = child;
    if (due.deadline <= heap_[least].deadline) break;
    put(at, heap_[least]);
    at = least;
  }
  put(at, due);
}

void LiveTable::schedule(Live& live, Time deadline) {
  if (deadline != never) {
    if (live.heap_place == SIZE_MAX) heap_.emplace_back();
    return sift(std::min(live.heap_place, heap_.size() - 1), {deadline, &live});
  }
  const std::size_t at = std::exchange(live.heap_place, SIZE_MAX);
  if (at == SIZE_MAX) return;
  const Due last = heap_.back();
  heap_.pop_back();
  if (at < heap_.size()) sift(at, last);
}

std::vector<Live*> LiveTable::all() const {
  std::vector<Live*> found;
  for (const Cell& cell : cells_)
    if (cell.live != nullptr) found.push_back(cell.live);
  return found;
}

}  // namespace trawl::msc
