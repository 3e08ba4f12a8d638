// How values travel between ranks. A plain value goes as its bytes, a list as its length and its elements,
// and a structure as the members that its fields() ties together.

#pragma once

#include <optional>
#include <ranges>
#include <tuple>

#include "base/diagnostic.hpp"
#include "engine/net/exchange.hpp"

namespace trawl::engine {

template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::ranges::view<T>;

namespace wire {

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
auto fields_of(T& value) {
  if constexpr (std::same_as<std::remove_const_t<T>, Diagnostic>)
    return std::tie(value.place.file, value.place.line, value.place.column, value.message, value.source_line,
                    value.hint, value.length);
  else
    return T::fields(value);
}

}  // namespace wire

template <class T>
void pack(Packer out, const T& value) {
  if constexpr (wire::Optional<T>) {
    out.put(value.has_value());
    if (value) pack(out, *value);
  } else if constexpr (Plain<T>) {
    out.put(value);
  } else if constexpr (!std::ranges::range<T>) {
    std::apply([&](const auto&... members) { (pack(out, members), ...); }, wire::fields_of(value));
  } else if constexpr (Plain<typename T::value_type>) {
    out.put_bytes(std::as_bytes(std::span(value)));
  } else {
    out.put<std::uint64_t>(value.size());
    for (const auto& element : value) pack(out, element);
  }
}

template <class T>
void unpack(Unpacker& in, T& value) {
  if constexpr (wire::Optional<T>) {
    value.reset();
    if (in.get<bool>()) unpack(in, value.emplace());
  } else if constexpr (Plain<T>) {
    value = in.get<T>();
  } else if constexpr (!std::ranges::range<T>) {
    std::apply([&](auto&... members) { (unpack(in, members), ...); }, wire::fields_of(value));
  } else if constexpr (Plain<typename T::value_type>) {
    const ByteView bytes = in.get_bytes();
    value.resize(bytes.size() / sizeof(typename T::value_type));
    if (!bytes.empty()) std::memcpy(value.data(), bytes.data(), bytes.size());
  } else {
    value.resize(in.get<std::uint64_t>());
    for (auto& element : value) unpack(in, element);
  }
}

template <class T>
[[nodiscard]] Bytes to_bytes(const T& value) {
  Bytes bytes;
  pack(Packer(bytes), value);
  return bytes;
}

template <class T>
[[nodiscard]] T from_bytes(ByteView bytes) {
  T value{};
  Unpacker in(bytes);
  unpack(in, value);
  return value;
}

}  // namespace trawl::engine
