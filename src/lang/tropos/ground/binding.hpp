#pragma once

#include "lang/tropos/ground/problem.hpp"

namespace trawl::tropos {

/// The task's attributes that are variables of the process.
[[nodiscard]] std::vector<std::pair<ClassId, std::uint32_t>> driven_attributes(const Requirements& model,
                                                                               const Process& process,
                                                                               ClassId task);

/// Adds a copy of the process for each instance of Problem::task. Throws InputError.
void bind(Problem& problem, const Process& process);

}  // namespace trawl::tropos
