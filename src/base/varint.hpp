// Numbers in few bytes, for the states of interpreted models.

#pragma once

#include <cstdint>
#include <string_view>

#include "trawl/successors.hpp"

namespace trawl {

class StateWriter {
 public:
  /// Appends to `state`.
  explicit StateWriter(State& state) : state_(state) {}

  void number(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7) state_.push_back(static_cast<std::byte>(value | 0x80));
    state_.push_back(static_cast<std::byte>(value));
  }
  void signed_number(std::int64_t value) {
    number(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }
  void text(std::string_view value) {
    number(value.size());
    const StateView bytes = std::as_bytes(std::span(value));
    state_.insert(state_.end(), bytes.begin(), bytes.end());
  }

 private:
  State& state_;
};

/// Reads what a StateWriter wrote, in the same order.
class StateReader {
 public:
  explicit StateReader(StateView state) : rest_(state) {}

  template <class Number = std::uint64_t>
  Number number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0, more = 0x80; more != 0; shift += 7, rest_ = rest_.subspan(1)) {
      value |= (std::to_integer<std::uint64_t>(rest_.front()) & 0x7F) << shift;
      more = std::to_integer<unsigned>(rest_.front()) & 0x80;
    }
    return static_cast<Number>(value);
  }
  std::int64_t signed_number() {
    const std::uint64_t value = number();
    return static_cast<std::int64_t>(value >> 1 ^ (0 - (value & 1)));
  }
  std::string_view text() {
    const std::size_t size = number();
    const std::string_view value(reinterpret_cast<const char*>(rest_.data()), size);
    rest_ = rest_.subspan(size);
    return value;
  }
  [[nodiscard]] StateView rest() const noexcept { return rest_; }

 private:
  StateView rest_;
};

}  // namespace trawl
