#include "lang/bpel/values/shape.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/xml/path.hpp"
#include "lang/bpel/values/spelling.hpp"

namespace trawl::bpel {
namespace {

using NodeKind = Shape::Node::Kind;
using Rest = Shape::Node::Rest;

bool says_true(xml::Element declared, const char* attribute) {
  const std::string value(xml::trimmed(declared.attribute(attribute).value_or("")));
  return value == "true" || value == "1";
}

class Shaper {
 public:
  Shaper(const Definitions& definitions, std::vector<Shape::Node>& nodes)
      : definitions_(definitions), nodes_(nodes) {}

  /// Gives the element what its declaration says, or without one its type.
  void fill(std::size_t element, std::optional<xml::Element> declared, QualifiedName type) {
    if (declared) type = name_in(*declared, "type");
    std::size_t holder = declared && says_true(*declared, "nillable") ? or_nil(element) : element;
    // Such an element is valid without its text, and a process sees it as it came.
    if (declared && (declared->attribute("default") || declared->attribute("fixed")))
      holder = or_else(holder, {NodeKind::sequence});
    std::optional<xml::Element> complex = declared ? declared->child("complexType") : std::nullopt;
    if (!complex) complex = definitions_.find("complexType", type);
    if (complex) {
      if (definitions_.is_extended(type)) nodes_[element].rest = Rest::unknown;
      return add_members(*complex, element, holder);
    }
    SimpleType simple = simple_type(definitions_, declared, type);
    if (const std::optional<std::string> fixed = declared ? declared->attribute("fixed") : std::nullopt)
      restrict_to(simple, {*fixed});
    nodes_[element].has_other_attributes = definitions_.is_extended(type);
    if (simple.base.empty()) nodes_[element].rest = Rest::unknown;
    add(holder, {.kind = NodeKind::text, .name = nodes_[element].name, .type = simple});
  }

 private:
  static constexpr std::size_t most_nodes = 2'000, deepest = 100;

  std::size_t add(std::size_t parent, Shape::Node node) {
    nodes_[parent].children.push_back(nodes_.size());
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }

  /// Returns where the content goes, for which `other` may stand.
  std::size_t or_else(std::size_t holder, Shape::Node other) {
    const std::size_t choice = add(holder, {NodeKind::choice, nodes_[holder].name});
    const std::size_t content = add(choice, {NodeKind::sequence, nodes_[holder].name});
    add(choice, std::move(other));
    return content;
  }

  std::size_t or_nil(std::size_t element) {
    Shape::Node nil{.kind = NodeKind::attribute,
                    .name = {xml::instance_space, "nil"},
                    .type = {.base = "boolean", .enumeration = {"true", "1"}}};
    const std::size_t content = or_else(element, nil);
    nil.least = 0;
    nil.type.enumeration = {"false", "0"};
    nil.is_seldom = true;
    add(content, std::move(nil));
    return content;
  }

  static Shape::Node occurring(NodeKind kind, QualifiedName name, xml::Element particle) {
    const auto bound = [&](const char* attribute) {
      const double count = xml::number_value(particle.attribute(attribute).value_or("1"));
      return count >= 0 && count < 1e9 ? static_cast<std::size_t>(count) : SIZE_MAX;
    };
    return {kind, std::move(name), bound("minOccurs"), std::max(bound("minOccurs"), bound("maxOccurs"))};
  }

  static QualifiedName declared_name(xml::Element declared, const char* default_form) {
    xml::Element schema = declared;
    while (schema.name() != "schema") schema = schema.parent().value();
    const bool is_qualified =
        declared.parent()->node() == schema.node() ||
        declared.attribute("form").value_or(schema.attribute(default_form).value_or("")) == "qualified";
    return {is_qualified ? target_space(schema) : "", declared.required_name("name")};
  }

  void add_element(xml::Element member, std::size_t element, std::size_t parent) {
    const QualifiedName reference = name_in(member, "ref");
    if (reference.local.empty()) {
      const QualifiedName name = declared_name(member, "elementFormDefault");
      return fill(add(parent, occurring(NodeKind::element, name, member)), member, {});
    }
    std::vector<xml::Element> members = definitions_.substitutes(reference);
    std::erase_if(members, [](xml::Element one) { return says_true(one, "abstract"); });
    if (members.empty()) nodes_[element].rest = Rest::unknown;
    if (members.size() > 1) parent = add(parent, occurring(NodeKind::choice, reference, member));
    for (const xml::Element one : members) {
      const QualifiedName name = declared_name(one, "elementFormDefault");
      fill(add(parent, members.size() > 1 ? Shape::Node{NodeKind::element, name}
                                          : occurring(NodeKind::element, name, member)),
           one, {});
    }
  }

  /// It stands beside the content, since an element that is nil or empty has it too.
  void add_attribute(xml::Element member, std::size_t element) {
    const std::optional<xml::Element> declared =
        member.attribute("ref") ? definitions_.find("attribute", name_in(member, "ref")) : member;
    if (!declared) {
      nodes_[element].rest = Rest::unknown;
      return;
    }
    Shape::Node attribute{NodeKind::attribute, declared_name(*declared, "attributeFormDefault"),
                          member.attribute("use") == "required" ? 1U : 0U};
    attribute.type = simple_type(definitions_, declared, name_in(*declared, "type"));
    for (const xml::Element one : {*declared, member})
      if (const std::optional<std::string> fixed = one.attribute("fixed"))
        restrict_to(attribute.type, {*fixed});
    // A restriction names the attributes of its base again.
    std::erase_if(nodes_[element].children, [&](std::size_t child) {
      return nodes_[child].kind == NodeKind::attribute && nodes_[child].name == attribute.name;
    });
    if (member.attribute("use") != "prohibited") add(element, std::move(attribute));
  }

  void add_base(xml::Element derivation, std::size_t element, std::size_t parent) {
    const QualifiedName name = name_in(derivation, "base");
    const bool is_simple = derivation.parent()->name() == "simpleContent";
    if (const std::optional<xml::Element> base = definitions_.find("complexType", name))
      add_members(*base, element, parent);
    else if (is_simple)
      add(parent, {.kind = NodeKind::text,
                   .name = nodes_[element].name,
                   .type = simple_type(definitions_, {}, name)});
    else if (derivation.name() == "extension")
      nodes_[element].rest = Rest::unknown;
    if (derivation.name() != "restriction") return;
    std::erase_if(nodes_[parent].children, [this](std::size_t child) { return nodes_[child].is_group(); });
    for (const std::size_t child : nodes_[parent].children)
      if (nodes_[child].kind == NodeKind::text) restrict_type(nodes_[child].type, derivation);
  }

  void add_members(xml::Element holder, std::size_t element, std::size_t parent) {
    if (std::ranges::count(open_, holder.node()) != 0 || open_.size() == deepest ||
        nodes_.size() > most_nodes) {
      nodes_[element].rest = Rest::unknown;
      return;
    }
    open_.push_back(holder.node());
    if (holder.name() == "all") nodes_[element].is_unordered = true;
    if (says_true(holder, "mixed")) nodes_[element].rest = Rest::unknown;
    if (holder.name() == "extension" || holder.name() == "restriction") add_base(holder, element, parent);
    for (const xml::Element member : holder.children()) add_member(member, element, parent);
    open_.pop_back();
  }

  void add_member(xml::Element member, std::size_t element, std::size_t parent) {
    const std::string kind(member.name());
    if (kind == "element") return add_element(member, element, parent);
    if (kind == "attribute") return add_attribute(member, element);
    const bool is_reference = kind == "group" || kind == "attributeGroup";
    const std::optional<xml::Element> defined =
        is_reference ? definitions_.find(kind, name_in(member, "ref")) : member;
    if (kind == "any" || kind == "anyAttribute" || !defined) {
      nodes_[element].rest = Rest::unknown;
      if (nodes_[parent].kind == NodeKind::choice) add(parent, {NodeKind::sequence});
    } else if (kind == "sequence" || kind == "all" || kind == "choice" || kind == "group") {
      const NodeKind group = kind == "choice" ? NodeKind::choice : NodeKind::sequence;
      add_members(*defined, element, add(parent, occurring(group, nodes_[element].name, member)));
    } else if (is_reference || kind.ends_with("Content") || kind == "extension" || kind == "restriction") {
      add_members(*defined, element, parent);
    }
  }

  const Definitions& definitions_;
  std::vector<Shape::Node>& nodes_;
  std::vector<const void*> open_;
};

void add_ways(const Shape& shape, std::size_t holder, std::vector<std::size_t>& way,
              std::vector<std::vector<std::size_t>>& ways) {
  for (const std::size_t child : shape.nodes[holder].children) {
    way.push_back(child);
    if (shape.nodes[child].is_group())
      add_ways(shape, child, way, ways);
    else
      ways.push_back(way);
    way.pop_back();
  }
}

std::vector<std::vector<std::size_t>> ways_from(const Shape& shape, std::size_t element) {
  std::vector<std::size_t> way;
  std::vector<std::vector<std::size_t>> ways;
  add_ways(shape, element, way, ways);
  return ways;
}

void receive_text(const SimpleType& type, xml::Element holder) {
  const std::string text = type.received(holder.text()), digits = shortest_spelling(text);
  const std::size_t point = std::min(digits.find('.'), digits.size());
  if (type.is_number() && !type.is_floating() && is_numeral(text) &&
      std::max(point - (digits[0] == '-' ? 1 : 0) + 1, digits.size() - point) > most_decimal_digits + 1)
    holder.fail(fmt::format("a number may have {} digits on each side of its point", most_decimal_digits));
  if (text != holder.text()) xml::set_text(holder.node(), text);
}

void receive(const Shape& shape, std::size_t index, xml::Element given) {
  if (shape.nodes[index].has_value()) return receive_text(shape.nodes[index].type, given);
  const xml::Nodes within = xml::evaluate("@*|*", given.node(), {}, {}).nodes.value();
  for (const xml::Node node : within)
    if (const auto ways = shape.children(index, {xml::Element(node).full_name(), !xml::is_element(node)});
        !ways.empty())
      receive(shape, ways[0].back(), xml::Element(node));
  if (const std::vector<std::size_t> way = shape.text_of(index);
      !way.empty() && std::ranges::none_of(within, xml::is_element))
    receive_text(shape.nodes[way.back()].type, given);
}

}  // namespace

std::string Shape::received(xml::Element part) const {
  receive(*this, 0, part);
  return xml::canonical(part);
}

std::vector<std::vector<std::size_t>> Shape::children(std::size_t element, const Hop& hop) const {
  std::vector<std::vector<std::size_t>> ways = ways_from(*this, element);
  std::erase_if(ways, [&](const std::vector<std::size_t>& way) {
    const Node& node = nodes[way.back()];
    return node.kind == NodeKind::text || (node.is_seldom && hop.needs_declaration) ||
           !hop.fits(node.name, node.kind == NodeKind::attribute);
  });
  return ways;
}

std::vector<std::size_t> Shape::text_of(std::size_t element) const {
  std::vector<std::size_t> found;
  for (const std::vector<std::size_t>& way : ways_from(*this, element)) {
    if (nodes[way.back()].kind == NodeKind::element) return {};
    if (nodes[way.back()].kind == NodeKind::text) found = way;
  }
  return found;
}

Shape::Shape(const Definitions& definitions, const Variable& variable, const Part& part)
    : nodes{{NodeKind::element, root_name(part)}} {
  Shaper(definitions, nodes).fill(0, definitions.find("element", part.element), part.type);
  nodes[0].has_other_names = definitions.substitutes(part.element).size() > 1;
  const QualifiedName& declared = part.element.local.empty() ? part.type : part.element;
  const bool is_described = declared.space == xml::schema_space || definitions.is_missing(declared.space) ||
                            definitions.find("element", part.element) ||
                            definitions.find("complexType", part.type);
  if (!is_described && nodes[0].rest == Rest::unknown) nodes[0].rest = Rest::assumed;
  if (nodes.size() == 2 && nodes[1].kind == NodeKind::text)
    nodes[1].name.local = part.name.empty() ? variable.name : part.name;
}

void Shape::grow(std::size_t element, Node::Kind kind, const QualifiedName& name) {
  const Rest rest = nodes[element].rest;
  const bool is_element = kind == NodeKind::element;
  std::erase_if(nodes[element].children, [&](std::size_t child) {
    return is_element && nodes[child].kind == NodeKind::text && nodes[child].type.base.empty();
  });
  nodes[element].children.push_back(nodes.size());
  nodes.push_back({.kind = kind,
                   .name = name,
                   .least = rest == Rest::assumed ? 1U : 0U,
                   .is_guess = rest != Rest::assumed});
  if (!is_element) return;
  nodes.back().rest = rest;
  nodes.back().children = {nodes.size()};
  nodes.push_back({NodeKind::text, name});
}

}  // namespace trawl::bpel
