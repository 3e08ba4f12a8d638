#include "lang/bpel/values/fields.hpp"

#include <algorithm>

#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

using ShapeNode = Shape::Node;

void try_count(ShapeNode& node, std::size_t count) {
  node.counts.insert(std::clamp(count, node.least, node.most));
}

}  // namespace

Terms Fields::follow(std::size_t inlet, std::span<const Hop> route, Demand demand, const Place& place) {
  Walk state{inlet, demand, place};
  walk(state, inlets_[inlet].top, route, Above::single);
  return std::move(state.found);
}

SimpleType Fields::type_of(std::size_t field) const {
  const ShapeNode& node = inlets_[all[field].inlet].shape.nodes[all[field].node];
  if (!all[field].is_count) return node.type;
  return {.base = "integer",
          .least = static_cast<double>(node.least),
          .most = static_cast<double>(std::min<std::size_t>(node.most, UINT32_MAX))};
}

Terms Fields::collapsed(const Terms& texts) const {
  Terms result = texts.others();
  for (const auto& [text, term] : texts.known) {
    const bool is_read = term.kind == XPathTree::Kind::read;
    const bool is_number =
        term.text == "string" && term.operands.size() == 1 && sort_of(term.operands[0]) == Sort::number;
    if (term.kind == XPathTree::Kind::string)
      result.add({term.kind, xml::collapsed(term.text)});
    else if (is_read
                 ? all[std::stoul(term.text)].is_assumed || type_of(std::stoul(term.text)).collapses_space()
                 : is_number)
      result.add(term);
    else
      result.add({XPathTree::Kind::call, "normalize-space", {term}});
  }
  return result;
}

XPathTree Fields::read_of(const Walk& walk, std::size_t node, bool is_count, Above above) {
  const auto [found, is_new] = indices_.try_emplace({walk.inlet, node, is_count}, all.size());
  const Inlet& inlet = inlets_[walk.inlet];
  if (is_new)
    all.push_back({walk.inlet, node, is_count, inlet.shape.nodes[0].rest == ShapeNode::Rest::assumed});
  all[found->second].repeats |= inlet.repeats || above != Above::single;
  return {XPathTree::Kind::read, std::to_string(found->second)};
}

/// None, one and two of an element are all that a path can tell apart, unless it counts them, picks among
/// them, or depends on what else varies within them.
Fields::Above Fields::vary(Walk& walk, std::size_t index, const Hop& hop, Above above) {
  constexpr std::size_t latest_position = 20;
  ShapeNode& node = inlets_[walk.inlet].shape.nodes[index];
  node.tries_all_children = node.kind == ShapeNode::Kind::choice;
  if (node.least != node.most)
    for (const std::size_t count : {0, 1, 2}) try_count(node, count);
  if (above == Above::many && (node.tries_all_children || node.least != node.most)) sample(walk, index);
  if (node.most < 2) return above;
  if (hop.pick == Hop::Pick::nth && hop.position <= latest_position && !node.is_group()) {
    try_count(node, hop.position);
    return std::max(above, Above::picked);
  }
  if (node.is_group() || hop.pick >= Hop::Pick::nth ||
      (walk.demand == Demand::each && hop.pick == Hop::Pick::all))
    sample(walk, index);
  return Above::many;
}

void Fields::walk(Walk& walk, std::size_t element, std::span<const Hop> route, Above above) {
  if (route.empty()) return arrive(walk, element, above);
  Shape& shape = inlets_[walk.inlet].shape;
  const Hop& hop = route[0];
  if (hop.pick == Hop::Pick::anywhere) return take_whole(walk, element, hop.name.local);
  const ShapeNode::Rest rest = shape.nodes[element].rest;
  const std::vector<std::vector<std::size_t>> ways = shape.children(element, hop);
  if (hop.name == name_hop().name ? shape.nodes[element].has_other_names
                                  : shape.nodes[element].is_unordered && hop.name.local == "*")
    sample(walk, element);
  if (ways.empty() && hop.needs_declaration) return;
  // Any element may have attributes such as xsi:type, and that one may bring others.
  if (hop.is_attribute && rest != ShapeNode::Rest::assumed &&
      (hop.name.local == "*" || (hop.name.space == xml::instance_space && hop.name.local != "nil") ||
       (ways.empty() && shape.nodes[element].has_other_attributes)))
    sample(walk, element);
  if (rest == ShapeNode::Rest::unknown && (ways.empty() || hop.name.local == "*")) sample(walk, element);
  if (rest != ShapeNode::Rest::none && ways.empty() && hop.name.local != "*") {
    shape.grow(element, hop.is_attribute ? ShapeNode::Kind::attribute : ShapeNode::Kind::element, hop.name);
    has_grown = true;
    return this->walk(walk, element, route, above);
  }
  for (const std::vector<std::size_t>& way : ways) {
    Above here = above;
    for (const std::size_t index : way) here = vary(walk, index, hop, here);
    const ShapeNode& node = shape.nodes[way.back()];
    if (node.is_guess || (ways.size() > 1 && node.most > 1)) sample(walk, way.back());
    if (walk.demand != Demand::count || route.size() > 1) {
      if (walk.demand == Demand::count && here == Above::many) sample(walk, way.back());
      this->walk(walk, way.back(), route.subspan(1), here);
    } else if (node.most > 1 && hop.pick == Hop::Pick::all) {
      walk.found.add({XPathTree::Kind::call, "number", {read_of(walk, way.back(), true, above)}});
    } else {
      walk.found.add({XPathTree::Kind::number, "1"});
    }
  }
  if (walk.demand == Demand::count && ways.size() > 1) walk.found = walk.found.blurred();
}

void Fields::arrive(Walk& walk, std::size_t element, Above above) {
  if (walk.demand == Demand::presence || walk.demand == Demand::count) return;
  if (walk.demand == Demand::whole) return take_whole(walk, element, "*");
  Shape& shape = inlets_[walk.inlet].shape;
  if (shape.nodes[element].has_value()) return walk.found.add(read_of(walk, element, false, above));
  const std::vector<std::size_t> way = shape.text_of(element);
  if (way.empty()) {
    walk.found.has_others = true;
    return take_whole(walk, element, "*");
  }
  // Only an element that may be nil or empty has a group around its text.
  if (way.size() > 1) walk.found.add({XPathTree::Kind::string, ""});
  for (const std::size_t index : way) above = vary(walk, index, {}, above);
  walk.found.add(read_of(walk, way.back(), false, above));
}

void Fields::take_whole(Walk& walk, std::size_t index, const std::string& wanted) {
  const ShapeNode& node = inlets_[walk.inlet].shape.nodes[index];
  walk.found.has_others = true;
  const bool is_fixed = index == inlets_[walk.inlet].top || node.least == node.most;
  if (!is_fixed || node.is_unordered || node.has_other_names || node.kind == ShapeNode::Kind::choice ||
      node.rest == ShapeNode::Rest::unknown)
    sample(walk, index);
  // Varying every field of a large message would bury the few that are likely to matter.
  const bool is_likely = wanted == "*" ? walk.found.other_fields.size() < 4 : node.name.local == wanted;
  if (node.has_value() && is_likely && !node.is_seldom)
    walk.found.add_other(read_of(walk, index, false, Above::single));
  else if (node.has_value())
    sample(walk, index);
  for (const std::size_t child : node.children) take_whole(walk, child, wanted);
}

}  // namespace trawl::bpel
