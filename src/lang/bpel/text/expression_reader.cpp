#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/text/data_reader.hpp"
#include "lang/bpel/text/xpath.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

using TokenKind = XPathToken::Kind;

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

bool is_qualified_name(const std::string& text) {
  const std::size_t colon = text.find(':');
  return xml::is_name(text.substr(colon + 1)) && xml::is_name(text.substr(0, colon));
}

/// A predicate has a node to start from.
bool needs_context(const XPathTree& tree) {
  return tree.kind == XPathTree::Kind::context || tree.kind == XPathTree::Kind::root ||
         (tree.kind != XPathTree::Kind::step && std::ranges::any_of(tree.operands, needs_context));
}

/// Checks each call of a style sheet, and turns its address into a path.
void settle_transforms(xml::Element at, XPathTree& tree) {
  std::vector<XPathTree>& operands = tree.operands;
  for (XPathTree& operand : operands) settle_transforms(at, operand);
  if (tree.kind != XPathTree::Kind::call || tree.text != transform_function) return;
  if (operands.empty() || operands[0].kind != XPathTree::Kind::string)
    refuse(at, 39, "doXslTransform() takes the address of its style sheet as a quoted string");
  if (operands.size() % 2 != 0)
    refuse(at, 40, "doXslTransform() takes a source, and then pairs of a name and a value");
  for (std::size_t index = 2; index < operands.size(); index += 2) {
    if (operands[index].kind != XPathTree::Kind::string || !is_qualified_name(operands[index].text))
      refuse(at, 41, "doXslTransform() takes the name of each parameter as a quoted string");
    if (const QualifiedName name = at.qualified(operands[index].text); name.local != operands[index].text)
      operands[index].text = fmt::format("{{{}}}{}", name.space, name.local);
  }
  operands[0].text = local_path(at, operands[0].text);
}

/// Whether it gives a variable its first value, in a scope that holds a start activity.
bool is_first_value_at_start(xml::Element at) {
  return at.name() == "from" && at.parent()->name() == "variable" &&
         std::ranges::any_of(descendants(at.parent()->parent()->parent().value_or(at)),
                             [](xml::Element one) { return says_yes(one, "createInstance"); });
}

LinkId incoming_link(xml::Element at, const Process& process, const std::vector<LinkId>& incoming,
                     const std::string& name) {
  for (const LinkId link : incoming)
    if (process.links[link].name == name) return link;
  refuse(at, 73, fmt::format("'{}' is no link into the activity of a join condition", name));
}

}  // namespace

/// A value of a simple type has no elements, and a whole message is no node. Only the drafts of version 2.0
/// wrote `$message/part` for `$message.part`.
void DataReader::settle_path_starts(xml::Element at, std::vector<XPathToken>& tokens) {
  for (std::size_t index = 0; index + 2 < tokens.size(); ++index) {
    XPathToken& token = tokens[index];
    const XPathToken& next = tokens[index + 1];
    if (token.kind != TokenKind::variable || !(next.is("/") || next.is("//") || next.is("["))) continue;
    const Selection start = reference(at, token.text);
    if (start.is_simple && !next.is("[") && !tokens[index + 2].is("text") && !tokens[index + 2].is("."))
      at.fail(fmt::format("${} has a simple type, so a path can find nothing within it", token.text),
              "declare it with an element or a complex type");
    const Variable& variable = process_.variables[start.variable];
    if (!start.part.empty() || !variable.is_message || !variable.is_declared || variable.parts.empty())
      continue;
    const Part* const part = variable.find(tokens[index + 2].text);
    if (dialect_.is_second || !next.is("/") || part == nullptr || !part->element.local.empty())
      at.fail(fmt::format("a path cannot begin at the whole message {}", variable.name),
              fmt::format("name its part, as in ${}.{}", variable.name,
                          part != nullptr ? part->name : variable.parts[0].name));
    token.text += '.' + part->name;
    const auto step = tokens.begin() + static_cast<std::ptrdiff_t>(index) + 1;
    tokens.erase(step, step + 2);
  }
}

Selection DataReader::reference(xml::Element at, const std::string& text) {
  const std::size_t dot = text.find('.');
  return select(at, named(at, text.substr(0, dot)), dot == text.npos ? "" : text.substr(dot + 1));
}

Selection DataReader::call(xml::Element at, std::string_view function,
                           const std::vector<std::string>& arguments) {
  const std::size_t count = arguments.size();
  if (function == "getLinkStatus" && count == 1)
    return {.link = incoming_link(at, process_, incoming_, arguments[0])};
  if (function == "getVariableProperty" && count == 2) {
    if (!is_qualified_name(arguments[1]))
      refuse(at, 31, fmt::format("'{}' is not the name of a property", arguments[1]));
    return property(at, named(at, arguments[0]), at.qualified(arguments[1]));
  }
  if (function != "getVariableData" || count < 1 || count > 3)
    at.fail(fmt::format("{}() does not take {} arguments", function, count));
  Selection selection = select(at, named(at, arguments[0]), count > 1 ? arguments[1] : "");
  if (count > 2) selection.query = compile(at, xpath_tokens(at, arguments[2]), Role::query);
  if (count > 2 || selection.sort != Sort::boolean) selection.sort = Sort::nodes;
  return selection;
}

Expression DataReader::compile(xml::Element at, std::vector<XPathToken> tokens, Role role) {
  Expression result;
  const auto add_read = [&result](Selection selection) {
    result.tokens.push_back({TokenKind::read, std::to_string(result.reads.size())});
    result.reads.push_back(std::move(selection));
  };
  if (role != Role::join) settle_path_starts(at, tokens);
  const std::size_t count = tokens.size();
  tokens.resize(count + 2);
  for (std::size_t next = 0; next < count; ++next) {
    XPathToken& token = tokens[next];
    const std::size_t colon = token.text.find(':');
    const std::string local = token.text.substr(colon + 1);
    if (token.kind == TokenKind::variable) {
      add_read(role == Role::join ? Selection{.link = incoming_link(at, process_, incoming_, token.text)}
                                  : reference(at, token.text));
    } else if (token.kind != TokenKind::name || !tokens[next + 1].is("(")) {
      if (token.kind == TokenKind::name && colon != token.text.npos)
        result.prefixes.emplace_back(token.text.substr(0, colon), at.qualified(token.text).space);
      result.tokens.push_back(token);
    } else if (role == Role::join &&
               (local == "getVariableProperty" || local == "doXslTransform" || local == "getVariableData")) {
      refuse(at, 28, fmt::format("a join condition cannot call {}()", local));
    } else if (local == "doXslTransform") {
      result.tokens.push_back({TokenKind::name, transform_function});
    } else if (local == "getVariableData" || local == "getVariableProperty" || local == "getLinkStatus") {
      std::vector<std::string> arguments;
      for (++next; tokens[next + 1].kind == TokenKind::string && (arguments.empty() || tokens[next].is(","));
           next += 2)
        arguments.push_back(tokens[next + 1].text);
      if (!tokens[next].is(")")) refuse(at, 30, local + "() takes quoted strings as its arguments");
      add_read(call(at, local, arguments));
    } else {
      const std::string space = colon == token.text.npos ? "" : at.qualified(token.text).space;
      const bool is_foreign = !space.empty() && !is_bpel_space(space) && !space.ends_with("/xpath-functions");
      // No function that is supported can give two results for the same arguments.
      if ((is_foreign || !precedes_bracket(local)) && is_first_value_at_start(at))
        refuse(at, 26,
               fmt::format("the function {}() is not known to be idempotent, and not supported", token.text));
      if (is_foreign || !precedes_bracket(local))
        at.fail(fmt::format("the function {}() is not supported", token.text));
      result.tokens.push_back({TokenKind::name, local});
    }
  }
  if (result.tokens.empty()) return result;
  result.tree = xpath_tree(at, result.tokens);
  settle_transforms(at, result.tree);
  if (dialect_.is_strict && role != Role::query && needs_context(result.tree))
    refuse(at, 27, "a path in an expression must begin with a variable",
           "a text needs quotes, and a truth value is true() or false()");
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
  const std::string_view use = name;
  Expression result = compile(at, xpath_tokens(at, attribute.value_or(at.text())),
                              use == "joinCondition" ? Role::join
                              : use == "query"       ? Role::query
                                                     : Role::value);
  // Editors leave an empty query where the user has typed none.
  result.is_blank = dialect_.is_executable && use != "query" && result.text.empty();
  if (use.ends_with("ondition")) settle_sorts(process_, result.tree, true, result.reads);
  return result;
}

Expression DataReader::join_condition(xml::Element parent, const std::vector<LinkId>& incoming) {
  incoming_ = incoming;
  Expression result = expression(parent, "joinCondition");
  incoming_.clear();
  return result;
}

}  // namespace trawl::bpel
