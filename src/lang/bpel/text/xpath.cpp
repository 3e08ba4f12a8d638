#include "lang/bpel/text/xpath.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/rules/rules.hpp"

namespace trawl::bpel {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) {
  return std::isalpha(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

std::size_t name_end(std::string_view text, std::size_t at) {
  const auto continues = [](char c) { return starts_name(c) || is_digit(c) || c == '.' || c == '-'; };
  while (at < text.size() && continues(text[at])) ++at;
  return at;
}

std::size_t qualified_name_end(std::string_view text, std::size_t start) {
  const std::size_t at = name_end(text, start);
  if (text.substr(at).starts_with(":*")) return at + 2;
  return at + 1 < text.size() && text[at] == ':' && starts_name(text[at + 1]) ? name_end(text, at + 1) : at;
}

}  // namespace

void require_xpath(xml::Element at) {
  for (const char* const attribute : {"expressionLanguage", "queryLanguage"})
    if (const std::string language = at.attribute(attribute).value_or("xpath");
        language.find("xpath") == language.npos)
      refuse(at, 4, fmt::format("the language {} is not supported", language));
}

std::vector<XPathToken> xpath_tokens(xml::Element at, std::string_view text) {
  using enum XPathToken::Kind;
  require_xpath(at);
  std::vector<XPathToken> tokens;
  for (std::size_t size = 0; !(text = xml::trimmed(text.substr(size))).empty();) {
    const char first = text[0];
    if (tokens.size() == longest_expression)
      at.fail(fmt::format("this expression has more than {} tokens", longest_expression));
    if (first == '"' || first == '\'') {
      size = text.find(first, 1) + 1;
      if (size == 0) at.fail("a string in this expression is not closed");
      tokens.push_back({string, std::string(text.substr(1, size - 2))});
    } else if (first == '$') {
      size = qualified_name_end(text, 1);
      tokens.push_back({variable, std::string(text.substr(1, size - 1))});
    } else {
      const bool is_number = is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]));
      constexpr std::array pairs{"!=", "<=", ">=", "//", "::", ".."};
      size = is_number ? text.find_first_not_of("0123456789.")
             : starts_name(first)
                 ? qualified_name_end(text, 0)
                 : 1 + static_cast<std::size_t>(std::ranges::count(pairs, text.substr(0, 2)));
      size = std::min(size, text.size());
      tokens.push_back({is_number            ? number
                        : starts_name(first) ? name
                                             : symbol,
                        std::string(text.substr(0, size))});
    }
  }
  return tokens;
}

QualifiedName name_in_path(const Expression& expression, const std::string& text) {
  const std::size_t colon = text.find(':');
  QualifiedName name{"", text.substr(colon + 1)};
  for (const auto& [prefix, space] : expression.prefixes)
    if (colon != text.npos && prefix == text.substr(0, colon)) name.space = space;
  return name;
}

std::optional<double> constant_number(const Expression& expression) {
  if (expression.text.empty() || !expression.reads.empty()) return {};
  try {
    const double number = xml::evaluate(expression.text, nullptr, {}, {}).number;
    return std::isfinite(number) ? std::optional(number) : std::nullopt;
  } catch (const xml::PathError&) {
    return {};
  }
}

bool gives_element(const Expression& expression) {
  if (expression.tree.kind != XPathTree::Kind::path) return false;
  const XPathTree& last = expression.tree.operands.back();
  return last.axis == "child" && !last.text.ends_with(')');
}

bool gives_text_node(const Expression& expression) {
  return expression.tree.kind == XPathTree::Kind::path && expression.tree.operands.back().text == "text()";
}

bool gives_element(const Selection& selection) {
  return selection.query.is_given() ? gives_element(selection.query) : !selection.is_simple;
}

bool copies_element(const Copy& copy) {
  if (copy.literal) return copy.literal->is_element;
  if (copy.source.variable != nothing) return gives_element(copy.source);
  return copy.expression.is_opaque || gives_element(copy.expression);
}

PlainPath plain_path(const Expression& expression) {
  const std::vector<XPathToken>& tokens = expression.tokens;
  std::size_t first = !tokens.empty() && tokens[0].is("/") ? 3 : 0;
  PlainPath path;
  for (; first < tokens.size() && tokens[first].kind == XPathToken::Kind::name; first += 2) {
    const std::string& text = tokens[first].text;
    path.is_all = first + 1 == tokens.size() && !text.ends_with('*');
    if (text.ends_with('*') || (!path.is_all && (tokens[first + 1].is("(") || tokens[first + 1].is("::"))))
      break;
    path.steps.push_back(name_in_path(expression, text));
    if (path.is_all || !tokens[first + 1].is("/")) break;
  }
  return path;
}

}  // namespace trawl::bpel
