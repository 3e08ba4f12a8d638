#include "base/xml/document.hpp"

#include <fmt/core.h>
#include <libxml/parser.h>
#include <libxml/tree.h>

#include <map>

namespace trawl::xml {
namespace {

std::string_view view_of(const xmlChar* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

std::string taken(xmlChar* text) {
  std::string copy(view_of(text));
  xmlFree(text);
  return copy;
}

struct Parsing {
  std::string file;
  std::optional<Diagnostic> error;
};

void note_error(xmlParserCtxt* parser, int line, std::string_view message) {
  auto& parsing = *static_cast<Parsing*>(parser->_private);
  if (!parsing.error)
    parsing.error = {{parsing.file, static_cast<std::uint32_t>(line)}, std::string(trimmed(message))};
}

std::string canonical_within(Element element, std::string_view outer_space) {
  std::map<QualifiedName, std::string> sorted;
  for (xmlAttr* attribute = element.node()->properties; attribute != nullptr; attribute = attribute->next) {
    const Element as_node(reinterpret_cast<xmlNode*>(attribute));
    sorted[{std::string(as_node.space()), std::string(as_node.name())}] = as_node.text();
  }
  std::string attributes, content;
  // This value is a name, which would lose its meaning with its prefix.
  if (const auto type = sorted.find({instance_space, "type"}); type != sorted.end()) {
    if (const QualifiedName name = element.qualified(type->second); !name.space.empty()) {
      attributes = fmt::format(" xmlns:a0=\"{}\"", escaped(name.space));
      type->second = "a0:" + name.local;
    }
  }
  for (std::size_t count = 0; const auto& [name, value] : sorted) {
    std::string prefix = name.space.empty() ? "" : "xml:";
    if (!name.space.empty() && name.space != view_of(XML_XML_NAMESPACE)) {
      attributes += fmt::format(" xmlns:a{}=\"{}\"", ++count, escaped(name.space));
      prefix = fmt::format("a{}:", count);
    }
    attributes += fmt::format(" {}{}=\"{}\"", prefix, name.local, escaped(value));
  }
  const bool has_elements = xmlFirstElementChild(element.node()) != nullptr;
  for (xmlNode* child = element.node()->children; child != nullptr; child = child->next) {
    if (child->type == XML_ELEMENT_NODE) content += canonical_within(Element(child), element.space());
    if (child->type == XML_TEXT_NODE && (!has_elements || !trimmed(view_of(child->content)).empty()))
      content += escaped(view_of(child->content));
  }
  return wrapped({std::string(element.space()), std::string(element.name())}, content, outer_space,
                 attributes);
}

}  // namespace

Document::Document(const std::string& file, std::string_view bytes) {
  [[maybe_unused]] static const bool ready = (xmlInitParser(), true);
  const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(xmlNewParserCtxt(),
                                                                            xmlFreeParserCtxt);
  Parsing parsing{file};
  parser->_private = &parsing;
  // Later errors follow from the first. Namespace errors are no reason to stop: loose files have unknown
  // prefixes.
  parser->sax->serror = [](void* context, auto* error) {
    if (error->level == XML_ERR_FATAL)
      note_error(static_cast<xmlParserCtxt*>(context), error->line, error->message);
  };
  parser->sax->entityDecl = [](void* context, const xmlChar*, int, const xmlChar*, const xmlChar*, xmlChar*) {
    auto* const own = static_cast<xmlParserCtxt*>(context);
    note_error(own, own->input->line, "this file declares an entity, and entities are not expanded");
    xmlStopParser(own);
  };
  document_.reset(xmlCtxtReadMemory(parser.get(), bytes.data(), static_cast<int>(bytes.size()), nullptr,
                                    nullptr, XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_BIG_LINES),
                  xmlFreeDoc);
  if (parsing.error) throw InputError(*parsing.error);
  if (!document_ || xmlDocGetRootElement(document_.get()) == nullptr)
    throw InputError(Diagnostic{{file, 1}, "this file holds no XML"});
  xmlFree(const_cast<xmlChar*>(document_->URL));
  document_->URL = xmlCharStrdup(file.c_str());
}

Element Document::root() const { return Element(xmlDocGetRootElement(document_.get())); }

bool Document::holds(const xmlNode* node) const { return node->doc == document_.get(); }

std::string_view Element::name() const {
  const std::string_view whole = view_of(node_->name);
  return whole.substr(whole.find(':') + 1);
}

std::string_view Element::space() const { return node_->ns != nullptr ? view_of(node_->ns->href) : ""; }

Place Element::place() const {
  return {std::string(view_of(node_->doc->URL)), static_cast<std::uint32_t>(xmlGetLineNo(node_))};
}

std::optional<std::string> Element::attribute(const char* name) const {
  xmlChar* const value = xmlGetNoNsProp(node_, reinterpret_cast<const xmlChar*>(name));
  return value != nullptr ? std::optional(taken(value)) : std::nullopt;
}

std::string Element::required(const char* name) const {
  std::optional<std::string> value = attribute(name);
  if (!value) fail(fmt::format("<{}> needs the attribute '{}'", this->name(), name));
  return std::move(*value);
}

std::string Element::required_name(const char* name) const {
  std::string value = required(name);
  if (!is_name(value)) fail(fmt::format("'{}' is not a name", value));
  return value;
}

std::optional<Element> Element::parent() const {
  return node_->parent->type == XML_ELEMENT_NODE ? std::optional(Element(node_->parent)) : std::nullopt;
}

QualifiedName Element::qualified(std::string_view text) const {
  text = trimmed(text);
  const std::size_t colon = text.find(':');
  const std::string prefix(text.substr(0, colon));
  const xmlNs* const space = xmlSearchNs(
      node_->doc, node_, colon == text.npos ? nullptr : reinterpret_cast<const xmlChar*>(prefix.c_str()));
  return {std::string(space != nullptr ? view_of(space->href) : ""), std::string(text.substr(colon + 1))};
}

std::string Element::text() const { return taken(xmlNodeGetContent(node_)); }

std::vector<Element> Element::children(std::string_view name) const {
  std::vector<Element> found;
  for (xmlNode* child = xmlFirstElementChild(node_); child != nullptr; child = xmlNextElementSibling(child))
    if (name.empty() || Element(child).name() == name) found.emplace_back(child);
  return found;
}

std::optional<Element> Element::child(std::string_view name) const {
  const std::vector<Element> all = children(name);
  return all.empty() ? std::nullopt : std::optional(all.front());
}

void Element::set_attribute(const char* name, const std::string& value) const {
  xmlSetProp(node_, reinterpret_cast<const xmlChar*>(name), reinterpret_cast<const xmlChar*>(value.c_str()));
}

void Element::offer_default_space(const std::string& space) const {
  xmlNewNs(node_, reinterpret_cast<const xmlChar*>(space.c_str()), nullptr);
}

void Element::remove() const {
  xmlUnlinkNode(node_);
  xmlFreeNode(node_);
}

std::vector<QualifiedName> Element::attribute_names() const {
  std::vector<QualifiedName> names;
  for (xmlAttr* attribute = node_->properties; attribute != nullptr; attribute = attribute->next) {
    const Element as_node(reinterpret_cast<xmlNode*>(attribute));
    names.push_back({std::string(as_node.space()), std::string(as_node.name())});
  }
  return names;
}

std::string Element::own_text() const {
  std::string text;
  for (const xmlNode* child = node_->children; child != nullptr; child = child->next)
    if (child->type == XML_TEXT_NODE) text += view_of(child->content);
  return text;
}

void Element::fail(std::string message, std::string hint) const {
  throw InputError(Diagnostic{.place = place(), .message = std::move(message), .hint = std::move(hint)});
}

std::string canonical(Element element) { return canonical_within(element, {}); }

std::string wrapped(const QualifiedName& name, std::string_view content, std::string_view outer_space,
                    std::string_view attributes) {
  return fmt::format("<{0}{1}{2}>{3}</{0}>", name.local,
                     name.space == outer_space ? "" : fmt::format(" xmlns=\"{}\"", escaped(name.space)),
                     attributes, content);
}

bool is_name(const std::string& text) {
  return xmlValidateNCName(reinterpret_cast<const xmlChar*>(text.c_str()), 0) == 0;
}

std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    constexpr std::string_view special = "&<>\"\r";
    constexpr const char* entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#13;"};
    if (const std::size_t at = special.find(c); at != special.npos)
      out += entities[at];
    else
      out += c;
  }
  return out;
}

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found;
  while (!(text = trimmed(text)).empty())
    text.remove_prefix(found.emplace_back(text.substr(0, text.find_first_of(" \t\r\n"))).size());
  return found;
}

std::string collapsed(std::string_view text) {
  std::string joined;
  for (const std::string& word : words(text)) joined += (joined.empty() ? "" : " ") + word;
  return joined;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(space)));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

}  // namespace trawl::xml
