#pragma once

#include "lang/contract/concretise.hpp"
#include "lang/contract/finite.hpp"
#include "model/request.hpp"
#include "trawl/model.hpp"

namespace trawl::contract {

/// An atom past those of the text is one of the further leaves.
[[nodiscard]] std::unique_ptr<Model> make_model(FiniteContract finite, const Request& request);

/// The event with a verdict other than "compliant", as in "PAY_S:mismatched".
[[nodiscard]] std::string label_of(const Contract& contract, const Move& move);
/// What an edge's label stands for.
[[nodiscard]] Wanted wanted_by(const Contract& contract, std::string_view label);

/// The moves of a path, from the start on. Throws TraceMismatch.
[[nodiscard]] std::vector<Move> moves_of(const FiniteContract& finite, const Path& path);
/// The time after each of these moves; nothing if no log has them.
[[nodiscard]] std::optional<std::vector<Time>> times_of(const FiniteContract& finite,
                                                        std::span<const Move> moves, Timing timing);
/// The same model for a walk along one path, with the variable "time".
[[nodiscard]] std::shared_ptr<const Model> with_times(std::shared_ptr<const Model> model,
                                                      std::vector<std::string> times);

}  // namespace trawl::contract
