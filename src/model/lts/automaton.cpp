#include "model/lts/automaton.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace trawl::iolts {

std::optional<Basket> changed(Basket basket, const Basket& change) {
  for (std::size_t i = 0; i < change.size(); ++i) {
    basket[i] = basket[i] + change[i];
    if (basket[i] < Rational()) return {};
  }
  return basket;
}

void Automaton::sort_transitions() {
  // Sorting takes a buffer of half their size, and programs mostly write them in order.
  if (!std::ranges::is_sorted(transitions, {}, &Transition::from))
    std::ranges::stable_sort(transitions, {}, &Transition::from);
}

std::span<const Automaton::Transition> Automaton::leaving(std::uint32_t state) const {
  const auto first = std::ranges::lower_bound(transitions, state, {}, &Transition::from);
  return {first,
          std::find_if(first, transitions.end(), [&](const Transition& t) { return t.from != state; })};
}

std::string Automaton::state_name(std::uint32_t state) const {
  return state_names.empty() ? std::to_string(state) : state_names[state];
}

Rational Automaton::utility(std::uint32_t state, const Basket& basket) const {
  const auto own = utility_in.find(state);
  const Utility& function = utilities[own == utility_in.end() ? 0 : own->second];
  try {
    return function.expression.value(state, basket);
  } catch (const ArithmeticError& error) {
    throw ArithmeticError(fmt::format("{} in the utility at {}:{}", error.what(), file, function.line));
  }
}

std::optional<Basket> Automaton::traded(std::uint32_t state, const Basket& basket,
                                        const Basket& change) const {
  std::optional<Basket> after = changed(basket, change);
  return after && utility(state, *after) > utility(state, basket) ? after : std::nullopt;
}

// The state comes first, most significant byte first, so that bytes sort as the states are numbered.
constexpr std::size_t state_bytes = 4;

Configuration Configuration::decode(StateView bytes) {
  Configuration configuration{.basket = Basket((bytes.size() - state_bytes) / sizeof(Rational))};
  for (const std::byte byte : bytes.first(state_bytes))
    configuration.state = configuration.state << 8 | std::to_integer<std::uint32_t>(byte);
  std::ranges::copy(bytes.subspan(state_bytes),
                    std::as_writable_bytes(std::span(configuration.basket)).begin());
  return configuration;
}

State Configuration::encode() const {
  State bytes(state_bytes + basket.size() * sizeof(Rational));
  for (std::size_t i = 0; i < state_bytes; ++i)
    bytes[i] = static_cast<std::byte>(state >> 8 * (state_bytes - 1 - i));
  std::ranges::copy(std::as_bytes(std::span(basket)), bytes.begin() + state_bytes);
  return bytes;
}

}  // namespace trawl::iolts
