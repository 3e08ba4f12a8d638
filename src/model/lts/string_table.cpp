#include "model/lts/string_table.hpp"

#include <algorithm>
#include <utility>

namespace trawl::iolts {

std::uint32_t StringTable::number_of(std::string_view text) {
  if (2 * texts_.size() >= slots_.size()) grow();
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].number != Slot{}.number; at = (at + 1) & mask)
    if (slots_[at].hash == hash && texts_[slots_[at].number] == text) return slots_[at].number;

  slots_[at] = {hash, static_cast<std::uint32_t>(texts_.size())};
  char* const copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
  texts_.emplace_back(copy, text.copy(copy, text.size()));
  bytes_ += text.size() + 1;
  return slots_[at].number;
}

void StringTable::grow() {
  const std::vector<Slot> old =
      std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(16, 2 * slots_.size())));
  const std::size_t mask = slots_.size() - 1;
  for (const Slot slot : old) {
    if (slot.number == Slot{}.number) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].number != Slot{}.number) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

void StringTable::clear() {
  slots_ = {};
  texts_ = {};
  arena_.release();
  bytes_ = 0;
}

}  // namespace trawl::iolts
