#pragma once

#include <set>

#include "lang/bpel/values/route.hpp"
#include "lang/bpel/values/simple_type.hpp"

namespace trawl::bpel {

/// All that a part may look like, and which of it is tried. The first node is the part's element.
class Shape {
 public:
  struct Node {
    enum class Kind : std::uint8_t { element, attribute, text, sequence, choice };
    Kind kind = Kind::element;
    QualifiedName name;  ///< of a text, that of its element
    std::size_t least = 1;
    std::size_t most = 1;
    std::vector<std::size_t> children;
    SimpleType type;  ///< of an attribute or a text
    /// What an element holds beyond its children here.
    enum class Rest : std::uint8_t {
      none,
      assumed,  ///< no schema describes it, so it has what the processes look for
      unknown,  ///< its schema allows anything, or is missing, or goes on for too long
    };
    Rest rest = Rest::none;
    bool is_unordered = false;          ///< its children may come in any order
    bool has_other_names = false;       ///< of the part's element: the rest of its substitution group
    bool has_other_attributes = false;  ///< a type that extends its simple type may add some
    bool is_seldom = false;             ///< it is left out unless a path asks for it
    bool is_guess = false;              ///< it stands for some of an unknown rest

    // What is tried. By default a node occurs once, a choice is its first child, and a text is ordinary.
    std::set<std::size_t> counts;
    bool tries_all_children = false;
    std::vector<std::string> values;
    /// Indices into Domains::remarks(), for what varies.
    std::vector<std::uint32_t> remarks;
    /// What is tried is not known to stand for all that is possible.
    bool is_sampled = false;

    [[nodiscard]] bool is_group() const { return kind == Kind::sequence || kind == Kind::choice; }
    [[nodiscard]] bool has_value() const { return kind == Kind::attribute || kind == Kind::text; }
  };

  Shape(const Definitions& definitions, const Variable& variable, const Part& part);

  /// For each child of the element that fits, the groups on the way to it, and then itself.
  [[nodiscard]] std::vector<std::vector<std::size_t>> children(std::size_t element, const Hop& hop) const;
  /// The same for its text. Empty if it has none, or holds elements.
  [[nodiscard]] std::vector<std::size_t> text_of(std::size_t element) const;
  /// A part that comes from outside, with each text as SimpleType::received() has it. Throws InputError.
  [[nodiscard]] std::string received(xml::Element part) const;
  /// Gives an element a child that its schema does not name.
  void grow(std::size_t element, Node::Kind kind, const QualifiedName& name);

  std::vector<Node> nodes;
};

}  // namespace trawl::bpel
