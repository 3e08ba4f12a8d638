#include "lang/iolts/dot_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/diagnostic.hpp"

namespace trawl::iolts {
namespace {

constexpr std::size_t deepest_subgraph = 500;

struct DotToken {
  enum class Kind : std::uint8_t { end, symbol, word, quoted, html };
  Kind kind = Kind::end;
  std::string text;
  std::uint32_t line = 1;

  [[nodiscard]] bool is_name() const { return kind >= Kind::word; }
};

std::string lowered(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

/// The project's lexer has no strings of several lines, and none in angle brackets.
class DotLexer {
 public:
  DotLexer(const std::string& file, std::string_view text) : file_(file), rest_(text) {}

  [[noreturn]] void fail(std::uint32_t line, std::string message) const {
    throw InputError(Diagnostic{{file_, line}, std::move(message)});
  }

  DotToken next() {
    skip_space();
    const std::uint32_t line = line_;
    if (rest_.empty()) return {.line = line};
    if (rest_.front() == '"') return {DotToken::Kind::quoted, quoted(), line};
    if (rest_.front() == '<') return {DotToken::Kind::html, html(), line};
    if (rest_.starts_with("->") || rest_.starts_with("--")) return {DotToken::Kind::symbol, take(2), line};
    std::size_t size = rest_.front() == '-' ? 1 : 0;
    const auto is_letter = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c >= 0x80;
    };
    while (size < rest_.size() && is_letter(rest_[size])) ++size;
    return {size == 0 ? DotToken::Kind::symbol : DotToken::Kind::word, take(std::max<std::size_t>(size, 1)),
            line};
  }

 private:
  std::string take(std::size_t size) {
    std::string taken(rest_.substr(0, size));
    rest_.remove_prefix(taken.size());
    line_ += static_cast<std::uint32_t>(std::ranges::count(taken, '\n'));
    return taken;
  }

  void skip_space() {
    for (;;) {
      take(rest_.find_first_not_of(" \t\n"));
      if (rest_.starts_with("//") || rest_.starts_with('#')) {
        take(rest_.find('\n'));
      } else if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        if (end == rest_.npos) fail(line_, "this comment is not closed");
        take(end + 2);
      } else {
        return;
      }
    }
  }

  std::string quoted() {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size()) fail(line_, "this string is not closed");
    return take(end + 1).substr(1, end - 1);
  }

  std::string html() {
    std::size_t end = 1;
    for (std::size_t depth = 1; depth > 0; ++end) {
      if (end == rest_.size()) fail(line_, "this label in angle brackets is not closed");
      if (rest_[end] == '<') ++depth;
      if (rest_[end] == '>') --depth;
    }
    return take(end).substr(1, end - 2);
  }

  const std::string& file_;
  std::string_view rest_;
  std::uint32_t line_ = 1;
};

/// Takes an entity, or else one character, off the front.
char take_character(std::string_view& text) {
  constexpr std::pair<std::string_view, char> entities[] = {
      {"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&#39;", '\''}, {"&nbsp;", ' '}};
  for (const auto& [entity, letter] : entities)
    if (text.starts_with(entity)) return text.remove_prefix(entity.size()), letter;
  return std::exchange(text, text.substr(1)).front();
}

std::vector<std::string> lines_of(const DotToken& label) {
  std::vector<std::string> lines(1);
  for (std::string_view rest = label.text; !rest.empty();) {
    if (label.kind == DotToken::Kind::html && rest.front() == '<') {
      const std::string tag = lowered(std::string(rest.substr(0, rest.find('>'))));
      rest.remove_prefix(std::min(rest.size(), tag.size() + 1));
      if (tag.starts_with("<br") || tag.starts_with("</tr")) lines.emplace_back();
      if (tag.starts_with("</td")) lines.back() += ' ';
    } else if (label.kind == DotToken::Kind::quoted && rest.front() == '\\' && rest.size() > 1) {
      const char escaped = rest[1];
      rest.remove_prefix(2);
      if (escaped == 'n' || escaped == 'l' || escaped == 'r')
        lines.emplace_back();
      else if (escaped != '\n')
        lines.back() += escaped;
    } else if (const char letter = take_character(rest); letter != '\n') {
      lines.back() += letter;
    } else if (label.kind == DotToken::Kind::quoted) {
      lines.emplace_back();
    }
  }
  std::erase_if(lines, [](const std::string& line) { return line.find_first_not_of(" \t") == line.npos; });
  return lines;
}

class DotParser {
 public:
  DotParser(const std::string& file, std::string_view text) : lexer_(file, text), token_(lexer_.next()) {}

  DotGraph read() && {
    accept("strict");
    expect("digraph");
    if (token_.is_name()) take();
    block(0);
    if (token_.kind != DotToken::Kind::end) expected("the end of the file");
    // What an arrow leads to is a state, however it is drawn.
    for (const DotGraph::Arrow& arrow : graph_.arrows) looks_[arrow.to] = {};
    for (std::size_t i = 0; i < looks_.size(); ++i)
      graph_.nodes[i].is_invisible |= looks_[i].has_no_outline || looks_[i].is_hidden;
    return std::move(graph_);
  }

 private:
  using Attributes = std::map<std::string, DotToken>;

  /// Whether a node can be seen. The other attributes do not count.
  struct Looks {
    bool has_no_outline = false, is_hidden = false;

    void take(Attributes given) {
      if (const std::string& shape = given["shape"].text; !shape.empty())
        has_no_outline = shape == "none" || shape == "point" || shape == "plaintext" || shape == "plain";
      if (const std::string& style = given["style"].text; !style.empty())
        is_hidden = style.starts_with("invis");
    }
  };

  DotToken take() { return std::exchange(token_, lexer_.next()); }
  bool at(std::string_view text) const {
    return token_.kind <= DotToken::Kind::word && lowered(token_.text) == text;
  }
  bool accept(std::string_view text) { return at(text) && (take(), true); }
  void expect(std::string_view text) {
    if (!accept(text)) expected(fmt::format("'{}'", text));
  }
  [[noreturn]] void expected(std::string_view what) const {
    lexer_.fail(token_.line, token_.kind == DotToken::Kind::end
                                 ? fmt::format("expected {}, found the end of the file", what)
                                 : fmt::format("expected {}, found '{:.40}'", what, token_.text));
  }

  DotToken name() {
    if (!token_.is_name()) expected("a name");
    DotToken first = take();
    while (first.kind == DotToken::Kind::quoted && accept("+")) first.text += take().text;
    return first;
  }

  Attributes attributes() {
    Attributes all;
    while (accept("["))
      while (!accept("]")) {
        const std::string key = name().text;
        if (accept("=")) all[key] = name();
        if (!accept(",")) accept(";");
      }
    return all;
  }

  void block(std::size_t depth) {
    if (depth > deepest_subgraph)
      lexer_.fail(token_.line, fmt::format("subgraphs nest deeper than the limit of {}", deepest_subgraph));
    const Looks outer = defaults_;
    for (expect("{"); !accept("}"); accept(";")) {
      if (accept("subgraph") && token_.is_name()) take();
      if (at("{"))
        block(depth + 1);
      else if (accept("node"))
        defaults_.take(attributes());
      else if (accept("graph") || accept("edge"))
        attributes();
      else if (!at(";"))
        statement();
    }
    defaults_ = outer;
  }

  std::uint32_t node(const DotToken& token) {
    while (accept(":")) name();  // a port
    const auto [entry, is_new] = numbers_.try_emplace(token.text, graph_.nodes.size());
    if (is_new) {
      graph_.nodes.push_back({token.text, token.text.empty() || token.text.starts_with("__start")});
      looks_.push_back(defaults_);
    }
    return entry->second;
  }

  void statement() {
    const DotToken first = name();
    if (accept("=")) return void(name());
    std::vector<std::uint32_t> path{node(first)};
    while (accept("->")) path.push_back(node(name()));
    Attributes own = attributes();
    for (std::size_t i = 1; i < path.size(); ++i)
      graph_.arrows.push_back({path[i - 1], path[i], first.line, lines_of(own["label"])});
    if (path.size() != 1) return;
    if (lowered(own["initial"].text) == "true") graph_.nodes[path.front()].marked_initial_at = first.line;
    looks_[path.front()].take(std::move(own));
  }

  DotLexer lexer_;
  DotToken token_;
  DotGraph graph_;
  Looks defaults_;  ///< of the nodes that are yet to be named
  std::vector<Looks> looks_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
};

}  // namespace

DotGraph read_dot(const std::string& file, std::string_view text) { return DotParser(file, text).read(); }

}  // namespace trawl::iolts
