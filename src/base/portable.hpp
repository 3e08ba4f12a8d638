// Reads what cereal's portable archive has written.

#pragma once

#include <cereal/archives/portable_binary.hpp>
#include <sstream>

namespace trawl {

/// All our input archives are of this class.
struct PortableInput : cereal::PortableBinaryInputArchive {
  PortableInput(std::istream& stream, std::size_t size) : PortableBinaryInputArchive(stream), size(size) {}
  std::size_t size;
};

/// False if the bytes are not such values.
template <class... Values>
[[nodiscard]] bool read_portable(std::string_view bytes, Values&... values) {
  try {
    std::istringstream stream{std::string(bytes)};
    PortableInput(stream, bytes.size())(values...);
    return true;
  } catch (const cereal::Exception&) {
    return false;
  }
}

}  // namespace trawl

namespace cereal {

/// cereal's own would put any byte into a bool.
inline void load(PortableBinaryInputArchive& archive, bool& value) {
  std::uint8_t byte = 0;
  archive(byte);
  if (byte > 1) throw Exception("a truth value is neither 0 nor 1");
  value = byte == 1;
}

/// cereal calls this between reading a container's length and allocating that much.
template <class Length>
void epilogue(PortableBinaryInputArchive& archive, const SizeTag<Length>& tag) {
  if (tag.size > static_cast<trawl::PortableInput&>(archive).size) throw Exception("a length is too large");
}

}  // namespace cereal
