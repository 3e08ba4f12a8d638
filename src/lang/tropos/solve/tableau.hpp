#pragma once

#include "lang/tropos/solve/circuit.hpp"
#include "trawl/model.hpp"

namespace trawl::tropos {

/// The scenarios that reach the goal, as a Model for a search for cycles. A state is a valuation, with what
/// must hold from the next state on and what has held so far. An edge with edge_flag::violation leaves a
/// state that can repeat for ever, and one with edge_flag::gave_up a state that has too many successors.
[[nodiscard]] std::unique_ptr<Model> make_tableau(const Problem& problem, Node goal, GiveUp give_up);

/// Of a path to such an edge, or of an accepting lasso.
[[nodiscard]] Scenario scenario_of(const Problem& problem, const Model& tableau, const Path& path);

}  // namespace trawl::tropos
