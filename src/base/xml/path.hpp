// XPath 1.0, and changes to the nodes that it finds.

#pragma once

#include <functional>
#include <stdexcept>
#include <variant>

#include "base/xml/document.hpp"

namespace trawl::xml {

/// An element, an attribute or text.
using Node = _xmlNode*;
using Nodes = std::vector<Node>;
using Prefixes = std::vector<std::pair<std::string, std::string>>;

struct PathResult {
  std::optional<Nodes> nodes;  ///< if it is a node set
  std::string text;            ///< as by string(), boolean() and number()
  bool truth = false;
  double number = 0;
  bool is_truth = false;
  bool is_number = false;
};

/// The expression is at fault.
class PathError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The expression is right, but asks for what is not offered.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

using PathValue = std::variant<bool, double, std::string, Node>;
/// Gives the value of `$name`. What it throws leaves evaluate().
using PathVariables = std::function<PathValue(std::string_view name)>;
/// Gives the value of `extension(...)`, likewise.
using PathFunction = std::function<PathValue(const std::vector<PathResult>& arguments)>;

[[nodiscard]] bool is_xpath(const std::string& text);
/// `context` may be null. Throws PathError and Unsupported.
///
/// libxml2 writes long numbers with an exponent, rounds them to 15 digits, and misses the nearest double when
/// it reads one. So `number()`, `string()` and `sum()` are our own, and `compare(A, "<", B)` is offered for
/// `A < B`. An expression that converts only through these gets the results of XPath 1.0.
[[nodiscard]] PathResult evaluate(const std::string& text, Node context, const Prefixes& prefixes,
                                  const PathVariables& variables, const PathFunction& extension = {});
/// As by number() and string().
[[nodiscard]] double number_value(std::string_view text);
[[nodiscard]] std::string number_text(double value);
/// XML Schema has more spellings than XPath: a plus sign, an exponent, and INF. An expression reads these by
/// `typed(TEXT)`.
[[nodiscard]] double typed_number(std::string_view text);

[[nodiscard]] bool is_element(Node node);
/// An element keeps its attributes.
void set_text(Node node, const std::string& text);
/// The element gets the attributes and children of `source`, and if asked its name.
void set_content(Node element, Element source, bool with_name);
Element add_child(Element parent, const QualifiedName& name);

}  // namespace trawl::xml
