#include "model/specification.hpp"

#include "base/files.hpp"

namespace trawl {
namespace {

void number_afresh(logic::Formula& formula, const Specification& specification,
                   std::vector<std::string>& names) {
  for (logic::Formula& operand : formula.operands) number_afresh(operand, specification, names);
  if (formula.op != logic::Op::atom) return;
  names.push_back(specification.atom_text(formula.atom));
  formula.atom = static_cast<AtomId>(names.size() - 1);
}

}  // namespace

std::string text_of(logic::Formula formula, const Specification& specification) {
  std::vector<std::string> names;
  number_afresh(formula, specification, names);
  return to_text(formula, names);
}

std::optional<Property> Specification::property(const std::string& name) const {
  for (Property& property : properties())
    if (property.name == name) return std::move(property);
  return std::nullopt;
}

Sources read_single_file(const ReadOptions& options) {
  if (options.paths.size() != 1) throw InputError("a model in this language is one file");
  return {options, {{options.paths.front(), read_text_file(options.paths.front())}}};
}

}  // namespace trawl
