#pragma once

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// What a simple statement does. Where it leads is the caller's business.
[[nodiscard]] Step lower_step(LowerContext& context, const syntax::Stmt& stmt);

}  // namespace trawl::promela
