#pragma once

#include "lang/promela/symmetry/typing.hpp"

namespace trawl::promela::symmetry {

/// True only if the expression has the same value, or fails alike, in every state once the swap is applied to
/// its constants. So it is with `a[0] && a[1]`.
[[nodiscard]] bool survives(const Program& program, Typing& typing, const Expr& expr, const Swap& swap);

}  // namespace trawl::promela::symmetry
