// What ranks agree on, for values that wire.hpp can carry. All ranks call each function together. These are
// for a few values from each rank; routing.hpp moves many.

#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "engine/net/wire.hpp"

namespace trawl::engine {

[[nodiscard]] inline std::uint64_t sum(Exchange& exchange, std::uint64_t mine) {
  return exchange.reduce(mine, Reduce::sum);
}

/// What each rank passed, by rank.
template <class T>
[[nodiscard]] std::vector<T> gather(Exchange& exchange, const T& mine) {
  std::vector<T> all;
  for (const Bytes& bytes : exchange.all_gather(to_bytes(mine))) all.push_back(from_bytes<T>(bytes));
  return all;
}

/// Likewise on rank 0. The others get nothing.
template <class T>
[[nodiscard]] std::vector<T> gather_on_first(Exchange& exchange, const T& mine) {
  std::vector<Bytes> outgoing(static_cast<std::size_t>(exchange.size()));
  outgoing.front() = to_bytes(mine);
  std::vector<T> all;
  for (const Bytes& bytes : exchange.all_to_all(std::move(outgoing)))
    if (exchange.rank() == 0) all.push_back(from_bytes<T>(bytes));
  return all;
}

/// Gives every rank the value of rank `root`.
template <class T>
void broadcast(Exchange& exchange, T& value, int root) {
  if (exchange.size() == 1) return;
  Bytes bytes = exchange.rank() == root ? to_bytes(value) : Bytes();
  exchange.broadcast(bytes, root);
  if (exchange.rank() != root) value = from_bytes<T>(bytes);
}

/// The sum over the ranks before this one.
[[nodiscard]] inline std::uint64_t sum_before(Exchange& exchange, std::uint64_t mine) {
  const std::vector<std::uint64_t> all = gather(exchange, mine);
  std::uint64_t before = 0;
  for (const std::uint64_t theirs : std::span(all).first(static_cast<std::size_t>(exchange.rank())))
    before += theirs;
  return before;
}

/// The least of the values that ranks offer. Of equal ones it is the lowest rank's.
template <class T, class Less = std::less<>>
[[nodiscard]] std::optional<T> least(Exchange& exchange, std::optional<T> mine, const Less& less = {}) {
  if (exchange.size() == 1) return mine;
  std::optional<T> best;
  for (std::optional<T>& offer : gather(exchange, mine))
    if (offer && (!best || less(*offer, *best))) best = std::move(offer);
  return best;
}

/// The least text that is not empty, if there is one.
[[nodiscard]] inline std::string least_text(Exchange& exchange, std::string mine) {
  return least(exchange, mine.empty() ? std::nullopt : std::optional(std::move(mine))).value_or("");
}

/// What one rank's work has thrown.
struct RankFailure {
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
  bool is_input_error = false;

  [[nodiscard]] const std::string& message() const { return errors.front().message; }
  static auto fields(auto& self) { return std::tie(self.errors, self.warnings, self.is_input_error); }
};

/// Does this rank's own work, and returns the `Error` that it threw on the lowest rank where it threw one.
template <class Error>
[[nodiscard]] std::optional<RankFailure> first_failure(Exchange& exchange,
                                                       const std::function<void()>& work) {
  std::optional<RankFailure> failure;
  try {
    work();
  } catch (const Error& error) {
    const auto* const refusal = dynamic_cast<const InputError*>(static_cast<const std::exception*>(&error));
    failure = refusal != nullptr ? RankFailure{refusal->errors(), refusal->warnings(), true}
                                 : RankFailure{{{.message = error.what()}}};
  }
  const auto ranks = static_cast<std::uint64_t>(exchange.size());
  const std::uint64_t first =
      exchange.reduce(failure ? static_cast<std::uint64_t>(exchange.rank()) : ranks, Reduce::least);
  if (first != ranks) broadcast(exchange, failure, static_cast<int>(first));
  return failure;
}

/// Does this rank's own work. If any rank's throws InputError, all throw the same one.
inline void fail_together(Exchange& exchange, const std::function<void()>& work) {
  if (const auto failure = first_failure<InputError>(exchange, work))
    throw InputError(failure->errors, failure->warnings);
}

}  // namespace trawl::engine
