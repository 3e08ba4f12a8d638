#pragma once

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// Adds the formulas' properties and atoms.
void lower_formulas(LowerContext& context, const std::vector<syntax::Formula>& formulas);

/// Refuses a second property of one name.
void add_property(LowerContext& context, Property property, Location where);

void add_named_atom(LowerContext& context, const std::string& name, std::string text, Expr expr);

}  // namespace trawl::promela
