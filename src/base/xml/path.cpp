#include "base/xml/path.hpp"

#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>

#include <exception>

namespace trawl::xml {
namespace {

const xmlChar* chars(const std::string& text) { return reinterpret_cast<const xmlChar*>(text.c_str()); }

using Context = std::unique_ptr<xmlXPathContext, decltype(&xmlXPathFreeContext)>;

Context quiet_context(Node node) {
  Context context(xmlXPathNewContext(node != nullptr ? node->doc : nullptr), xmlXPathFreeContext);
  context->node = node;
  context->error = [](void*, auto*) {};
  return context;
}

/// An exception must not pass through libxml2, so it waits here.
struct Lookup {
  const PathVariables& variables;
  std::exception_ptr thrown;
};

xmlXPathObject* look_up(void* data, const xmlChar* name, const xmlChar* /*space*/) {
  auto& lookup = *static_cast<Lookup*>(data);
  try {
    const std::variant<bool, Node> value = lookup.variables(reinterpret_cast<const char*>(name));
    return value.index() == 0 ? xmlXPathNewBoolean(std::get<bool>(value) ? 1 : 0)
                              : xmlXPathNewNodeSet(std::get<Node>(value));
  } catch (...) {
    if (!lookup.thrown) lookup.thrown = std::current_exception();
    return nullptr;
  }
}

void set_space(Node element, std::string_view space) {
  // canonical() ignores prefixes, so any that is free will do.
  std::string prefix = "p";
  while (xmlSearchNs(element->doc, element, chars(prefix)) != nullptr) prefix += 'p';
  xmlSetNs(element, space.empty() ? nullptr : xmlNewNs(element, chars(std::string(space)), chars(prefix)));
}

}  // namespace

bool is_xpath(const std::string& text) {
  xmlXPathCompExpr* const compiled = xmlXPathCtxtCompile(quiet_context(nullptr).get(), chars(text));
  xmlXPathFreeCompExpr(compiled);
  return compiled != nullptr;
}

PathResult evaluate(const std::string& text, Node context_node, const Prefixes& prefixes,
                    const PathVariables& variables) {
  const Context context = quiet_context(context_node);
  for (const auto& [prefix, space] : prefixes) xmlXPathRegisterNs(context.get(), chars(prefix), chars(space));
  Lookup lookup{variables};
  xmlXPathRegisterVariableLookup(context.get(), look_up, &lookup);
  const std::unique_ptr<xmlXPathObject, decltype(&xmlXPathFreeObject)> value(
      xmlXPathEval(chars(text), context.get()), xmlXPathFreeObject);
  if (lookup.thrown) std::rethrow_exception(lookup.thrown);
  if (!value)
    throw PathError(context->lastError.code == XML_XPATH_UNDEF_PREFIX_ERROR
                        ? "an expression uses a prefix that is not declared"
                        : "an expression gives a function or an operator the wrong arguments");
  const std::unique_ptr<xmlChar, xmlFreeFunc> string(xmlXPathCastToString(value.get()), xmlFree);
  PathResult result{.text = reinterpret_cast<const char*>(string.get()),
                    .truth = xmlXPathCastToBoolean(value.get()) != 0,
                    .number = xmlXPathCastToNumber(value.get())};
  if (value->type != XPATH_NODESET) return result;
  Nodes& nodes = result.nodes.emplace();
  for (int index = 0; index < xmlXPathNodeSetGetLength(value->nodesetval); ++index) {
    Node node = value->nodesetval->nodeTab[index];
    // A namespace node dies with the set.
    if (node->type == XML_NAMESPACE_DECL) throw PathError("an expression selects a namespace");
    nodes.push_back(node->type == XML_DOCUMENT_NODE ? xmlDocGetRootElement(node->doc) : node);
  }
  return result;
}

bool is_element(Node node) { return node->type == XML_ELEMENT_NODE; }

void set_text(Node node, const std::string& text) {
  if (node->type == XML_ATTRIBUTE_NODE) {
    xmlSetNsProp(node->parent, node->ns, node->name, chars(text));
  } else {
    xmlNodeSetContent(node, nullptr);
    xmlNodeAddContent(node, chars(text));
  }
}

void set_content(Node element, Element source, bool with_name) {
  Node copy = xmlDocCopyNode(source.node(), element->doc, 1);
  if (!with_name) {
    xmlNodeSetName(copy, element->name);
    set_space(copy, Element(element).space());
  }
  xmlFreeNode(xmlReplaceNode(element, copy));
}

Element add_child(Element parent, const QualifiedName& name) {
  Node child =
      xmlAddChild(parent.node(), xmlNewDocNode(parent.node()->doc, nullptr, chars(name.local), nullptr));
  set_space(child, name.space);
  return Element(child);
}

}  // namespace trawl::xml
