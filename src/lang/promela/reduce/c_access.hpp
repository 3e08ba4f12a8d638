#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lang/promela/ir/program.hpp"

// What embedded C can touch. It gets a copy of just those variables whose names it has.
namespace trawl::promela {

using Words = std::set<std::string, std::less<>>;

/// Every token of the program's C, its headers included.
[[nodiscard]] Words words_of_c(const Program& program);

/// Sets Var::named_in_c, and Program::c_reads_pid.
void find_names_in_c(Program& program);

/// By snippet, the variables that it may read and write. Nothing for one that may also touch C data, and any
/// variable with Var::named_in_c.
[[nodiscard]] std::vector<std::optional<std::vector<Id>>> variables_of_snippets(const Program& program);

}  // namespace trawl::promela
