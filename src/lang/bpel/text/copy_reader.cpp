#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/data_reader.hpp"
#include "lang/bpel/text/xpath.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {

namespace {

/// The form that is there for extensions. Without one, it selects nothing (WS-BPEL 2.0, 8.4).
bool is_empty_variant(xml::Element end, const Dialect& dialect) {
  return dialect.is_executable && end.children().empty() && xml::trimmed(end.text()).empty() &&
         std::ranges::none_of(end.attribute_names(), &std::string::empty, &QualifiedName::space);
}

}  // namespace

Selection DataReader::by_attributes(xml::Element at) {
  const VariableId id = variable(at, "variable");
  if (id == nothing) return {};
  if (at.attribute("property")) return property(at, id, name_in(at, "property"));
  Selection selection = select(at, id, at.attribute("part").value_or(""));
  selection.query = expression(at, "query");
  return selection;
}

Copy DataReader::source(xml::Element from) {
  if (const std::optional<std::string> name = from.attribute("partnerLink")) {
    const PartnerLink& link = partner_link(from, *name);
    const std::string role = from.required("endpointReference");
    if (role != "myRole" && role != "partnerRole")
      refuse(from, 32, "endpointReference is \"myRole\" or \"partnerRole\"");
    if (!link.type.empty() && !(role == "myRole" ? link.has_own_role : link.has_partner_role))
      refuse(from, role == "myRole" ? 35 : 36, fmt::format("the partner link {} has no {}", link.name, role));
    return role == "myRole" ? Copy{endpoint_of(address_of(process_.name, link.name))}
                            : Copy{.source = {link.endpoint}};
  }
  if (is_empty_variant(from, dialect_)) return {};
  Copy result{.source = by_attributes(from)};
  if (result.source.variable != nothing) return result;
  const std::optional<xml::Element> literal = from.child("literal");
  const bool has_text_literals = from.space().find("2003/03") != std::string_view::npos;
  if (is_marked_opaque(from) || from.attribute("variable")) {
    result.expression.is_opaque = true;
  } else if (from.attribute("expression")) {
    result.expression = expression(from, "expression");
  } else if (literal || has_text_literals || !from.children().empty()) {
    const xml::Element holder = literal.value_or(from);
    const std::vector<xml::Element> elements = holder.children();
    if (elements.size() > 1) refuse(holder, 38, "a literal is text or one element");
    result.literal = elements.empty() ? Piece{holder.text()} : Piece{xml::canonical(elements[0]), true};
  } else {
    result.expression = compile(from, xpath_tokens(from, from.text()), Role::value);
    if (!result.expression.is_given()) refuse(from, 32, "<from> is empty");
  }
  if (result.expression.tokens.size() == 1 && result.expression.reads.size() == 1 &&
      result.expression.reads[0].link == nothing)
    result.source = std::exchange(result.expression, {}).reads[0];
  return result;
}

Selection DataReader::target(xml::Element to) {
  constexpr auto name = XPathToken::Kind::name, symbol = XPathToken::Kind::symbol;
  if (const std::optional<std::string> link_name = to.attribute("partnerLink")) {
    const PartnerLink& link = partner_link(to, *link_name);
    if (!link.type.empty() && !link.has_partner_role)
      refuse(to, 37, fmt::format("the partner link {} has no partnerRole", link.name));
    return {link.endpoint};
  }
  if (is_empty_variant(to, dialect_))
    return {.variable = declare({.parts = {Part()}, .place = to.place()}),
            .query = compile(to, xpath_tokens(to, "self::nothing"), Role::query)};
  Selection result = by_attributes(to);
  if (result.variable != nothing) return result;
  std::vector<XPathToken> tokens = xpath_tokens(to, to.text());
  if (tokens.empty() || tokens[0].kind != XPathToken::Kind::variable)
    refuse(to, tokens.empty() ? 32 : 33, "<to> must begin with a variable");
  settle_path_starts(to, tokens);
  result = reference(to, tokens[0].text);
  if (tokens.size() == 1) return result;
  tokens[0] = {symbol, "."};
  if (tokens[1].is("["))
    tokens.insert(tokens.erase(tokens.begin()), {{name, "self"}, {symbol, "::"}, {symbol, "*"}});
  if (tokens[1].is("/")) tokens.erase(tokens.begin(), tokens.begin() + 2);
  result.query = compile(to, std::move(tokens), Role::query);
  return result;
}

Copy DataReader::copy(xml::Element element) {
  allow_only(element, {"from", "opaqueFrom", "to"});
  const std::optional<xml::Element> from = element.child(element.child("from") ? "from" : "opaqueFrom");
  const std::optional<xml::Element> to = element.child("to");
  if (!from || !to || element.children().size() > 2) element.fail("<copy> needs one <from> and one <to>");
  Copy result = source(*from);
  result.keeps_source_name = says_yes(element, "keepSrcElementName");
  result.may_find_nothing = says_yes(element, "ignoreMissingFromData");
  result.target = target(*to);
  check_types(element, result);
  return result;
}

void DataReader::check_types(xml::Element at, Copy& copy) const {
  if (!dialect_.is_strict || copy.expression.is_opaque) return;
  copy.needs_text = !copy.target.is_string && (copy.target.is_text() || gives_text_node(copy.target.query));
  const auto message_in = [this](const Selection& selection) {
    const bool is_whole = selection.variable != nothing && selection.part.empty() &&
                          process_.variables[selection.variable].is_message;
    return is_whole ? process_.variables[selection.variable].type_name : QualifiedName();
  };
  const QualifiedName from = message_in(copy.source), to = message_in(copy.target);
  if (from != to)
    refuse(at, 43,
           fmt::format("a whole message {} goes only with a variable of the same message type",
                       (from.local.empty() ? to : from).local));
  const auto is_text = [](const Selection& selection) {
    return selection.sort != Sort::nodes && selection.part.empty();
  };
  if (copy.keeps_source_name &&
      (!from.local.empty() || is_text(copy.source) || is_text(copy.target) ||
       (copy.literal && !copy.literal->is_element) ||
       (!copy.expression.text.empty() && sort_of(copy.expression.tree) != Sort::nodes)))
    refuse(at, 42, "keepSrcElementName is for a copy of an element to an element");
}

Piece endpoint_of(const std::string& address) {
  const std::string space = "http://www.w3.org/2005/08/addressing";
  const std::string inner = xml::wrapped({space, "Address"}, xml::escaped(address), space);
  return {xml::wrapped({reference_space, "service-ref"}, xml::wrapped({space, "EndpointReference"}, inner)),
          true};
}

}  // namespace trawl::bpel
