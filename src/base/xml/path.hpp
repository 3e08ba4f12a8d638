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
};

class PathError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Gives the value of `$name`. What it throws leaves evaluate().
using PathVariables = std::function<std::variant<bool, Node>(std::string_view name)>;

[[nodiscard]] bool is_xpath(const std::string& text);
/// `context` may be null. Throws PathError.
[[nodiscard]] PathResult evaluate(const std::string& text, Node context, const Prefixes& prefixes,
                                  const PathVariables& variables);

[[nodiscard]] bool is_element(Node node);
/// An element keeps its attributes.
void set_text(Node node, const std::string& text);
/// The element gets the attributes and children of `source`, and if asked its name.
void set_content(Node element, Element source, bool with_name);
Element add_child(Element parent, const QualifiedName& name);

}  // namespace trawl::xml
