#include "lang/bpel/text/data_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/source.hpp"
#include "base/xml/datatypes.hpp"

namespace trawl::bpel {
namespace {

/// How XPath sees a value of a built-in type (WS-BPEL 2.0, 8.2.2).
Sort sort_of_type(const std::string& base) {
  constexpr std::array numbers{"float",       "int",           "short",       "byte",
                               "unsignedInt", "unsignedShort", "unsignedByte"};
  return base == "boolean"                                  ? Sort::boolean
         : std::ranges::count(numbers, base) != 0           ? Sort::number
         : xml::is_built_in_type(base) && base != "anyType" ? Sort::string
                                                            : Sort::nodes;
}

bool is_kind_of_string(const std::string& base) {
  constexpr std::array strings{"string", "normalizedString", "token", "language", "Name",
                               "NCName", "NMTOKEN",          "ID",    "IDREF",    "ENTITY"};
  return std::ranges::count(strings, base) != 0;
}

bool ignores_space(const Definitions& definitions, xml::Element property) {
  const xml::Element typed = definitions.find("element", name_in(property, "element")).value_or(property);
  const std::string base = definitions.base_of(name_in(typed, "type"));
  return sort_of_type(base) != Sort::nodes && base != "string" && base != "normalizedString" &&
         base != "anySimpleType";
}

bool is_of_an_event(xml::Element within, const std::string& variable) {
  while (within.parent()) within = *within.parent();
  return std::ranges::any_of(descendants(within), [&](xml::Element one) {
    return (one.name() == "onEvent" && one.attribute("variable") == variable) ||
           (one.attribute("toVariable") == variable && one.parent()->parent()->name() == "onEvent");
  });
}

}  // namespace

std::optional<Activity::Kind> kind_of(xml::Element element) {
  using enum Activity::Kind;
  static const std::map<std::string_view, Activity::Kind> kinds{{"empty", empty},
                                                                {"opaqueActivity", empty},
                                                                {"extensionActivity", empty},
                                                                {"validate", validate},
                                                                {"assign", assign},
                                                                {"invoke", invoke},
                                                                {"receive", receive},
                                                                {"reply", reply},
                                                                {"wait", wait},
                                                                {"throw", raise},
                                                                {"rethrow", rethrow},
                                                                {"compensate", compensate},
                                                                {"compensateScope", compensate},
                                                                {"exit", exit},
                                                                {"terminate", exit},
                                                                {"sequence", sequence},
                                                                {"flow", flow},
                                                                {"if", choice},
                                                                {"switch", choice},
                                                                {"while", loop},
                                                                {"repeatUntil", repeat},
                                                                {"forEach", for_each},
                                                                {"pick", pick},
                                                                {"scope", scope}};
  const auto found = kinds.find(element.name());
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

void allow_only(xml::Element parent, std::initializer_list<std::string_view> names) {
  for (const xml::Element child : parent.children()) {
    constexpr std::array<std::string_view, 4> link_ends{"sources", "source", "targets", "target"};
    const bool is_listed = std::ranges::count(names, child.name()) != 0 ||
                           (kind_of(child) && std::ranges::count(names, "*") != 0) ||
                           (kind_of(parent) && std::ranges::count(link_ends, child.name()) != 0);
    if (!is_listed || child.space() != parent.space())
      child.fail(fmt::format("<{}> is not supported in <{}>", child.name(), parent.name()));
  }
}

bool is_bpel_space(std::string_view space) {
  return space.starts_with("http://docs.oasis-open.org/wsbpel/2.0/process/") ||
         (space.starts_with("http://schemas.xmlsoap.org/ws/") && space.ends_with("/business-process/"));
}

bool is_marked_opaque(xml::Element element) {
  return element.name() == "opaqueFrom" || says_yes(element, "opaque") ||
         xml::trimmed(element.text()) == opaque_mark;
}

bool says_yes(xml::Element element, const char* attribute, bool otherwise) {
  const std::optional<std::string> value = element.attribute(attribute);
  if (value && value != "yes" && value != "no" && value != opaque_mark)
    element.fail(fmt::format("{} is \"yes\" or \"no\", not \"{}\"", attribute, *value));
  return value ? value == "yes" : otherwise;
}

DataReader::Depth DataReader::depth() const {
  return {visible_variables.size(), visible_links.size(), visible_partner_links.size(),
          visible_exchanges.size()};
}

void DataReader::leave(const Depth& depth) {
  visible_variables.resize(depth[0]);
  visible_links.resize(depth[1]);
  visible_partner_links.resize(depth[2]);
  visible_exchanges.resize(depth[3]);
}

VariableId DataReader::declare(Variable variable) {
  const auto id = static_cast<VariableId>(process_.variables.size());
  if (!variable.name.empty()) visible_variables.push_back(id);
  process_.variables.push_back(std::move(variable));
  return id;
}

Variable DataReader::typed(xml::Element at, const char* message, const char* element,
                           const char* type) const {
  const Part whole{"", name_in(at, element), name_in(at, type)};
  Variable variable =
      at.attribute(message)
          ? definitions_.message(name_in(at, message))
          : Variable{.type_name = at.attribute(element) ? whole.element : whole.type, .parts = {whole}};
  if (!variable.is_message)
    variable.type = definitions_.key_of(at.attribute(element) ? "element" : "type", variable.type_name);
  variable.place = at.place();
  return variable;
}

VariableId DataReader::named(xml::Element at, const std::string& name, bool is_set) const {
  std::vector<std::string_view> names;
  for (auto id = visible_variables.rbegin(); id != visible_variables.rend(); ++id) {
    const Variable& variable = process_.variables[*id];
    if (variable.properties.empty() == is_set) continue;
    if (variable.name == name) return *id;
    names.push_back(variable.name);
  }
  const std::string message =
      fmt::format("there is no {} '{}' here", is_set ? "correlation set" : "variable", name);
  if (is_set && at.parent()->parent()->name() == "onEvent") refuse(at, 88, message);
  if (!is_set && is_of_an_event(at, name))
    refuse(at, 95, message, "an <onEvent> declares it for its own scope only");
  at.fail(message, spelling_hint(name, names));
}

VariableId DataReader::variable(xml::Element at, const char* attribute, bool is_set) const {
  const std::optional<std::string> name = at.attribute(attribute);
  return name && name != opaque_mark ? named(at, *name, is_set) : nothing;
}

LinkId DataReader::link(xml::Element at, const std::string& name) const {
  const std::string message = fmt::format("there is no link '{}' here", name);
  for (std::size_t index = visible_links.size(); index-- > 0;) {
    if (process_.links[visible_links[index]].name != name) continue;
    if (index < hidden_links)
      refuse(at, 70, message,
             "no link may enter or leave a loop, an event handler or a compensation handler");
    return visible_links[index];
  }
  refuse(at, 65, message, "a flow around it must declare it");
}

const PartnerLink& DataReader::partner_link(xml::Element at, const std::string& name) const {
  for (auto index = visible_partner_links.rbegin(); index != visible_partner_links.rend(); ++index)
    if (process_.partner_links[*index].name == name) return process_.partner_links[*index];
  const std::string message = fmt::format("there is no partner link '{}' here", name);
  if (at.name() == "onEvent") refuse(at, 84, message);
  at.fail(message);
}

Selection DataReader::select(xml::Element at, VariableId id, const std::string& part) {
  Variable& variable = process_.variables[id];
  if (!variable.is_declared && xml::is_name(part) && variable.find(part) == nullptr)
    variable.parts.push_back({part});
  const Part* const found = variable.find(part);
  if (!variable.is_message && !part.empty())
    refuse(at, 34,
           fmt::format("the variable {} is no message, and so has no part '{}'", variable.name, part));
  if (found == nullptr && !part.empty())
    at.fail(fmt::format("the variable {} has no part '{}'", variable.name, part));
  const std::string base = found == nullptr ? "" : definitions_.base_of(found->type);
  const Sort sort = sort_of_type(base);
  return {.variable = id,
          .part = part,
          .sort = sort,
          .is_simple = dialect_.is_strict && sort != Sort::nodes,
          .is_string = is_kind_of_string(base)};
}

Selection DataReader::property(xml::Element at, VariableId variable, const QualifiedName& name) {
  const std::string type = process_.variables[variable].type_name.local;
  const std::optional<xml::Element> alias = definitions_.alias(name, process_.variables[variable]);
  const Variable& holder = process_.variables[variable];
  const auto is_exact = [&] {
    const bool is_element = !holder.is_message && !holder.parts[0].element.local.empty();
    // A correlation is about the message for which an element stands.
    return name_in(*alias, "propertyName") == name &&
           ((is_element && at.name() == "correlation") ||
            name_in(*alias, holder.is_message ? "messageType"
                            : is_element      ? "element"
                                              : "type") == holder.type_name);
  };
  if (!alias || (dialect_.is_strict && !is_exact()))
    refuse(at, 21, fmt::format("the property {} has no alias for {}", name.local, type),
           "import the WSDL file that defines it, or name it with --wsdl");
  Selection selection =
      select(*alias, variable, process_.variables[variable].is_message ? alias->required("part") : "");
  selection.query = expression(*alias, "query");
  if (!selection.query.reads.empty()) refuse(*alias, 29, "the query of an alias cannot read variables");
  const std::optional<xml::Element> defined = definitions_.find("property", name);
  selection.sort = defined ? sort_of_type(definitions_.base_of(name_in(*defined, "type"))) : Sort::nodes;
  selection.ignores_space = defined && ignores_space(definitions_, *defined);
  return selection;
}

}  // namespace trawl::bpel
