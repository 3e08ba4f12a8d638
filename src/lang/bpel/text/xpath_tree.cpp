#include "lang/bpel/text/xpath_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/xml/path.hpp"

namespace trawl::bpel {
namespace {

using TreeKind = XPathTree::Kind;

struct Signature {
  Sort result;
  Sort first = Sort::nodes;
  Sort others = Sort::nodes;
};

const Signature* signature_of(std::string_view function) {
  using enum Sort;
  static const std::map<std::string_view, Signature> all{{"last", {number}},
                                                         {"position", {number}},
                                                         {"count", {number}},
                                                         {"id", {nodes}},
                                                         {"local-name", {string}},
                                                         {"namespace-uri", {string}},
                                                         {"name", {string}},
                                                         {"string", {string}},
                                                         {"concat", {string, string, string}},
                                                         {"starts-with", {boolean, string, string}},
                                                         {"contains", {boolean, string, string}},
                                                         {"substring-before", {string, string, string}},
                                                         {"substring-after", {string, string, string}},
                                                         {"substring", {string, string, number}},
                                                         {"string-length", {number, string}},
                                                         {"normalize-space", {string, string}},
                                                         {"translate", {string, string, string}},
                                                         {"boolean", {boolean, boolean}},
                                                         {"not", {boolean, boolean}},
                                                         {"true", {boolean}},
                                                         {"false", {boolean}},
                                                         {"lang", {boolean, string}},
                                                         {"number", {number}},
                                                         {typed_function, {number, string}},
                                                         {"sum", {number}},
                                                         {"floor", {number, number}},
                                                         {"ceiling", {number, number}},
                                                         {"round", {number, number}}};
  const auto found = all.find(function);
  return found == all.end() ? nullptr : &found->second;
}

constexpr int equality_level = 3, order_level = 4, minus_level = 7, union_level = 8;

/// How tightly a binary operator binds; 0 for anything else.
int level_of(std::string_view spelling) {
  static const std::map<std::string_view, int> levels{
      {"or", 1}, {"and", 2}, {"=", 3}, {"!=", 3}, {"<", 4},   {"<=", 4},  {">", 4},
      {">=", 4}, {"+", 5},   {"-", 5}, {"*", 6},  {"div", 6}, {"mod", 6}, {"|", union_level}};
  const auto found = levels.find(spelling);
  return found == levels.end() ? 0 : found->second;
}

class TreeParser {
 public:
  TreeParser(xml::Element at, std::span<const XPathToken> tokens) : at_(at), rest_(tokens) {}

  XPathTree whole() {
    XPathTree tree = infix(1);
    if (!rest_.empty()) refuse();
    return tree;
  }

 private:
  using Token = XPathToken::Kind;
  static constexpr std::size_t deepest = 200;

  [[noreturn]] void refuse() const { at_.fail("this is no expression of XPath 1.0"); }
  bool sees(std::string_view spelling, std::size_t ahead = 0) const {
    return ahead < rest_.size() && rest_[ahead].is(spelling);
  }
  bool sees(Token kind) const { return !rest_.empty() && rest_[0].kind == kind; }
  const std::string& take() {
    if (rest_.empty()) refuse();
    return std::exchange(rest_, rest_.subspan(1))[0].text;
  }
  bool accept(std::string_view spelling) { return sees(spelling) && (take(), true); }
  void expect(std::string_view spelling) {
    if (!accept(spelling)) refuse();
  }

  XPathTree infix(int loosest) {
    if (++depth_ > deepest) at_.fail(fmt::format("this expression nests more than {} deep", deepest));
    XPathTree left = accept("-") ? XPathTree{TreeKind::operation, "-", {infix(minus_level)}} : path();
    while ((sees(Token::name) || sees(Token::symbol)) && level_of(rest_[0].text) >= loosest) {
      XPathTree both{TreeKind::operation, take()};
      both.operands.push_back(std::move(left));
      both.operands.push_back(infix(level_of(both.text) + 1));
      left = std::move(both);
    }
    --depth_;
    return left;
  }

  bool sees_node_type() const {
    return sees("(", 1) &&
           (sees("text") || sees("node") || sees("comment") || sees("processing-instruction"));
  }

  std::optional<XPathTree> primary() {
    if (sees(Token::string)) return XPathTree{TreeKind::string, take()};
    if (sees(Token::read)) return XPathTree{TreeKind::read, take()};
    if (sees(Token::number)) {
      if (std::isnan(xml::number_value(rest_[0].text))) refuse();
      return XPathTree{TreeKind::number, take()};
    }
    if (accept("(")) {
      XPathTree inner = infix(1);
      expect(")");
      return inner;
    }
    if (!sees(Token::name) || !sees("(", 1) || sees_node_type()) return {};
    XPathTree call{TreeKind::call, take()};
    for (take(); !accept(")");) {
      if (!call.operands.empty()) expect(",");
      call.operands.push_back(infix(1));
    }
    return call;
  }

  XPathTree with_predicates(XPathTree step) {
    while (accept("[")) {
      step.operands.push_back(infix(1));
      expect("]");
    }
    return step;
  }

  XPathTree step() {
    if (sees(".") || sees("..")) return {TreeKind::step, "node()", {}, take() == "." ? "self" : "parent"};
    XPathTree found{.kind = TreeKind::step, .axis = accept("@") ? "attribute" : "child"};
    if (sees("::", 1)) {
      found.axis = take();
      take();
    }
    if (sees_node_type()) {
      found.text = take() + "()";
      take();
      if (sees(Token::string))
        found.text.insert(found.text.size() - 1, xpath_text({TreeKind::string, take()}));
      expect(")");
    } else {
      if (!sees(Token::name) && !sees("*")) refuse();
      found.text = take();
    }
    return with_predicates(std::move(found));
  }

  XPathTree path() {
    XPathTree whole{TreeKind::path};
    if (std::optional<XPathTree> start = primary()) {
      if (!sees("[") && !sees("/") && !sees("//")) return std::move(*start);
      whole.operands.push_back(std::move(*start));
      if (sees("[")) whole.operands.push_back(with_predicates({TreeKind::step}));
    } else if (sees("/") || sees("//")) {
      whole.operands.push_back({TreeKind::root});
      const bool goes_on = rest_.size() > 1 && (rest_[1].kind == Token::name || sees("*", 1) ||
                                                sees("@", 1) || sees(".", 1) || sees("..", 1));
      if (!goes_on) expect("/");
    } else {
      whole.operands.push_back({TreeKind::context});
      whole.operands.push_back(step());
    }
    while (sees("/") || sees("//")) {
      if (take() == "//") whole.operands.push_back({TreeKind::step, "node()", {}, "descendant-or-self"});
      whole.operands.push_back(step());
    }
    return whole;
  }

  xml::Element at_;
  std::span<const XPathToken> rest_;
  std::size_t depth_ = 0;
};

std::string quoted_text(const std::string& text) {
  const std::size_t quote = text.find('"');
  if (quote == text.npos) return '"' + text + '"';
  std::string pieces = "concat(\"";
  for (const char c : text) pieces += c == '"' ? std::string("\",'\"',\"") : std::string(1, c);
  return pieces + "\")";
}

std::string converted_text(const XPathTree& tree, Sort sort) {
  if (sort == sort_of(tree) || (sort != Sort::number && sort != Sort::string)) return xpath_text(tree);
  return fmt::format("{}({})", sort == Sort::number ? "number" : "string", xpath_text(tree));
}

std::string operation_text(const XPathTree& tree) {
  const std::vector<XPathTree>& operands = tree.operands;
  if (is_comparison(tree))
    return fmt::format("compare({},\"{}\",{})", xpath_text(operands[0]), tree.text, xpath_text(operands[1]));
  const auto operand = [&](std::size_t index) {
    const XPathTree& one = operands[index];
    // A long sum needs no brackets, which libxml2 nests only so deep.
    const bool is_chained =
        index + 1 < operands.size() && one.operands.size() == 2 && level_of(one.text) == level_of(tree.text);
    const std::string text = converted_text(one, sort_of(tree));
    return one.kind != TreeKind::operation || is_chained ? text : '(' + text + ')';
  };
  return operands.size() == 1 ? '-' + operand(0) : fmt::format("{} {} {}", operand(0), tree.text, operand(1));
}

std::string path_text(const XPathTree& tree) {
  const XPathTree& start = tree.operands[0];
  if (tree.operands.size() == 1) return "(/)";
  std::string text = start.kind == TreeKind::root      ? ""
                     : start.kind == TreeKind::context ? "."
                                                       : '(' + xpath_text(start) + ')';
  for (const XPathTree& step : std::span(tree.operands).subspan(1)) {
    if (!step.axis.empty()) text += fmt::format("/{}::{}", step.axis, step.text);
    for (const XPathTree& predicate : step.operands) text += '[' + xpath_text(predicate) + ']';
  }
  return text;
}

}  // namespace

XPathTree xpath_tree(xml::Element at, std::span<const XPathToken> tokens) {
  XPathTree tree = TreeParser(at, tokens).whole();
  if (!xml::is_xpath(xpath_text(tree))) at.fail("this is no expression of XPath 1.0");
  return tree;
}

std::string xpath_text(const XPathTree& tree) {
  switch (tree.kind) {
    case TreeKind::string:
      return quoted_text(tree.text);
    case TreeKind::number:
      // Short whole numbers are read exactly.
      return tree.text.size() < 10 && tree.text.find_first_not_of("0123456789") == tree.text.npos
                 ? tree.text
                 : fmt::format("number(\"{}\")", tree.text);
    case TreeKind::read:
      return "$_" + tree.text;
    case TreeKind::operation:
      return operation_text(tree);
    case TreeKind::path:
      return path_text(tree);
    default:
      break;
  }
  std::string arguments;
  for (std::size_t index = 0; index < tree.operands.size(); ++index)
    arguments +=
        (index == 0 ? "" : ",") + converted_text(tree.operands[index], sort_of_argument(tree.text, index));
  return fmt::format("{}({})", tree.text, arguments);
}

Sort sort_of(const XPathTree& tree) {
  if (tree.kind == TreeKind::string) return Sort::string;
  if (tree.kind == TreeKind::number) return Sort::number;
  if (const Signature* const signature = tree.kind == TreeKind::call ? signature_of(tree.text) : nullptr)
    return signature->result;
  if (tree.kind != TreeKind::operation || tree.text == "|") return Sort::nodes;
  return level_of(tree.text) <= order_level ? Sort::boolean : Sort::number;
}

Sort sort_of_argument(std::string_view function, std::size_t index) {
  const Signature* const signature = signature_of(function);
  return signature == nullptr ? Sort::nodes : index == 0 ? signature->first : signature->others;
}

bool is_xpath_function(std::string_view name) {
  return name != typed_function && signature_of(name) != nullptr;
}

bool is_comparison(const XPathTree& tree) {
  return tree.kind == TreeKind::operation &&
         (level_of(tree.text) == equality_level || level_of(tree.text) == order_level);
}

}  // namespace trawl::bpel
