#include "lang/bpel/run/configuration.hpp"

#include "base/varint.hpp"

namespace trawl::bpel {
namespace {

template <class T>
void put(StateWriter& out, T& value) {
  if constexpr (std::is_same_v<std::remove_const_t<T>, std::string>) {
    out.text(value);
  } else if constexpr (std::is_same_v<std::remove_const_t<T>, std::uint32_t>) {
    out.number(static_cast<std::uint32_t>(value + 1));  // so that `nothing` takes one byte
  } else if constexpr (std::is_scalar_v<T>) {
    out.number(static_cast<std::uint64_t>(value));
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&out](auto&... field) { (put(out, field), ...); }, value.fields());
  } else if constexpr (requires { value.first; }) {
    put(out, value.first);
    put(out, value.second);
  } else {
    out.number(value.size());
    for (auto& item : value) put(out, item);
  }
}

template <class T>
void get(StateReader& in, T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    value = in.text();
  } else if constexpr (std::is_same_v<T, std::uint32_t>) {
    value = in.number<T>() - 1;
  } else if constexpr (std::is_scalar_v<T>) {
    value = in.number<T>();
  } else if constexpr (requires { value.fields(); }) {
    std::apply([&in](auto&... field) { (bpel::get(in, field), ...); }, value.fields());
  } else if constexpr (requires { typename T::key_type; }) {
    for (std::size_t left = in.number(); left > 0; --left) {
      typename T::key_type key{};
      bpel::get(in, key);
      bpel::get(in, value[key]);
    }
  } else {
    value.resize(in.number());
    for (auto& item : value) bpel::get(in, item);
  }
}

}  // namespace

State packed(Configuration& configuration) {
  State state;
  StateWriter out(state);
  put(out, configuration);
  return state;
}

Configuration unpacked(StateView state) {
  Configuration configuration;
  StateReader in(state);
  bpel::get(in, configuration);
  return configuration;
}

}  // namespace trawl::bpel
