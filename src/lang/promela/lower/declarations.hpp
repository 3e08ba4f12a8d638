#pragma once

#include "lang/promela/lower/context.hpp"

namespace trawl::promela {

/// LowerContext::attempt(). If it fails, nothing is said about the uses of the name.
template <class Work>
bool attempt_declaration(LowerContext& context, const syntax::Name& name, const Work& work) {
  const bool succeeded = context.attempt(work);
  if (!succeeded) context.refused_names.insert(name.text);
  return succeeded;
}

/// Declares a global, or a local of the current proctype, with the value that it has from the start.
/// Returns the variable.
Id declare_initialised(LowerContext& context, const syntax::Declaration& declaration);

/// Declares a local that follows a statement. Returns what the step in its place stores.
std::vector<Store> declare_in_body(LowerContext& context, const syntax::Declaration& declaration);

void declare_parameter(LowerContext& context, const syntax::Declaration& declaration);
void declare_structure(LowerContext& context, const syntax::Typedef& definition);
void declare_mtypes(LowerContext& context, const syntax::MtypeNames& list);
/// A local of the current proctype that has no name in the text. Returns its load.
Expr declare_counter(LowerContext& context, Location where);

}  // namespace trawl::promela
