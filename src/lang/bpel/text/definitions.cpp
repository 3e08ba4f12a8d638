#include "lang/bpel/text/definitions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace trawl::bpel {

std::string target_space(xml::Element element) {
  for (std::optional<xml::Element> at = element; at; at = at->parent())
    if (at->name() == "schema" || !at->parent()) return at->attribute("targetNamespace").value_or("");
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
  // A schema without a namespace takes that of one which includes it (XML Schema 1.0, part 1, 4.2.1).
  const auto includer = includers_.extract(std::filesystem::path(root.place().file).lexically_normal());
  if (includer && !root.attribute("targetNamespace") && !includer.mapped().empty()) {
    root.set_attribute("targetNamespace", includer.mapped());
    root.offer_default_space(includer.mapped());
  }
  add_children(root);
}

void Definitions::add_imports(xml::Element process) {
  for (const xml::Element import : process.children("import"))
    if (import.attribute("importType") == xml::schema_space)
      imported_.insert(import.attribute("namespace").value_or(""));
}

void Definitions::add_children(xml::Element parent) {
  if (parent.name() == "schema") {
    defined_.insert(target_space(parent));
    schemas_.push_back(parent);
  }
  for (const xml::Element child : parent.children()) {
    if (child.name() == "import" && parent.name() == "schema")
      imported_.insert(child.attribute("namespace").value_or(""));
    if (child.name() == "include" && !file(imported_path(child)))
      includers_.emplace(imported_path(child), target_space(parent));
    if (child.attribute("substitutionGroup"))
      substitutes_.emplace(name_in(child, "substitutionGroup"), child);
    for (const xml::Element content : child.children())
      for (const xml::Element extension : content.children("extension"))
        extended_.insert(name_in(extension, "base"));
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
  return name.space.ends_with("/XMLSchema") || is_missing(name.space) ? std::nullopt
                                                                      : std::optional(first->second);
}

bool Definitions::is_missing(const std::string& space) const {
  return (space != xml::schema_space && imported_.contains(space) && !defined_.contains(space)) ||
         std::ranges::any_of(includers_, [&space](const auto& one) { return one.second == space; });
}

std::vector<xml::Element> Definitions::files() const {
  std::vector<xml::Element> roots;
  roots.reserve(documents_.size());
  for (const xml::Document& document : documents_) roots.push_back(document.root());
  return roots;
}

std::optional<xml::Element> Definitions::file(const std::string& path) const {
  // The files need not be there any more, but if they are, a link may give one two paths.
  for (const xml::Element root : files())
    if (std::filesystem::path(root.place().file).lexically_normal() == path) return root;
  for (const xml::Element root : files())
    if (std::error_code ignored; std::filesystem::equivalent(root.place().file, path, ignored)) return root;
  return {};
}

std::optional<xml::Element> Definitions::operation(const QualifiedName& port_type,
                                                   const std::string& name) const {
  if (const std::optional<xml::Element> port = find("portType", port_type))
    for (const xml::Element operation : port->children("operation"))
      if (operation.attribute("name") == name) return operation;
  return {};
}

std::optional<xml::Element> Definitions::alias(const QualifiedName& property,
                                               const Variable& variable) const {
  const bool is_element = !variable.is_message && !variable.parts.at(0).element.local.empty();
  const char* const attribute = variable.is_message ? "messageType" : is_element ? "element" : "type";
  // Loose files get namespaces wrong, and an element can stand for a message that has it as its only part.
  const auto fitness = [&](xml::Element one) {
    const std::vector<Part> parts = message(name_in(one, "messageType")).parts;
    const QualifiedName type = name_in(one, attribute);
    const int of_type =
        type == variable.type_name                                                              ? 3
        : type.local == variable.type_name.local                                                ? 2
        : is_element && parts.size() == 1 && parts[0].element.local == variable.type_name.local ? 1
                                                                                                : 0;
    return of_type > 0 && name_in(one, "propertyName") == property ? of_type + 3 : of_type;
  };
  std::optional<xml::Element> found;
  for (auto [at, last] = by_name_.equal_range({"propertyAlias", property.local}); at != last; ++at)
    if (fitness(at->second) > (found ? fitness(*found) : 0)) found = at->second;
  return found;
}

std::string Definitions::key_of(const std::string& kind, const QualifiedName& name) const {
  std::size_t namesakes = 0;
  for (const char* const any : {"message", "element", "simpleType", "complexType"})
    namesakes += by_name_.count({any, name.local});
  if (namesakes < 2) return name.local;
  const std::optional<xml::Element> found = find(kind, name);
  return fmt::format("{} {{{}}}{}", kind, found ? target_space(*found) : name.space, name.local);
}

std::vector<xml::Element> Definitions::substitutes(const QualifiedName& head) const {
  std::vector<xml::Element> all;
  std::set<QualifiedName> seen;
  if (const std::optional<xml::Element> found = find("element", head)) all.push_back(*found);
  for (std::size_t next = 0; next < all.size(); ++next) {
    const QualifiedName name{target_space(all[next]), all[next].attribute("name").value_or("")};
    if (!seen.insert(name).second) continue;
    for (auto [at, last] = substitutes_.equal_range(name); at != last; ++at) all.push_back(at->second);
  }
  return all;
}

Variable Definitions::message(const QualifiedName& type) const {
  const std::optional<xml::Element> found = find("message", type);
  Variable variable{.type = key_of("message", type),
                    .type_name = type,
                    .is_message = true,
                    .is_declared = found.has_value()};
  if (found)
    for (const xml::Element part : found->children("part"))
      variable.parts.push_back({part.required_name("name"), name_in(part, "element"), name_in(part, "type")});
  return variable;
}

std::string Definitions::base_of(QualifiedName type) const {
  for (std::size_t steps = 0; steps < longest_derivation && !find("complexType", type); ++steps) {
    const std::optional<xml::Element> simple = find("simpleType", type);
    if (!simple) return type.local;
    const std::optional<xml::Element> restriction = simple->child("restriction");
    if (!restriction) return "string";
    type = name_in(*restriction, "base");
  }
  return {};
}

}  // namespace trawl::bpel
