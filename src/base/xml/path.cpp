#include "base/xml/path.hpp"

#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>

#include <array>
#include <charconv>
#include <cmath>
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

using Object = std::unique_ptr<xmlXPathObject, decltype(&xmlXPathFreeObject)>;

Object popped(xmlXPathParserContext* parser) { return {valuePop(parser), xmlXPathFreeObject}; }

std::string text_of(xmlXPathObject* value) {
  if (value->type == XPATH_NUMBER) return number_text(value->floatval);
  const std::unique_ptr<xmlChar, xmlFreeFunc> text(xmlXPathCastToString(value), xmlFree);
  return reinterpret_cast<const char*>(text.get());
}

double number_of(xmlXPathObject* value) {
  return value->type == XPATH_NUMBER || value->type == XPATH_BOOLEAN ? xmlXPathCastToNumber(value)
                                                                     : number_value(text_of(value));
}

/// The text of each node of a set, and of any other value its own.
std::vector<std::string> texts_of(xmlXPathObject* value) {
  if (value->type != XPATH_NODESET) return {text_of(value)};
  std::vector<std::string> texts;
  for (int index = 0; index < xmlXPathNodeSetGetLength(value->nodesetval); ++index) {
    const std::unique_ptr<xmlChar, xmlFreeFunc> text(
        xmlXPathCastNodeToString(value->nodesetval->nodeTab[index]), xmlFree);
    texts.emplace_back(reinterpret_cast<const char*>(text.get()));
  }
  return texts;
}

template <class T>
bool any_related(std::string_view relation, const std::vector<T>& lefts, const std::vector<T>& rights) {
  for (const T& left : lefts)
    for (const T& right : rights)
      if (relation == "="    ? left == right
          : relation == "!=" ? left != right
          : relation == "<"  ? left < right
          : relation == "<=" ? left <= right
          : relation == ">"  ? left > right
                             : left >= right)
        return true;
  return false;
}

/// Section 3.4 of XPath 1.0.
bool related(std::string_view relation, xmlXPathObject* left, xmlXPathObject* right) {
  const auto either_is = [&](xmlXPathObjectType type) { return left->type == type || right->type == type; };
  const bool is_equality = relation == "=" || relation == "!=";
  const bool as_truths = either_is(XPATH_BOOLEAN) && (is_equality || either_is(XPATH_NODESET));
  if (is_equality && !as_truths && !either_is(XPATH_NUMBER))
    return any_related(relation, texts_of(left), texts_of(right));
  const auto numbers = [as_truths](xmlXPathObject* value) {
    std::vector<double> all;
    if (as_truths)
      all.push_back(xmlXPathCastToBoolean(value));
    else if (value->type != XPATH_NODESET)
      all.push_back(number_of(value));
    else
      for (const std::string& text : texts_of(value)) all.push_back(number_value(text));
    return all;
  };
  return any_related(relation, numbers(left), numbers(right));
}

/// An exception must not pass through libxml2, so it waits here.
struct Lookup {
  const PathVariables& variables;
  const PathFunction& extension;
  std::exception_ptr thrown;
};

xmlXPathObject* guarded(Lookup& lookup, const std::function<PathValue()>& compute) {
  try {
    const PathValue value = compute();
    if (const bool* const truth = std::get_if<bool>(&value)) return xmlXPathNewBoolean(*truth ? 1 : 0);
    if (const double* const number = std::get_if<double>(&value)) return xmlXPathNewFloat(*number);
    if (const auto* const text = std::get_if<std::string>(&value)) return xmlXPathNewString(chars(*text));
    return xmlXPathNewNodeSet(std::get<Node>(value));
  } catch (...) {
    if (!lookup.thrown) lookup.thrown = std::current_exception();
    return nullptr;
  }
}

xmlXPathObject* look_up(void* data, const xmlChar* name, const xmlChar* /*space*/) {
  auto& lookup = *static_cast<Lookup*>(data);
  return guarded(lookup, [&] { return lookup.variables(reinterpret_cast<const char*>(name)); });
}

PathResult result_of(xmlXPathObject* value) {
  PathResult result{.text = text_of(value),
                    .truth = xmlXPathCastToBoolean(value) != 0,
                    .number = number_of(value),
                    .is_truth = value->type == XPATH_BOOLEAN,
                    .is_number = value->type == XPATH_NUMBER};
  if (value->type != XPATH_NODESET) return result;
  Nodes& nodes = result.nodes.emplace();
  for (int index = 0; index < xmlXPathNodeSetGetLength(value->nodesetval); ++index) {
    Node node = value->nodesetval->nodeTab[index];
    // A namespace node dies with the set.
    if (node->type == XML_NAMESPACE_DECL) throw Unsupported("an expression selects a namespace");
    nodes.push_back(node->type == XML_DOCUMENT_NODE ? xmlDocGetRootElement(node->doc) : node);
  }
  return result;
}

void call_extension(xmlXPathParserContext* parser, int count) {
  std::vector<Object> values;
  while (count-- > 0) values.insert(values.begin(), popped(parser));
  auto& lookup = *static_cast<Lookup*>(parser->context->funcLookupData);
  xmlXPathObject* const result = guarded(lookup, [&] {
    std::vector<PathResult> arguments;
    arguments.reserve(values.size());
    for (const Object& value : values) arguments.push_back(result_of(value.get()));
    if (!lookup.extension) throw PathError("an expression calls a function that it cannot use");
    return lookup.extension(arguments);
  });
  if (result == nullptr) return xmlXPathErr(parser, XPATH_EXPR_ERROR);
  valuePush(parser, result);
}

void call_compare(xmlXPathParserContext* parser, int count) {
  if (count != 3) return xmlXPathErr(parser, XPATH_INVALID_ARITY);
  const Object right = popped(parser), relation = popped(parser), left = popped(parser);
  valuePush(parser, xmlXPathNewBoolean(related(text_of(relation.get()), left.get(), right.get()) ? 1 : 0));
}

void call_number(xmlXPathParserContext* parser, int count) {
  if (count == 0) xmlXPathStringFunction(parser, 0);
  if (count > 1 || parser->value == nullptr) return xmlXPathErr(parser, XPATH_INVALID_ARITY);
  valuePush(parser, xmlXPathNewFloat(number_of(popped(parser).get())));
}

void call_typed(xmlXPathParserContext* parser, int count) {
  if (count != 1) return xmlXPathErr(parser, XPATH_INVALID_ARITY);
  valuePush(parser, xmlXPathNewFloat(typed_number(text_of(popped(parser).get()))));
}

void call_sum(xmlXPathParserContext* parser, int count) {
  if (count != 1 || parser->value->type != XPATH_NODESET) return xmlXPathErr(parser, XPATH_INVALID_TYPE);
  double sum = 0;
  for (const std::string& text : texts_of(popped(parser).get())) sum += number_value(text);
  valuePush(parser, xmlXPathNewFloat(sum));
}

void call_string(xmlXPathParserContext* parser, int count) {
  if (count != 1) return xmlXPathStringFunction(parser, count);
  valuePush(parser, xmlXPathNewString(chars(text_of(popped(parser).get()))));
}

xmlXPathFunction own_function(void* /*data*/, const xmlChar* spelling, const xmlChar* /*space*/) {
  const std::string_view name = reinterpret_cast<const char*>(spelling);
  return name == "number"      ? call_number
         : name == "string"    ? call_string
         : name == "typed"     ? call_typed
         : name == "sum"       ? call_sum
         : name == "compare"   ? call_compare
         : name == "extension" ? call_extension
                               : nullptr;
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
                    const PathVariables& variables, const PathFunction& extension) {
  const Context context = quiet_context(context_node);
  for (const auto& [prefix, space] : prefixes) xmlXPathRegisterNs(context.get(), chars(prefix), chars(space));
  Lookup lookup{variables, extension};
  xmlXPathRegisterVariableLookup(context.get(), look_up, &lookup);
  xmlXPathRegisterFuncLookup(context.get(), own_function, &lookup);
  const Object value(xmlXPathEval(chars(text), context.get()), xmlXPathFreeObject);
  if (lookup.thrown) std::rethrow_exception(lookup.thrown);
  if (!value)
    throw PathError(context->lastError.code == XML_XPATH_UNDEF_PREFIX_ERROR
                        ? "an expression uses a prefix that is not declared"
                        : "an expression gives a function or an operator the wrong arguments");
  return result_of(value.get());
}

double number_value(std::string_view text) {
  text = trimmed(text);
  double value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  return problem == std::errc() && end == text.end() && std::isfinite(value) ? value : std::nan("");
}

double typed_number(std::string_view text) {
  text = trimmed(text);
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('+') || text.starts_with('-')) text.remove_prefix(1);
  if (text == "INF") return sign * HUGE_VAL;
  if (text.find_first_of(".0123456789") != 0) return std::nan("");
  double value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem == std::errc::result_out_of_range) {
    const std::size_t exponent = text.find_first_of("eE");
    const bool is_tiny = exponent == text.npos ? text.find_first_not_of('0') == text.find('.')
                                               : text.substr(exponent + 1).starts_with('-');
    value = is_tiny ? 0 : HUGE_VAL;
  }
  return end == text.end() ? sign * value : std::nan("");
}

std::string number_text(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  std::array<char, 400> digits{};
  // Adding zero takes the sign from a negative zero.
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), value + 0.0, std::chars_format::fixed).ptr};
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
