#include "jobs/audit/audit_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/token_cursor.hpp"

namespace trawl::audit {
namespace {

using abstraction::ValueRange;

/// The text from the first token to the last, as it was written.
std::string text_between(const Token& first, const Token& last) {
  return {first.text.data(), last.text.data() + last.text.size()};
}

/// Reads one line into the file.
class DeclarationParser {
 public:
  DeclarationParser(std::span<const Token> line, const SourceMap& sources, AuditFile& file)
      : in_(line, sources), sources_(sources), file_(file) {}

  void parse() {
    const Token& keyword = in_.peek();
    if (in_.accept("start")) {
      start(keyword);
    } else if (in_.accept("ignore")) {
      exemption();
    } else if (in_.accept("precondition")) {
      file_.preconditions.push_back(expression());
    } else if (in_.at("pair") || in_.at("loose") || in_.at("repeated")) {
      pair();
    } else if (in_.accept("final")) {
      if (file_.final) refuse_second(keyword, file_.final->origin, "join the conditions with ||");
      file_.final = expression();
    } else if (in_.accept("invariant")) {
      file_.invariants.push_back(expression());
    } else if (in_.accept("abstract")) {
      abstract_variable();
    } else {
      const std::string hint = spelling_hint(
          keyword.text,
          {"start", "ignore", "precondition", "pair", "loose", "repeated", "final", "invariant", "abstract"});
      in_.expected("start, ignore, precondition, pair, final, invariant or abstract",
                   hint.empty() ? "each declaration takes one line" : hint);
    }
    if (!in_.at_end()) in_.expected("the end of the line");
  }

 private:
  [[nodiscard]] Diagnostic origin_of(const Token& token) const {
    return sources_.diagnostic(token.where, "");
  }

  [[noreturn]] void refuse_second(const Token& token, const Diagnostic& first, std::string hint = {}) const {
    in_.fail(token, fmt::format("'{:.40}' is declared already, on line {}", token.text, first.place.line),
             std::move(hint));
  }

  EventPattern pattern() {
    const Token& quoted = in_.expect(Token::Kind::string, "a pattern in double quotes");
    if (quoted.text.size() == 2)
      in_.fail(quoted, "an empty pattern would match every event", "write \".\" for that");
    return {unquote(quoted.text), origin_of(quoted)};
  }

  Expression expression() {
    if (in_.at_end()) in_.expected("an expression");
    const Token& first = in_.peek();
    while (!in_.at_end()) {
      if (in_.at(Token::Kind::invalid)) in_.expected("an expression");
      in_.take();
    }
    return {text_between(first, in_.previous()), origin_of(first)};
  }

  void start(const Token& keyword) {
    if (file_.start) refuse_second(keyword, file_.start->origin, "join the patterns with |");
    Start declared{.origin = origin_of(in_.peek())};
    declared.pattern = pattern();
    if (in_.accept("when")) declared.when = expression();
    file_.start = std::move(declared);
  }

  void pair() {
    Pair declared{.loose = in_.accept("loose")};
    declared.repeated = in_.accept("repeated");
    declared.loose = declared.loose || in_.accept("loose");
    in_.expect("pair");
    const Token& name = in_.expect(Token::Kind::name, "the pair's name");
    declared.name = name.text;
    if (const auto first = std::ranges::find(file_.pairs, declared.name, &Pair::name);
        first != file_.pairs.end())
      refuse_second(name, first->origin);
    pair_options(declared);
    in_.expect(":");
    declared.origin = origin_of(in_.peek());
    declared.request = pattern();
    in_.expect("->");
    const Token& response = in_.peek();
    declared.response = pattern();
    declared.groups = std::min(declared.request.groups(), declared.response.groups());
    if (declared.groups != 0 && declared.request.groups() != declared.response.groups())
      in_.fail(response,
               fmt::format("the request has {} capture group(s), but the response has {}",
                           declared.request.groups(), declared.response.groups()),
               "(?:a|b) groups without capturing");
    pair_options(declared);
    if (!in_.at_end()) in_.expected("'or timeout', 'upto N' or the end of the line");
    file_.pairs.push_back(std::move(declared));
  }

  void pair_options(Pair& declared) {
    for (;;) {
      if (!declared.upto && in_.accept("upto")) {
        if (declared.repeated)
          in_.fail(in_.previous(), "a repeated pair has one open request, so there is nothing to count");
        declared.upto = static_cast<std::uint32_t>(in_.expect_number(most_open_requests));
        if (declared.upto == 0U) in_.fail(in_.previous(), "at least one request must be counted");
      } else if (!declared.or_timeout && in_.accept("or")) {
        in_.expect("timeout");
        declared.or_timeout = true;
      } else {
        return;
      }
    }
  }

  std::int64_t integer() {
    const bool negative = in_.accept("-");
    const auto magnitude = static_cast<std::int64_t>(in_.expect_number(UINT32_MAX));
    return negative ? -magnitude : magnitude;
  }

  ValueRange range() {
    const Token& first = in_.peek();
    ValueRange values{.low = integer()};
    values.high = in_.accept("..") ? integer() : values.low;
    if (values.high < values.low) in_.fail(first, "this range is empty", "the lower end comes first");
    return values;
  }

  void exemption() {
    Exemption declared{.origin = origin_of(in_.peek())};
    const Token& first = in_.peek();
    if (in_.at_end() || in_.at(":")) in_.expected("FILE:LINE");
    while (!in_.at_end() && !in_.at(":")) in_.take();
    const bool is_quoted = &first == &in_.previous() && first.kind == Token::Kind::string;
    declared.file = is_quoted ? unquote(first.text) : text_between(first, in_.previous());
    if (!in_.accept(":")) in_.expected("':' and a line number", "as in: ignore model.pml:12");
    declared.lines = range();
    file_.exemptions.push_back(std::move(declared));
  }

  void abstract_variable() {
    const Token& name = in_.expect(Token::Kind::name, "a variable");
    abstraction::AbstractVariable variable{.name = std::string(name.text), .origin = origin_of(name)};
    while (in_.at("[") || in_.at(".")) {
      if (in_.accept(".")) {
        variable.name.append(1, '.').append(in_.expect(Token::Kind::name, "a field").text);
      } else {
        in_.take();
        variable.name += fmt::format("[{}]", in_.expect_number(UINT32_MAX));
        in_.expect("]");
      }
    }
    for (const abstraction::AbstractVariable& other : file_.partition)
      if (other.name == variable.name) refuse_second(name, other.origin);
    if (file_.partition.size() == most_abstract_variables)
      in_.fail(name, fmt::format("more than {} variables are abstracted", most_abstract_variables));
    if (in_.accept("in")) variable.declared = range();
    in_.expect(":");
    value_classes(variable);
    file_.partition.push_back(std::move(variable));
  }

  void value_classes(abstraction::AbstractVariable& variable) {
    std::size_t ranges = 0;
    do {
      const Token& name = in_.expect(Token::Kind::name, "the name of a class");
      if (std::ranges::count(variable.classes, name.text, &abstraction::ValueClass::name) > 0)
        in_.fail(name, fmt::format("there is already a class {}", name.text),
                 "give a class several ranges with |, as in: edge = 0 | 250..255");
      variable.classes.push_back({std::string(name.text)});
      in_.expect("=");
      do {
        if (++ranges > most_class_ranges)
          in_.fail(in_.peek(), fmt::format("the classes have more than {} ranges", most_class_ranges));
        variable.classes.back().ranges.push_back(range());
      } while (in_.accept("|"));
    } while (in_.accept(","));
  }

  TokenCursor in_;
  const SourceMap& sources_;
  AuditFile& file_;
};

}  // namespace

std::string Expression::atom_name() const { return fmt::format("@audit:{}", origin.place.line); }

std::vector<OutsideText> AuditFile::outside_texts(std::size_t first_invariant) const {
  std::vector<OutsideText> texts;
  const auto add = [&](OutsideText::Kind kind, std::string name, const Expression& expression) {
    const Place& place = expression.origin.place;
    // The blanks keep the columns of messages right.
    texts.push_back({kind, std::move(name), std::string(place.column - 1, ' ') + expression.text, place.file,
                     place.line});
  };
  const auto add_condition = [&](const Expression& condition) {
    add(OutsideText::Kind::condition, condition.atom_name(), condition);
  };
  if (start && start->when) add_condition(*start->when);
  if (final) add_condition(*final);
  std::ranges::for_each(preconditions, add_condition);
  for (const Expression& invariant : invariants)
    add(OutsideText::Kind::invariant, fmt::format("invariant_{}", first_invariant++), invariant);
  std::ranges::stable_sort(texts, {}, &OutsideText::line);
  return texts;
}

AuditFile parse_audit_file(const std::string& name, std::string text) {
  static const LexerRules rules{.symbols = {"->", ".."}, .line_comments = {"#", "//"}, .characters = true};
  SourceMap sources;
  const std::uint32_t number = sources.add(name, std::move(text));
  Lexer lexer(sources.text(number), number, rules);
  AuditFile file;
  std::size_t declarations = 0;
  for (Token token = lexer.next(); token.kind != Token::Kind::end;) {
    if (++declarations > most_declarations)
      sources.fail(token.where, fmt::format("the file has more than {} declarations", most_declarations));
    std::vector<Token> line{token};
    while ((token = lexer.next()).kind != Token::Kind::end && token.where.line == line.front().where.line)
      line.push_back(token);
    Location end = line.back().where;
    end.column += static_cast<std::uint32_t>(line.back().text.size());
    line.push_back({.where = end});
    DeclarationParser(line, sources, file).parse();
  }
  return file;
}

}  // namespace trawl::audit
