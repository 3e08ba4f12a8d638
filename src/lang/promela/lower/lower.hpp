#pragma once

#include <map>
#include <string>
#include <vector>

#include "lang/promela/ir/program.hpp"
#include "lang/promela/text/syntax.hpp"
#include "model/specification.hpp"

namespace trawl::promela {

struct Lowered {
  Program program;
  std::vector<Property> properties;
  std::map<std::string, std::size_t> property_indices;  ///< by name
  std::vector<std::string> atom_texts;
  std::map<std::string, AtomId> named_atoms;
  std::vector<Diagnostic> warnings;
};

/// Resolves names, checks the model, and builds its automata as SPIN does. Throws one InputError with all
/// the mistakes, those of the tree included.
[[nodiscard]] Lowered lower(const syntax::Tree& tree, const SourceMap& sources, bool allow_c);

}  // namespace trawl::promela
