#include <fmt/core.h>

#include <algorithm>

#include "base/xml/datatypes.hpp"
#include "lang/bpel/rules/rules.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {
namespace {

constexpr std::string_view wsdl_space = "http://schemas.xmlsoap.org/wsdl/";

class ImportRules {
 public:
  ImportRules(xml::Element root, const Definitions& definitions) : root_(root), definitions_(definitions) {}

  void check() {
    for (const xml::Element import : root_.children("import")) check_import(import);
    // Without imports, the files are those that were named for it.
    for (const xml::Element file : root_.child("import") ? imported(root_) : definitions_.files())
      check_file(file);
    for (const xml::Element element : descendants(root_)) check_uses(element);
  }

 private:
  std::vector<xml::Element> imported(xml::Element importer) const {
    std::vector<xml::Element> files{importer};
    for (std::size_t next = 0; next < files.size(); ++next)
      for (const xml::Element import : imports_in(files[next]))
        if (const std::optional<xml::Element> file = definitions_.file(imported_path(import));
            file && std::ranges::count(files, file->node(), &xml::Element::node) == 0)
          files.push_back(*file);
    files.erase(files.begin());
    return files;
  }

  void check_import(xml::Element import) {
    const std::optional<xml::Element> file = definitions_.file(imported_path(import));
    const std::optional<std::string> space = import.attribute("namespace");
    if (!file) {
      unlocated_.insert(space.value_or(""));
      return;
    }
    const std::string own = target_space(*file);
    if (space && *space != own)
      refuse(import, 11,
             fmt::format("the import names the namespace '{}', but its file defines '{}'", *space, own));
    if (!space && !own.empty())
      refuse(import, 12, fmt::format("the import names no namespace, but its file defines '{}'", own));
    const std::string_view type = file->name() == "schema" ? xml::schema_space : wsdl_space;
    if (import.attribute("importType") != type)
      refuse(import, 13, fmt::format("the importType of this file is {}", type));
    for (const xml::Element port_type : file->children("portType")) check_directions(port_type);
  }

  void check_file(xml::Element holder) {
    for (const xml::Element child : holder.children()) {
      const std::string_view kind = child.name();
      if (kind == "types" || kind == "schema") check_file(child);
      if (kind == "redefine")
        refuse(child, 14, "a redefinition conflicts with the definition that it replaces");
      if (kind == "portType") check_overloading(child);
      if (kind == "property" && child.attribute("type").has_value() == child.attribute("element").has_value())
        refuse(child, 19, "a property has either a type or an element");
      if (kind == "propertyAlias") check_alias(child);
      if (child.attribute("name") && kind != "binding" && kind != "service") check_single(child);
    }
  }

  void check_single(xml::Element definition) {
    const std::string kind(definition.name().ends_with("exType") || definition.name() == "simpleType"
                               ? "type"
                               : definition.name());
    const QualifiedName name{target_space(definition), definition.required("name")};
    const auto [earlier, is_new] = defined_.try_emplace({kind, name}, definition);
    // Several files often carry a copy of one definition.
    if (!is_new && (earlier->second.parent()->node() == definition.parent()->node() ||
                    outline(earlier->second) != outline(definition)))
      refuse(definition, 14,
             fmt::format("the {} {} is also defined at {}:{}", kind, name.local, earlier->second.place().file,
                         earlier->second.place().line));
  }

  /// The same for two definitions that differ only in their prefixes and comments.
  static std::string outline(xml::Element element) {
    std::set<std::string> attributes;
    for (const QualifiedName& name : element.attribute_names()) {
      const std::string value = element.attribute(name.local.c_str()).value_or("");
      attributes.insert(name.local + '=' + value.substr(value.find(':') + 1));
    }
    std::string text(element.name());
    for (const std::string& attribute : attributes) text += ' ' + attribute;
    for (const xml::Element child : element.children())
      if (child.name() != "annotation" && child.name() != "documentation") text += '(' + outline(child) + ')';
    return text;
  }

  static void check_overloading(xml::Element port_type) {
    std::set<std::string> names;
    for (const xml::Element operation : port_type.children("operation"))
      if (!names.insert(operation.required("name")).second)
        refuse(operation, 2,
               fmt::format("the port type has another operation '{}'", operation.required("name")));
  }

  static void check_directions(xml::Element port_type) {
    for (const xml::Element operation : port_type.children("operation")) {
      std::vector<xml::Element> messages = operation.children();
      std::erase_if(messages,
                    [](xml::Element one) { return one.name() != "input" && one.name() != "output"; });
      if (!messages.empty() && messages[0].name() == "output")
        refuse(operation, 1,
               fmt::format("the operation {} begins with its output, which BPEL cannot use",
                           operation.required("name")));
    }
  }

  void check_alias(xml::Element alias) {
    std::string given;
    for (const char* const attribute : {"messageType", "part", "type", "element"})
      if (alias.attribute(attribute)) given += attribute;
    if (given != "messageTypepart" && given != "type" && given != "element")
      refuse(alias, 20, "an alias has a messageType and a part, or a type, or an element");
    const char* const kind = alias.attribute("messageType") ? "messageType" : given.c_str();
    if (!aliases_.emplace(name_in(alias, "propertyName"), kind, name_in(alias, kind)).second)
      refuse(alias, 22,
             fmt::format("the property {} has another alias for {}", name_in(alias, "propertyName").local,
                         name_in(alias, kind).local));
    for (const xml::Element query : alias.children("query"))
      for (const XPathToken& token : xpath_tokens(query, query.text()))
        if (token.kind == XPathToken::Kind::variable ||
            (token.kind == XPathToken::Kind::name &&
             (token.text.ends_with(":getVariableProperty") || token.text.ends_with(":doXslTransform"))))
          refuse(query, 29, "the query of an alias cannot use the variables or functions of BPEL");
  }

  /// Nothing if it is built in, or of a namespace whose file was not given.
  std::optional<xml::Element> used(xml::Element at, const std::string& kind,
                                   const QualifiedName& name) const {
    if (name.local.empty() || name.local == "##opaque") return {};
    if (const auto found = defined_.find({kind, name}); found != defined_.end()) return found->second;
    const bool is_built_in =
        kind == "type" && name.space == xml::schema_space && xml::is_built_in_type(name.local);
    if (is_built_in || name.space == reference_space || unlocated_.contains(name.space) ||
        definitions_.is_missing(name.space))
      return {};
    refuse(at, 10, fmt::format("no import defines the {} {} of '{}'", kind, name.local, name.space),
           "import the file that does, or name it with --wsdl");
  }

  void check_uses(xml::Element element) const {
    constexpr std::array<std::pair<const char*, const char*>, 7> uses{{{"messageType", "message"},
                                                                       {"faultMessageType", "message"},
                                                                       {"element", "element"},
                                                                       {"faultElement", "element"},
                                                                       {"type", "type"},
                                                                       {"portType", "portType"},
                                                                       {"property", "property"}}};
    for (const auto& [attribute, kind] : uses) (void)used(element, kind, name_in(element, attribute));
    if (const std::optional<xml::Element> type =
            used(element, "partnerLinkType", name_in(element, "partnerLinkType")))
      check_roles(element, *type);
    for (const std::string& word : xml::words(element.attribute("properties").value_or("")))
      if (const std::optional<xml::Element> property = used(element, "property", element.qualified(word));
          property && !is_simple(*property))
        refuse(element, 45,
               fmt::format("the property {} of a correlation set must have a simple type", word));
  }

  bool is_simple(xml::Element property) const {
    const xml::Element declared =
        definitions_.find("element", name_in(property, "element")).value_or(property);
    const QualifiedName type = name_in(declared, "type");
    return !declared.child("complexType") && !definitions_.find("complexType", type) &&
           type.local != "anyType";
  }

  void check_roles(xml::Element link, xml::Element type) const {
    for (const char* const attribute : {"myRole", "partnerRole"}) {
      const std::optional<std::string> name = link.attribute(attribute);
      if (!name) continue;
      const std::vector<xml::Element> roles = type.children("role");
      const auto role =
          std::ranges::find(roles, name, [](xml::Element one) { return one.attribute("name"); });
      if (role == roles.end())
        refuse(link, 10,
               fmt::format("the partner link type {} defines no role '{}'", type.required("name"), *name));
      if (const std::optional<xml::Element> port = used(*role, "portType", name_in(*role, "portType")))
        check_directions(*port);
    }
  }

  xml::Element root_;
  const Definitions& definitions_;
  std::map<std::pair<std::string, QualifiedName>, xml::Element> defined_;
  std::set<std::tuple<QualifiedName, std::string, QualifiedName>> aliases_;
  std::set<std::string> unlocated_;
};

}  // namespace

void check_imports(xml::Element root, const Dialect& dialect, const Definitions& definitions) {
  if (dialect.is_strict) ImportRules(root, definitions).check();
}

}  // namespace trawl::bpel
