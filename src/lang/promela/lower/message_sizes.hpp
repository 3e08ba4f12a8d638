#pragma once

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// Warns of each send and receive whose number of fields fits none of the channels that it can name. As in
/// SPIN, that is an error only in a run that gets there.
void warn_of_message_sizes(LowerContext& context);

}  // namespace trawl::promela
