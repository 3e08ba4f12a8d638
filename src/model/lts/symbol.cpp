#include "model/lts/symbol.hpp"

#include <fmt/core.h>

namespace trawl::iolts {

// The layout is: label, NUL, kind, snapshot, NUL, detail, and the actor in two bytes.

std::string Symbol::encode() const {
  std::string bytes(label);
  bytes += '\0';
  bytes += static_cast<char>(kind);
  bytes += snapshot;
  bytes += '\0';
  bytes += detail;
  bytes += static_cast<char>(actor >> 8);
  bytes += static_cast<char>(actor);
  return bytes;
}

Symbol Symbol::decode(std::string_view bytes) {
  const std::size_t kind_at = bytes.find('\0') + 1;
  const std::size_t detail_at = bytes.find('\0', kind_at) + 1;
  const std::size_t actor_at = bytes.size() - 2;
  const auto byte = [&](std::size_t at) { return std::uint32_t{static_cast<unsigned char>(bytes[at])}; };
  return {.label = bytes.substr(0, kind_at - 1),
          .kind = static_cast<Kind>(bytes[kind_at]),
          .snapshot = bytes.substr(kind_at + 1, detail_at - kind_at - 2),
          .detail = bytes.substr(detail_at, actor_at - detail_at),
          .actor = byte(actor_at) << 8 | byte(actor_at + 1)};
}

std::string_view Symbol::identity(std::string_view bytes) {
  return bytes.substr(0, bytes.find('\0', bytes.find('\0') + 1) + 1);
}

std::string Symbol::display() const {
  if (kind == Kind::observe) return "(observe)";
  if (kind == Kind::offer) return fmt::format("(offer {})", label);
  return (kind == Kind::input ? "?" : kind == Kind::output ? "!" : "") + std::string(label);
}

}  // namespace trawl::iolts
