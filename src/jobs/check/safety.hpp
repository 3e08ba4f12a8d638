#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/check/context.hpp"

namespace trawl {

/// The safety properties that the options leave in, still without verdicts.
[[nodiscard]] std::vector<PropertyResult> safety_properties(const CheckOptions& options,
                                                            const CheckTerms& terms = {});

/// Collective. Decides them in one search.
[[nodiscard]] Outcome check_safety(const CheckContext& context);

/// The property "assertions", "deadlock" or "errors", violated by a path that has been through
/// Model::confirm(). It is unknown if the path does not replay on `trace.model`.
[[nodiscard]] PropertyResult safety_violation(engine::Fault fault, Trace trace);

/// The verdict "unknown", for a counterexample that fails its check.
[[nodiscard]] PropertyResult unconfirmed(std::string kind, std::string name, const std::string& why);

/// The failure that violates a safety property of this kind; nothing for other kinds.
[[nodiscard]] std::optional<Failure> failure_of_kind(const std::string& kind);

}  // namespace trawl
