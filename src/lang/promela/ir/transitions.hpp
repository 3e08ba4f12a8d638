#pragma once

#include <functional>
#include <vector>

#include "lang/promela/ir/graph.hpp"
#include "lang/promela/ir/program.hpp"

// What can be told from the text about transitions, which are runs of steps between two stored states.
namespace trawl::promela {

/// False only if the step is always executable.
[[nodiscard]] bool may_block(const Step& step);

/// False only if the step never has a run-time error.
[[nodiscard]] bool can_fail(const Step& step);

/// True only if a process at this point can do nothing but answer a handshake.
[[nodiscard]] bool never_moves_alone(const Program& program, const Point& point);

/// The points at which a stored state may find a process.
[[nodiscard]] std::vector<bool> resting_points(const Program& program);

/// Node i is step i, with edges to what may follow it in one transition: by atomic, d_step or a handshake.
/// Further nodes stand for channels and points.
[[nodiscard]] Graph continuations(const Program& program);

/// The points from which one transition may come to a step that is `wanted`.
[[nodiscard]] std::vector<bool> points_leading_to(const Program& program,
                                                  const std::function<bool(const Step&)>& wanted);

/// Sets Point::may_loop. A loop within one d_step does not count.
void find_loops(Program& program);

}  // namespace trawl::promela
