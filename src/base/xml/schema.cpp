#include "base/xml/schema.hpp"

#include <fmt/core.h>
#include <libxml/parserInternals.h>
#include <libxml/xmlschemas.h>

#include <map>
#include <mutex>
#include <set>

#include "base/xml/path.hpp"

namespace trawl::xml {
namespace {

constexpr const char* own_space = "urn:trawl:schema";

const xmlChar* xml_chars(const char* text) { return reinterpret_cast<const xmlChar*>(text); }

/// libxml2 reads the parts of a schema through one loader for the whole program. While this lives, that one
/// gives these texts and nothing else.
class OwnLoader {
 public:
  explicit OwnLoader(const std::map<std::string, std::string>& texts) : outer_(xmlGetExternalEntityLoader()) {
    texts_ = &texts;
    xmlSetExternalEntityLoader(load);
  }
  ~OwnLoader() {
    xmlSetExternalEntityLoader(outer_);
    texts_ = nullptr;
  }
  OwnLoader(const OwnLoader&) = delete;
  OwnLoader& operator=(const OwnLoader&) = delete;

 private:
  static xmlParserInput* load(const char* address, const char* /*id*/, xmlParserCtxt* parser) {
    if (texts_ == nullptr || address == nullptr || !texts_->contains(address)) return nullptr;
    return xmlNewStringInputStream(parser, xml_chars(texts_->at(address).c_str()));
  }

  static inline std::mutex mutex_;
  static inline thread_local const std::map<std::string, std::string>* texts_ = nullptr;
  std::scoped_lock<std::mutex> lock_{mutex_};
  xmlExternalEntityLoader outer_;
};

/// With all the prefixes that are in scope, since its attributes hold names.
std::string standalone_text(Element element) {
  const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document(xmlNewDoc(xml_chars("1.0")), xmlFreeDoc);
  xmlNode* const copy = xmlDocCopyNode(element.node(), document.get(), 1);
  xmlDocSetRootElement(document.get(), copy);
  const std::unique_ptr<xmlNs*, xmlFreeFunc> spaces(xmlGetNsList(element.node()->doc, element.node()),
                                                    xmlFree);
  for (xmlNs** space = spaces.get(); space != nullptr && *space != nullptr; ++space)
    xmlNewNs(copy, (*space)->href, (*space)->prefix);
  const std::unique_ptr<xmlBuffer, decltype(&xmlBufferFree)> buffer(xmlBufferCreate(), xmlBufferFree);
  xmlNodeDump(buffer.get(), document.get(), copy, 0, 0);
  return reinterpret_cast<const char*>(xmlBufferContent(buffer.get()));
}

std::string optional_attribute(const char* name, const std::string& value) {
  return value.empty() ? "" : fmt::format(" {}=\"{}\"", name, escaped(value));
}

std::string schema_text(const std::string& space, const std::string& attributes, const std::string& content) {
  return fmt::format("<s:schema xmlns:s=\"{}\"{}{}>{}</s:schema>", schema_space,
                     optional_attribute("targetNamespace", space), attributes, content);
}

/// Each schema becomes a part, each namespace includes its parts, and the whole imports the namespaces.
std::map<std::string, std::string> schema_texts(const std::vector<Element>& schemas) {
  std::map<std::string, std::string> texts, includes;
  std::set<std::tuple<std::string, std::string, std::string>> defined;
  for (const Element schema : schemas) includes[schema.attribute("targetNamespace").value_or("")];
  for (const Element schema : schemas) {
    const std::string space = schema.attribute("targetNamespace").value_or("");
    std::string attributes, content;
    for (const char* const name : {"elementFormDefault", "attributeFormDefault", "blockDefault"})
      attributes += optional_attribute(name, schema.attribute(name).value_or(""));
    for (const auto& [other, unused] : includes)
      if (other != space) content += fmt::format("<s:import{}/>", optional_attribute("namespace", other));
    for (const Element child : schema.children())
      if (const std::optional<std::string> name = child.attribute("name");
          name && defined.emplace(space, child.name(), *name).second)
        content += standalone_text(child);
    const std::string address = fmt::format("urn:part:{}", texts.size());
    texts[address] = schema_text(space, attributes, content);
    includes[space] += fmt::format("<s:include schemaLocation=\"{}\"/>", address);
  }
  std::string imports;
  for (const auto& [space, content] : includes) {
    const std::string address = fmt::format("urn:part:{}", texts.size());
    texts[address] = schema_text(space, "", content);
    imports +=
        fmt::format("<s:import{} schemaLocation=\"{}\"/>", optional_attribute("namespace", space), address);
  }
  texts[own_space] = schema_text(own_space, "", imports + "<s:element name=\"value\"/>");
  return texts;
}

struct Errors {
  std::string first;
  /// Elements whose text is no value of their built-in type.
  std::vector<xmlNode*> misspelled;
};

constexpr auto keep_error = [](void* kept, auto* error) {
  auto& errors = *static_cast<Errors*>(kept);
  if (errors.first.empty() && error->level >= XML_ERR_ERROR) errors.first = trimmed(error->message);
  if (error->code == XML_SCHEMAV_CVC_DATATYPE_VALID_1_2_1 && error->node != nullptr)
    errors.misspelled.push_back(static_cast<xmlNode*>(error->node));
};

Errors errors_in(xmlSchema* schema, xmlDoc* document) {
  const std::unique_ptr<xmlSchemaValidCtxt, decltype(&xmlSchemaFreeValidCtxt)> validator(
      xmlSchemaNewValidCtxt(schema), xmlSchemaFreeValidCtxt);
  Errors errors;
  xmlSchemaSetValidStructuredErrors(validator.get(), keep_error, &errors);
  if (xmlSchemaValidateDoc(validator.get(), document) != 0 && errors.first.empty())
    errors.first = "it is not valid";
  return errors;
}

}  // namespace

Schema::Schema(const std::vector<Element>& schemas) {
  const std::map<std::string, std::string> texts = schema_texts(schemas);
  const OwnLoader loader(texts);
  const std::unique_ptr<xmlSchemaParserCtxt, decltype(&xmlSchemaFreeParserCtxt)> parser(
      xmlSchemaNewParserCtxt(own_space), xmlSchemaFreeParserCtxt);
  Errors errors;
  xmlSchemaSetParserStructuredErrors(parser.get(), keep_error, &errors);
  schema_.reset(xmlSchemaParse(parser.get()), xmlSchemaFree);
  if (!schema_) throw InputError(errors.first);
}

std::optional<std::string> Schema::fault_in(const std::string& element, const QualifiedName& type) const {
  const Document document("", element);
  xmlNode* const root = document.root().node();
  if (!type.local.empty()) {
    xmlNodeSetName(root, xml_chars("value"));
    xmlSetNs(root, xmlNewNs(root, xml_chars(own_space), xml_chars("own")));
  }
  if (!type.local.empty() && xmlHasNsProp(root, xml_chars("type"), xml_chars(instance_space)) == nullptr) {
    if (!type.space.empty()) xmlNewNs(root, xml_chars(type.space.c_str()), xml_chars("of"));
    xmlSetNsProp(root, xmlNewNs(root, xml_chars(instance_space), xml_chars("xsi")), xml_chars("type"),
                 xml_chars(((type.space.empty() ? "" : "of:") + type.local).c_str()));
  }
  // Space around a number or a date does not count, but libxml2 2.9 refuses it.
  for (xmlNode* const node : errors_in(schema_.get(), root->doc).misspelled)
    if (xmlFirstElementChild(node) == nullptr) set_text(node, std::string(trimmed(Element(node).text())));
  const std::string error = errors_in(schema_.get(), root->doc).first;
  if (error.empty()) return {};
  const std::string own_name = fmt::format("Element '{{{}}}value': ", own_space);
  return error.starts_with(own_name) ? error.substr(own_name.size()) : error;
}

}  // namespace trawl::xml
