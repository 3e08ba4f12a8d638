#include "lang/bpel/run/store.hpp"

#include <algorithm>
#include <cmath>

#include "lang/bpel/run/invention.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {
namespace {

/// Adds what is missing of a path of plain names. Null for any other path.
xml::Node grown(xml::Element at, const Expression& query) {
  const PlainPath path = plain_path(query);
  if (!path.is_all) return nullptr;
  for (const QualifiedName& name : path.steps) {
    const std::optional<xml::Element> child = at.child(name.local);
    at = child ? *child : xml::add_child(at, name);
  }
  return at.node();
}

std::string text_to_copy(xml::Element element) {
  if (xml::evaluate("@i:nil[normalize-space() = 'true' or normalize-space() = '1']", element.node(),
                    {{"i", xml::instance_space}}, {})
          .truth)
    throw standard_fault("selectionFailure");
  return element.text();
}

}  // namespace

xml::Element Store::parsed(const std::string& text) {
  try {
    return documents_.emplace_back("", text).root();
  } catch (const InputError&) {
    throw Outgrown();  // all that can be wrong with our own XML is its depth
  }
}

void Store::validate(const std::vector<VariableId>& variables, bool needs_all_parts) {
  for (const VariableId id : variables) {
    const Variable& variable = process_.variables[id];
    for (const auto& [name, text] : needs_all_parts ? whole(id) : instance_.values[id]) {
      const Part* const part = variable.find(name);
      const bool is_element = part != nullptr && !part->element.local.empty();
      if (part == nullptr || (!is_element && part->type.local.empty())) continue;
      const QualifiedName& declared = is_element ? part->element : part->type;
      if (system_.project.definitions.is_missing(declared.space)) throw Outgrown();
      if (const std::optional<std::string> fault =
              system_.project.schema.value().fault_in(text, is_element ? QualifiedName() : declared)) {
        effects_.cause = variable.name + ": " + *fault;
        throw standard_fault("invalidVariables");
      }
    }
    if (instance_.values[id].empty()) instance_.values.erase(id);
  }
}

std::string Store::address(VariableId endpoint) {
  const auto found = instance_.values.find(endpoint);
  if (found == instance_.values.end()) return {};
  xml::Node reference = parsed(found->second.at("")).node();
  return std::string(xml::trimmed(
      xml::evaluate("(.//*[local-name()='Address'] | .//@location | self::*[not(*)])[1]", reference, {}, {})
          .text));
}

/// The references that engines know are those of WS-Addressing and of WSDL, and a bare address.
void Store::set_endpoint(VariableId endpoint, const Piece& piece) {
  if (!piece.is_element && piece.text.find(':') == piece.text.npos)
    throw standard_fault("mismatchedAssignmentFailure");
  const QualifiedName wrapper{reference_space, "service-ref"};
  const xml::Element given =
      parsed(piece.is_element ? piece.text : xml::wrapped(wrapper, xml::escaped(piece.text)));
  const std::vector<xml::Element> inner = given.children();
  if (given.name() == wrapper.local && !inner.empty()) {
    const std::string scheme = given.attribute("reference-scheme").value_or(std::string(inner[0].space()));
    if (scheme.find("addressing") == scheme.npos && !scheme.starts_with("http://schemas.xmlsoap.org/wsdl/")) {
      effects_.cause = "the scheme " + scheme;
      throw standard_fault("unsupportedReference");
    }
  }
  const std::string text = xml::canonical(given);
  instance_.values[endpoint][""] =
      given.name() == wrapper.local ? text : xml::canonical(parsed(xml::wrapped(wrapper, text)));
}

const Value& Store::readable(VariableId variable, const std::string& part) {
  if (process_.variables[variable].find(part) == nullptr) throw standard_fault("selectionFailure");
  const auto found = instance_.values.find(variable);
  if (found != instance_.values.end() && found->second.contains(part)) return found->second;
  if (process_.variables[variable].is_endpoint) throw standard_fault("uninitializedPartnerRole");
  if (!process_.is_sketch) throw standard_fault("uninitializedVariable");
  std::string any = invent_part({process_index_, nothing, variable, part});
  instance_.values[variable][part] = std::move(any);
  return instance_.values[variable];
}

xml::Node Store::select(const Selection& selection, const Value& value, bool may_find_nothing) {
  const auto part = value.find(selection.part);
  if (part == value.end()) throw standard_fault("uninitializedVariable");
  xml::Node root = parsed(part->second).node();
  if (!selection.query.is_given() || selection.query.is_opaque) return root;
  const xml::Nodes found = evaluate(selection.query, root).nodes.value_or(xml::Nodes());
  if (found.size() == 1) return found[0];
  if (found.empty() && may_find_nothing) return nullptr;
  throw standard_fault("selectionFailure");
}

Value Store::whole(VariableId variable) {
  const Variable& declared = process_.variables[variable];
  // Parts that only the processes' text suggests need not all be set.
  for (const Part& part : declared.parts)
    if (declared.is_declared || process_.is_sketch) readable(variable, part.name);
  const auto found = instance_.values.find(variable);
  if (found == instance_.values.end() && !declared.is_declared && !process_.is_sketch)
    throw standard_fault("uninitializedVariable");
  return found == instance_.values.end() ? Value() : found->second;
}

std::optional<Piece> Store::read(ActivityId id, const Copy& copy) {
  if (copy.literal) return copy.literal;
  xml::Node node = nullptr;
  if (copy.source.variable != nothing) {
    node = select(copy.source, readable(copy.source.variable, copy.source.part), copy.may_find_nothing);
  } else if (!copy.expression.is_given()) {
    if (!copy.may_find_nothing) throw standard_fault("selectionFailure");
  } else if (const xml::PathResult result = evaluate(copy.expression); !result.nodes) {
    const bool adds_up = std::ranges::any_of(copy.expression.tokens, [](const XPathToken& token) {
      return token.is("+") || token.is("-") || token.is("*");
    });
    const bool may_go_on = runs_repeatedly(process_, id) || system_.may_mix_instances(process_index_);
    if (adds_up && may_go_on && !system_.is_scripted() && std::abs(result.number) > system_.largest_number)
      throw Outgrown();
    return Piece{result.text};
  } else if (result.nodes->size() == 1) {
    node = result.nodes->front();
  } else if (!result.nodes->empty() || !copy.may_find_nothing) {
    throw standard_fault("selectionFailure");
  }
  if (node == nullptr) return {};
  return xml::is_element(node) && !copy.source.is_text() ? Piece{xml::canonical(xml::Element(node)), true}
                                                         : Piece{xml::Element(node).text()};
}

void Store::write(const Selection& target, Value& value, const Piece& piece, bool keeps_name) {
  const Part& part = *process_.variables[target.variable].find(target.part);
  value.try_emplace(target.part, xml::wrapped(root_name(part), ""));
  xml::Node node = select(target, value, true);
  if (node == nullptr && process_.is_sketch) node = grown(parsed(value[target.part]), target.query);
  if (node == nullptr) throw standard_fault("selectionFailure");
  const xml::Document& holder =
      *std::ranges::find_if(documents_, [&](const xml::Document& one) { return one.holds(node); });
  if (keeps_name) check_kept_name(target, node, piece);
  if (piece.is_element && xml::is_element(node) && !target.is_text())
    xml::set_content(node, parsed(piece.text), keeps_name);
  else
    xml::set_text(node, piece.is_element ? text_to_copy(parsed(piece.text)) : piece.text);
  if ((value[target.part] = xml::canonical(holder.root())).size() > largest_part) throw Outgrown();
}

/// WS-BPEL 2.0, 8.4.2.
void Store::check_kept_name(const Selection& target, xml::Node node, const Piece& piece) {
  if (!piece.is_element || !xml::is_element(node) || target.is_text())
    throw standard_fault("mismatchedAssignmentFailure");
  const QualifiedName& declared = process_.variables[target.variable].find(target.part)->element;
  const QualifiedName name = parsed(piece.text).full_name();
  if (xml::Element(node).parent() || declared.local.empty() || name == declared) return;
  for (const xml::Element member : system_.project.definitions.substitutes(declared))
    if (member.attribute("name") == name.local && target_space(member) == name.space) return;
  throw standard_fault("mismatchedAssignmentFailure");
}

void Store::require_text(const Piece& piece) {
  if (!(piece.is_element ? parsed(piece.text).text() : piece.text).empty()) return;
  effects_.cause = "only a variable or part of a string type takes an empty text";
  throw standard_fault("mismatchedAssignmentFailure");
}

/// A message that has only some of its parts may be copied, and the others become unset.
void Store::copy_message(const Copy& copy) {
  const Variable &source = process_.variables[copy.source.variable],
                 &target = process_.variables[copy.target.variable];
  if (source.type != target.type || copy.keeps_source_name)
    throw standard_fault("mismatchedAssignmentFailure");
  const auto found = instance_.values.find(copy.source.variable);
  Value message =
      found == instance_.values.end() || process_.is_sketch ? whole(copy.source.variable) : found->second;
  instance_.values[copy.target.variable] = std::move(message);
}

void Store::assign(ActivityId id, const std::vector<Copy>& copies, const std::vector<VariableId>& validated) {
  if (copies.empty()) return;
  Values before = instance_.values;
  const auto is_whole_message = [this](const Selection& selection) {
    return selection.variable != nothing && selection.part.empty() &&
           process_.variables[selection.variable].is_message;
  };
  try {
    for (std::uint32_t index = 0; index < copies.size(); ++index) {
      const Copy& copy = copies[index];
      const VariableId target = copy.target.variable;
      if (is_whole_message(copy.target) && copy.expression.is_opaque) {
        instance_.values[target] = invent(id, {target});
      } else if (is_whole_message(copy.target) && is_whole_message(copy.source)) {
        copy_message(copy);
      } else if (is_whole_message(copy.target) || is_whole_message(copy.source)) {
        throw standard_fault("mismatchedAssignmentFailure");
      } else if (const std::optional<Piece> piece =
                     copy.expression.is_opaque
                         ? Piece{invent_part({process_index_, id, target, copy.target.part, index}), true}
                         : read(id, copy)) {
        if (process_.variables[target].is_endpoint)
          set_endpoint(target, *piece);
        else
          write(copy.target, instance_.values[target], *piece, copy.keeps_source_name);
        if (copy.needs_text) require_text(*piece);
      }
      documents_.clear();
    }
    validate(validated, false);
  } catch (const Fault&) {
    instance_.values = std::move(before);
    throw;
  }
}

std::string Store::invent_part(const Inlet::Key& key) {
  return xml::canonical(parsed(invented(system_.domains->inlet(key), choices_, effects_)));
}

std::string shown(const std::string& part) {
  return std::ranges::count(part, '<') == 2 ? xml::Document("", part).root().text() : part;
}

}  // namespace trawl::bpel
