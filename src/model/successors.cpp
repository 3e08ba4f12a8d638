#include "trawl/successors.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace trawl {
namespace {

/// Room for the successors of a typical state, so that most buffers never grow.
constexpr std::size_t first_edge_capacity = 16;
constexpr std::size_t first_byte_capacity = 1024;

struct EventHeader {
  std::uint32_t actor;
  std::uint32_t label_size;
};

}  // namespace

Successors::Successors() : Successors(first_edge_capacity, first_byte_capacity, nullptr) {}

Successors::Successors(std::size_t edge_capacity, std::size_t byte_capacity,
                       std::function<void(Successors&)> flush)
    : edges_(std::max<std::size_t>(edge_capacity, 1)),
      bytes_(padded(byte_capacity) + slack),
      flush_(std::move(flush)) {
  cursor_.edges_end = edges_.data() + edges_.size();
  cursor_.bytes = bytes_.data();
  cursor_.bytes_end = bytes_.data() + bytes_.size() - slack;
  clear();
}

void Successors::make_room(std::size_t size) {
  if (flush_ && !edges().empty()) {
    flush_(*this);
    clear();
  }
  if (cursor_.next_edge == cursor_.edges_end) {
    const std::size_t used = edges_.size();
    edges_.resize(2 * used);
    cursor_.next_edge = edges_.data() + used;
    cursor_.edges_end = edges_.data() + edges_.size();
  }
  if (room() < padded(size)) grow_bytes(padded(size));
}

void Successors::grow_bytes(std::size_t wanted) {
  const auto used = static_cast<std::size_t>(cursor_.next_byte - cursor_.bytes);
  bytes_.resize(std::max(2 * bytes_.size(), used + wanted + slack));
  cursor_.bytes = bytes_.data();
  cursor_.next_byte = bytes_.data() + used;
  cursor_.bytes_end = bytes_.data() + bytes_.size() - slack;
}

void Successors::add_event(Event event) {
  assert(size() > 0 && "an event belongs to an edge");
  const EventHeader header{event.actor, static_cast<std::uint32_t>(event.label.size())};
  const std::size_t needed = sizeof header + padded(header.label_size);
  if (room() < needed) grow_bytes(needed);
  std::memcpy(cursor_.next_byte, &header, sizeof header);
  std::ranges::copy(std::as_bytes(std::span(event.label)), cursor_.next_byte + sizeof header);
  cursor_.next_byte += needed;
  edges().back().events_size += static_cast<std::uint32_t>(needed);
}

std::vector<Event> Successors::events(const Edge& edge) const {
  std::vector<Event> found;
  const std::byte* at = cursor_.bytes + edge.offset + padded(edge.size);
  for (const std::byte* const end = at + edge.events_size; at != end;) {
    EventHeader header{};
    std::memcpy(&header, at, sizeof header);
    at += sizeof header;
    found.push_back({{reinterpret_cast<const char*>(at), header.label_size}, header.actor});
    at += padded(header.label_size);
  }
  return found;
}

}  // namespace trawl
