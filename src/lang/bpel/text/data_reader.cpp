#include "lang/bpel/text/data_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/source.hpp"
#include "base/xml/datatypes.hpp"
#include "lang/bpel/text/xpath.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

using TokenKind = XPathToken::Kind;
constexpr std::string_view opaque_mark = "##opaque";

bool is_marked_opaque(xml::Element element) {
  return element.name() == "opaqueFrom" || says_yes(element, "opaque") ||
         xml::trimmed(element.text()) == opaque_mark;
}

/// How XPath sees a value of a built-in type (WS-BPEL 2.0, 8.2.2).
Sort sort_of_type(const std::string& base) {
  constexpr std::array numbers{"float",       "int",           "short",       "byte",
                               "unsignedInt", "unsignedShort", "unsignedByte"};
  return base == "boolean"                                  ? Sort::boolean
         : std::ranges::count(numbers, base) != 0           ? Sort::number
         : xml::is_built_in_type(base) && base != "anyType" ? Sort::string
                                                            : Sort::nodes;
}

bool is_truth_constant(const XPathTree& tree) {
  return tree.kind == XPathTree::Kind::call && (tree.text == "true" || tree.text == "false");
}

/// A path needs nodes to start from, and a part without a type that is tested bare is a flag.
void settle_sorts(const Process& process, const XPathTree& tree, bool is_tested,
                  std::vector<Selection>& reads) {
  if (tree.kind == XPathTree::Kind::read) {
    Selection& read = reads[std::stoul(tree.text)];
    if (is_tested && read.variable != nothing && !process.variables[read.variable].is_declared)
      read.sort = Sort::boolean;
  }
  const bool needs_nodes = tree.kind == XPathTree::Kind::path || tree.text == "|" || tree.text == "count" ||
                           tree.text == "sum" || tree.text.find("name") != std::string::npos;
  const bool tests =
      tree.kind != XPathTree::Kind::step &&
      (tree.text == "and" || tree.text == "or" || tree.text == "not" || tree.text == "boolean" ||
       (is_comparison(tree) && std::ranges::any_of(tree.operands, is_truth_constant)));
  for (const XPathTree& operand : tree.operands) {
    settle_sorts(process, operand, tests, reads);
    if (needs_nodes && tree.kind != XPathTree::Kind::step && operand.kind == XPathTree::Kind::read)
      reads[std::stoul(operand.text)].sort = Sort::nodes;
  }
}

bool precedes_bracket(std::string_view name) {
  constexpr std::array others{"and", "or", "div", "mod", "text", "node", "comment", "processing-instruction"};
  return is_xpath_function(name) || std::ranges::count(others, name) != 0;
}

}  // namespace

std::optional<Activity::Kind> kind_of(xml::Element element) {
  using enum Activity::Kind;
  static const std::map<std::string_view, Activity::Kind> kinds{{"empty", empty},
                                                                {"opaqueActivity", empty},
                                                                {"assign", assign},
                                                                {"invoke", invoke},
                                                                {"receive", receive},
                                                                {"reply", reply},
                                                                {"wait", wait},
                                                                {"throw", raise},
                                                                {"rethrow", rethrow},
                                                                {"compensate", compensate},
                                                                {"compensateScope", compensate},
                                                                {"exit", exit},
                                                                {"terminate", exit},
                                                                {"sequence", sequence},
                                                                {"flow", flow},
                                                                {"if", choice},
                                                                {"switch", choice},
                                                                {"while", loop},
                                                                {"repeatUntil", repeat},
                                                                {"forEach", for_each},
                                                                {"pick", pick},
                                                                {"scope", scope}};
  const auto found = kinds.find(element.name());
  return found == kinds.end() ? std::nullopt : std::optional(found->second);
}

void allow_only(xml::Element parent, std::initializer_list<std::string_view> names) {
  for (const xml::Element child : parent.children()) {
    constexpr std::array<std::string_view, 4> link_ends{"sources", "source", "targets", "target"};
    const bool is_listed = std::ranges::count(names, child.name()) != 0 ||
                           (kind_of(child) && std::ranges::count(names, "*") != 0) ||
                           (kind_of(parent) && std::ranges::count(link_ends, child.name()) != 0);
    if (child.name() != "documentation" && (!is_listed || child.space() != parent.space()))
      child.fail(fmt::format("<{}> is not supported in <{}>", child.name(), parent.name()));
  }
}

bool is_bpel_space(std::string_view space) {
  return space.starts_with("http://docs.oasis-open.org/wsbpel/2.0/process/") ||
         (space.starts_with("http://schemas.xmlsoap.org/ws/") && space.ends_with("/business-process/"));
}

bool says_yes(xml::Element element, const char* attribute, bool otherwise) {
  const std::optional<std::string> value = element.attribute(attribute);
  if (value && value != "yes" && value != "no" && value != opaque_mark)
    element.fail(fmt::format("{} is \"yes\" or \"no\", not \"{}\"", attribute, *value));
  return value ? value == "yes" : otherwise;
}

VariableId DataReader::declare(Variable variable) {
  const auto id = static_cast<VariableId>(process_.variables.size());
  if (!variable.name.empty()) visible_variables.push_back(id);
  process_.variables.push_back(std::move(variable));
  return id;
}

Variable DataReader::typed(xml::Element at, const char* message, const char* element,
                           const char* type) const {
  const Part whole{"", name_in(at, element), name_in(at, type)};
  Variable variable =
      at.attribute(message)
          ? definitions_.message(name_in(at, message))
          : Variable{.type_name = at.attribute(element) ? whole.element : whole.type, .parts = {whole}};
  if (!variable.is_message)
    variable.type = definitions_.key_of(at.attribute(element) ? "element" : "type", variable.type_name);
  variable.place = at.place();
  return variable;
}

VariableId DataReader::named(xml::Element at, const std::string& name, bool is_set) const {
  std::vector<std::string_view> names;
  for (auto id = visible_variables.rbegin(); id != visible_variables.rend(); ++id) {
    const Variable& variable = process_.variables[*id];
    if (variable.properties.empty() == is_set) continue;
    if (variable.name == name) return *id;
    names.push_back(variable.name);
  }
  at.fail(fmt::format("there is no {} '{}' here", is_set ? "correlation set" : "variable", name),
          spelling_hint(name, names));
}

VariableId DataReader::variable(xml::Element at, const char* attribute, bool is_set) const {
  const std::optional<std::string> name = at.attribute(attribute);
  return name && name != opaque_mark ? named(at, *name, is_set) : nothing;
}

LinkId DataReader::link(xml::Element at, const std::string& name) const {
  for (auto id = visible_links.rbegin(); id != visible_links.rend(); ++id)
    if (process_.links[*id].name == name) return *id;
  at.fail(fmt::format("there is no link '{}' here", name),
          "a flow declares its links, and none may enter or leave a loop or a compensation handler");
}

Selection DataReader::select(xml::Element at, VariableId id, const std::string& part) {
  Variable& variable = process_.variables[id];
  if (!variable.is_declared && xml::is_name(part) && variable.find(part) == nullptr)
    variable.parts.push_back({part});
  const Part* const found = variable.find(part);
  if (found == nullptr && !part.empty())
    at.fail(fmt::format("the variable {} has no part '{}'", variable.name, part));
  return {.variable = id,
          .part = part,
          .sort = found == nullptr ? Sort::nodes : sort_of_type(definitions_.base_of(found->type))};
}

Selection DataReader::reference(xml::Element at, const std::string& text) {
  const std::size_t dot = text.find('.');
  return select(at, named(at, text.substr(0, dot)), dot == text.npos ? "" : text.substr(dot + 1));
}

Selection DataReader::property(xml::Element at, VariableId variable, const QualifiedName& name) {
  const std::string type = process_.variables[variable].type_name.local;
  const std::optional<xml::Element> alias = definitions_.alias(name, process_.variables[variable]);
  if (!alias)
    at.fail(fmt::format("the property {} has no alias for {}", name.local, type),
            "import the WSDL file that defines it, or name it with --wsdl");
  Selection selection =
      select(*alias, variable, process_.variables[variable].is_message ? alias->required("part") : "");
  selection.query = expression(*alias, "query");
  if (!selection.query.reads.empty()) alias->fail("the query of an alias cannot read variables");
  const std::optional<xml::Element> defined = definitions_.find("property", name);
  selection.sort = defined ? sort_of_type(definitions_.base_of(name_in(*defined, "type"))) : Sort::nodes;
  return selection;
}

Selection DataReader::call(xml::Element at, std::string_view function,
                           const std::vector<std::string>& arguments) {
  const std::size_t count = arguments.size();
  if (function == "getLinkStatus" && count == 1) return {.link = link(at, arguments[0])};
  if (function == "getVariableProperty" && count == 2)
    return property(at, named(at, arguments[0]), at.qualified(arguments[1]));
  if (function != "getVariableData" || count < 1 || count > 3)
    at.fail(fmt::format("{}() does not take {} arguments", function, count));
  Selection selection = select(at, named(at, arguments[0]), count > 1 ? arguments[1] : "");
  if (count > 2) selection.query = compile(at, xpath_tokens(at, arguments[2]));
  if (count > 2 || selection.sort != Sort::boolean) selection.sort = Sort::nodes;
  return selection;
}

Expression DataReader::compile(xml::Element at, std::vector<XPathToken> tokens, bool reads_links) {
  Expression result;
  const auto add_read = [&result](Selection selection) {
    result.tokens.push_back({TokenKind::read, std::to_string(result.reads.size())});
    result.reads.push_back(std::move(selection));
  };
  const std::size_t count = tokens.size();
  tokens.resize(count + 2);
  for (std::size_t next = 0; next < count; ++next) {
    XPathToken& token = tokens[next];
    const std::size_t colon = token.text.find(':');
    const std::string local = token.text.substr(colon + 1);
    if (token.kind == TokenKind::variable) {
      add_read(reads_links ? Selection{.link = link(at, token.text)} : reference(at, token.text));
    } else if (token.kind != TokenKind::name || !tokens[next + 1].is("(")) {
      if (token.kind == TokenKind::name && colon != token.text.npos)
        result.prefixes.emplace_back(token.text.substr(0, colon), at.qualified(token.text).space);
      result.tokens.push_back(token);
    } else if (local == "getVariableData" || local == "getVariableProperty" || local == "getLinkStatus") {
      std::vector<std::string> arguments;
      for (++next; tokens[next + 1].kind == TokenKind::string && (arguments.empty() || tokens[next].is(","));
           next += 2)
        arguments.push_back(tokens[next + 1].text);
      if (!tokens[next].is(")")) at.fail(local + "() is supported with quoted strings as its arguments");
      add_read(call(at, local, arguments));
    } else {
      const std::string space = colon == token.text.npos ? "" : at.qualified(token.text).space;
      const bool is_foreign = !space.empty() && !is_bpel_space(space) && !space.ends_with("/xpath-functions");
      if (is_foreign || !precedes_bracket(local))
        at.fail(fmt::format("the function {}() is not supported", token.text));
      result.tokens.push_back({TokenKind::name, local});
    }
  }
  if (result.tokens.empty()) return result;
  result.tree = xpath_tree(at, result.tokens);
  result.text = xpath_text(result.tree);
  settle_sorts(process_, result.tree, false, result.reads);
  return result;
}

Expression DataReader::expression(xml::Element parent, const char* name) {
  const std::optional<std::string> attribute = parent.attribute(name);
  const std::optional<xml::Element> child = parent.child(name);
  if (attribute == opaque_mark || (child && is_marked_opaque(*child))) return {.is_opaque = true};
  if (!attribute && !child) return {};
  const xml::Element at = attribute ? parent : *child;
  const std::string_view role = name;
  Expression result = compile(at, xpath_tokens(at, attribute.value_or(at.text())), role == "joinCondition");
  if (role.ends_with("ondition")) settle_sorts(process_, result.tree, true, result.reads);
  return result;
}

Selection DataReader::by_attributes(xml::Element at) {
  if (at.attribute("partnerLink")) at.fail("the assignment of endpoints is not supported");
  const VariableId id = variable(at, "variable");
  if (id == nothing) return {};
  if (at.attribute("property")) return property(at, id, name_in(at, "property"));
  Selection selection = select(at, id, at.attribute("part").value_or(""));
  selection.query = expression(at, "query");
  return selection;
}

Copy DataReader::source(xml::Element from) {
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
    if (elements.size() > 1) holder.fail("a literal is text or one element");
    result.literal = elements.empty() ? Piece{holder.text()} : Piece{xml::canonical(elements[0]), true};
  } else {
    result.expression = compile(from, xpath_tokens(from, from.text()));
    if (!result.expression.is_given()) from.fail("<from> is empty");
  }
  if (result.expression.tokens.size() == 1 && result.expression.reads.size() == 1 &&
      result.expression.reads[0].link == nothing)
    result.source = std::exchange(result.expression, {}).reads[0];
  return result;
}

Copy DataReader::copy(xml::Element element) {
  allow_only(element, {"from", "opaqueFrom", "to"});
  const std::optional<xml::Element> from = element.child(element.child("from") ? "from" : "opaqueFrom");
  const std::optional<xml::Element> to = element.child("to");
  if (!from || !to) element.fail("<copy> needs <from> and <to>");
  Copy result = source(*from);
  result.keeps_source_name = says_yes(element, "keepSrcElementName");
  result.may_find_nothing = says_yes(element, "ignoreMissingFromData");
  result.target = by_attributes(*to);
  if (result.target.variable != nothing) return result;
  std::vector<XPathToken> tokens = xpath_tokens(*to, to->text());
  if (tokens.empty() || tokens[0].kind != TokenKind::variable) to->fail("<to> must begin with a variable");
  result.target = reference(*to, tokens[0].text);
  if (tokens.size() == 1) return result;
  tokens[0] = {TokenKind::symbol, "."};
  if (tokens[1].is("["))
    tokens.insert(tokens.erase(tokens.begin()),
                  {{TokenKind::name, "self"}, {TokenKind::symbol, "::"}, {TokenKind::symbol, "*"}});
  if (tokens[1].is("/")) tokens.erase(tokens.begin(), tokens.begin() + 2);
  result.target.query = compile(*to, std::move(tokens));
  return result;
}

}  // namespace trawl::bpel
