// Symmetry reduction (Ip and Dill 1996; Emerson and Sistla 1996): if some permutations of a state's parts
// map steps to steps and keep what the request watches, then one state of each orbit can stand for all of it.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "model/canonicaliser.hpp"

namespace trawl {

/// Has the edges of `stepper`, with representatives for their targets.
[[nodiscard]] std::unique_ptr<Stepper> quotient_stepper(std::unique_ptr<Stepper> stepper,
                                                        std::unique_ptr<Canonicaliser> canonicaliser);

/// The run of `real` that passes the same orbits as `path` does in `quotient`. A cycle is repeated until it
/// closes. An edge of `real` that shortens the state and stays in its orbit, such as the removal of a
/// finished process, is put in where the run needs it. Nothing if there is no such run.
[[nodiscard]] std::optional<Path> lift(const Path& path, Stepper& quotient, Stepper& real,
                                       Canonicaliser& canonicaliser);

/// The quotient by a function that turns a state into its representative.
[[nodiscard]] std::unique_ptr<Model> quotient_model(std::shared_ptr<const Model> model,
                                                    std::function<void(std::span<std::byte>)> representative);

/// For Model::notes().
inline constexpr const char* symmetry_under_fairness =
    "symmetry is off, since fairness is owed to each process in particular";

}  // namespace trawl
