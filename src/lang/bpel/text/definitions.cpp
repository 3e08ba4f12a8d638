#include "lang/bpel/text/definitions.hpp"

#include <fmt/core.h>

namespace trawl::bpel {

std::string target_space(xml::Element element) {
  for (std::optional<xml::Element> at = element; at; at = at->parent())
    if (const std::optional<std::string> space = at->attribute("targetNamespace")) return *space;
  return {};
}

QualifiedName name_in(xml::Element element, const char* attribute) {
  const std::optional<std::string> text = element.attribute(attribute);
  return text ? element.qualified(*text) : QualifiedName();
}

void Definitions::add(const xml::Document& document) {
  const xml::Element root = documents_.emplace_back(document).root();
  if (root.name() != "definitions" && root.name() != "schema")
    root.fail(fmt::format("<{}> begins no BPEL process, WSDL file or schema", root.name()));
  add_children(root);
}

void Definitions::add_children(xml::Element parent) {
  for (const xml::Element child : parent.children()) {
    if (child.name() == "types" || child.name() == "schema") add_children(child);
    const char* const key = child.name() == "propertyAlias" ? "propertyName" : "name";
    by_name_.emplace(std::pair(std::string(child.name()), name_in(child, key).local), child);
  }
}

std::optional<xml::Element> Definitions::find(const std::string& kind, const QualifiedName& name) const {
  const auto [first, last] = by_name_.equal_range({kind, name.local});
  if (first == last || name.local.empty()) return {};
  for (auto at = first; at != last; ++at)
    if (target_space(at->second) == name.space) return at->second;
  return name.space.ends_with("/XMLSchema") ? std::nullopt : std::optional(first->second);
}

std::optional<xml::Element> Definitions::operation(const QualifiedName& port_type,
                                                   const std::string& name) const {
  if (const std::optional<xml::Element> port = find("portType", port_type))
    for (const xml::Element operation : port->children("operation"))
      if (operation.attribute("name") == name) return operation;
  return {};
}

std::optional<xml::Element> Definitions::alias(const QualifiedName& property, const std::string& type) const {
  // A variable of an element's type can stand for a message with that element as its only part.
  const auto is_of_its_message = [&](xml::Element one) {
    const std::vector<Part> parts = message(name_in(one, "messageType")).parts;
    return parts.size() == 1 && parts[0].element.local == type;
  };
  std::optional<xml::Element> found;
  for (auto [at, last] = by_name_.equal_range({"propertyAlias", property.local}); at != last; ++at)
    for (const char* const attribute : {"messageType", "element", "type"})
      if ((name_in(at->second, attribute).local == type || (!found && is_of_its_message(at->second))) &&
          (!found || name_in(at->second, "propertyName") == property))
        found = at->second;
  return found;
}

Variable Definitions::message(const QualifiedName& type) const {
  const std::optional<xml::Element> found = find("message", type);
  Variable variable{.type = type.local, .is_message = true, .is_declared = found.has_value()};
  if (found)
    for (const xml::Element part : found->children("part"))
      variable.parts.push_back({part.required_name("name"), name_in(part, "element"), name_in(part, "type")});
  return variable;
}

std::string Definitions::base_of(QualifiedName type) const {
  // A schema may derive a type from itself.
  for (std::size_t steps = 0; steps < 100 && !find("complexType", type); ++steps) {
    const std::optional<xml::Element> simple = find("simpleType", type);
    if (!simple) return type.local;
    const std::optional<xml::Element> restriction = simple->child("restriction");
    if (!restriction) return "string";
    type = name_in(*restriction, "base");
  }
  return {};
}

}  // namespace trawl::bpel
