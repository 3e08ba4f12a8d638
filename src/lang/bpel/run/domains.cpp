#include "lang/bpel/run/domains.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lang/bpel/run/shapes.hpp"

namespace trawl::bpel {
namespace {

bool is_numeric(const std::string& type) {
  constexpr std::array others{"int", "integer", "long", "short", "byte", "decimal", "float", "double"};
  return type.starts_with("unsigned") || type.ends_with("Integer") || std::ranges::count(others, type) != 0;
}

std::vector<std::string> usual_values(const std::string& type, const Influence& influence) {
  if (type == "boolean") return {"false", "true"};

  const bool is_natural =
      type.starts_with("unsigned") || type == "nonNegativeInteger" || type == "positiveInteger";
  const bool is_number = is_numeric(type);
  std::set<double> near;
  for (const double constant : influence.numbers) near.insert({constant - 1, constant, constant + 1});
  if (is_natural) std::erase_if(near, [](double value) { return value < 0; });
  // Two values at least, so that two open ones can differ.
  if (is_number && near.size() < 2) near.insert({0, 1});
  std::vector<std::string> values;
  for (std::string fresh = "other"; !is_number && values.size() < (influence.strings.empty() ? 2 : 1);
       fresh += '2')
    if (!influence.strings.contains(fresh)) values.push_back(fresh);
  if (!is_number) values.insert(values.end(), influence.strings.begin(), influence.strings.end());
  for (const double value : near)
    if (const std::string text = fmt::format("{}", value + 0.0); std::ranges::count(values, text) == 0)
      values.push_back(text);
  // An untyped value that a condition tests bare is a flag.
  for (const char* const flag : {"false", "true"})
    if (type.empty() && std::ranges::count(values, flag) == 0) values.emplace_back(flag);
  return values;
}

}  // namespace

QualifiedName root_name(const Part& part) {
  return xml::is_name(part.element.local) ? part.element
                                          : QualifiedName{"", part.name.empty() ? "value" : part.name};
}

Domains::Domains(const Project& project, const Influence& influence, const Chosen& chosen) {
  const Shapes shapes(project);
  std::set<std::string> leaf_names;
  for (std::size_t index = 0; index < project.processes.size(); ++index) {
    const Process& process = project.processes[index];
    for (VariableId id = 0; id < process.variables.size(); ++id) {
      const Variable& variable = process.variables[id];
      for (const Part& part : variable.parts) {
        Form& form = forms_[{index, id, part.name}] = shapes.of(variable, part);
        const auto is_named = [&](const Leaf& leaf) { return influence.names.contains(leaf.name); };
        const bool names_some = std::ranges::any_of(form.leaves, is_named);
        for (Leaf& leaf : form.leaves) {
          leaf_names.insert(leaf.name);
          fill(leaf, variable.is_message ? variable.type : process.name,
               influence.matters(process, id, part.name) && (!names_some || is_named(leaf)), influence,
               chosen);
        }
      }
    }
  }
  for (const auto& [name, values] : chosen)
    if (!leaf_names.contains(name))
      throw InputError(fmt::format("--domain names '{}', which is no variable, part or element", name));
}

void Domains::fill(Leaf& leaf, const std::string& owner, bool varies, const Influence& influence,
                   const Chosen& chosen) {
  if (leaf.type != "string" && leaf.type != "boolean" && !is_numeric(leaf.type) &&
      influence.counted.contains(leaf.name))
    leaf.type = "int";
  if (leaf.values.empty()) leaf.values = usual_values(leaf.type, influence);
  if (!varies) leaf.values.resize(1);
  if (const auto found = chosen.find(leaf.name); found != chosen.end()) leaf.values = found->second;
  if (!varies && leaf.values.size() == 1) return;
  const std::string remark =
      fmt::format("{} of {} takes the values {}", leaf.name, owner, fmt::join(leaf.values, ", "));
  leaf.remark = static_cast<std::uint32_t>(std::ranges::find(remarks_, remark) - remarks_.begin());
  if (leaf.remark == remarks_.size()) remarks_.push_back(remark);
}

}  // namespace trawl::bpel
