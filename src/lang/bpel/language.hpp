#pragma once

#include <functional>

#include "model/specification.hpp"

namespace trawl::bpel {

[[nodiscard]] const Language& language();
/// Formal Tropos. It is put together here, because a model may come with a process.
[[nodiscard]] const Language& requirements_language();

/// What a scripted request has got. Both are empty if it has no answer.
struct Reply {
  std::string fault;
  std::string message;

  // NOLINTNEXTLINE(modernize-use-nullptr): it takes the generated comparison with 0 for a pointer's
  friend auto operator<=>(const Reply&, const Reply&) = default;
};

/// Called by any thread, for each state in which nothing can move.
using OutcomeWatcher = std::function<void(std::vector<Reply>)>;

/// How many requests `--send` gives, or nothing if the model is of another language.
[[nodiscard]] std::optional<std::size_t> scripted_requests(const Specification& specification);
[[nodiscard]] std::vector<Reply> replies_in(StateView state, std::size_t requests);
[[nodiscard]] std::unique_ptr<Model> watched_model(const Specification& specification, OutcomeWatcher on_end);

}  // namespace trawl::bpel
