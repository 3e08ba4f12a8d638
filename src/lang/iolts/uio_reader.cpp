#include <fmt/core.h>

#include <unordered_map>
#include <utility>

#include "lang/iolts/expression_parser.hpp"
#include "lang/iolts/languages.hpp"
#include "model/lts/symbol.hpp"

namespace trawl::iolts {
namespace {

constexpr std::size_t most_resources = 1'000;
constexpr std::size_t most_exchanges = 10'000;

class UioReader {
 public:
  UioReader(const std::string& file, const std::string& text) {
    automaton_.file = file;
    const std::uint32_t number = sources_.add(file, text);
    for (const Token& token : Lexer(sources_.text(number), number, lexer_rules()).all()) {
      const bool at_end = token.kind == Token::Kind::end;
      if (!lines_.empty() && (token.starts_line || at_end)) {
        Location after = lines_.back().back().where;
        after.column += static_cast<std::uint32_t>(lines_.back().back().text.size());
        lines_.back().push_back({.text = "\n", .where = after});
      }
      if (at_end) break;
      if (token.starts_line || lines_.empty()) lines_.emplace_back();
      lines_.back().push_back(token);
    }
  }

  Automaton read() {
    // Three passes, so that the order of the lines does not matter.
    for (const Stage stage : {Stage::names, Stage::transitions, Stage::rest})
      for (const std::vector<Token>& line : lines_) {
        TokenCursor cursor(line, sources_);
        if (stage_of(cursor) != stage) continue;
        stage == Stage::transitions ? transition(cursor) : declaration(cursor);
        if (!cursor.at_end()) cursor.expected("the end of the line");
      }
    if (!seen_initial_)
      sources_.fail({0, 1, 0}, "the model has no initial state", "name it in a line such as 'initial idle'");
    automaton_.sort_transitions();
    return std::move(automaton_);
  }

 private:
  enum class Stage { names, transitions, rest };

  static Stage stage_of(const TokenCursor& cursor) {
    if (cursor.peek(1).is("->")) return Stage::transitions;
    return cursor.at("initial") || cursor.at("utility") || cursor.at("exchange") ? Stage::rest : Stage::names;
  }

  static const Token& word(TokenCursor& cursor, std::string_view what) {
    return cursor.at(Token::Kind::number) ? cursor.take() : cursor.expect(Token::Kind::name, what);
  }

  static std::string label_name(TokenCursor& cursor) {
    return cursor.at(Token::Kind::string) ? unquote(cursor.take().text)
                                          : std::string(word(cursor, "a label").text);
  }

  static void once(TokenCursor& cursor, bool& seen) {
    if (std::exchange(seen, true))
      cursor.fail(cursor.previous(), fmt::format("'{}' is given twice", cursor.previous().text));
  }

  void declaration(TokenCursor& cursor) {
    if (cursor.accept("uiolts")) {
      once(cursor, seen_name_);
      automaton_.name = word(cursor, "the model's name").text;
    } else if (cursor.accept("resources")) {
      resources(cursor);
    } else if (cursor.accept("inputs")) {
      labels(cursor, '?');
    } else if (cursor.accept("outputs")) {
      labels(cursor, '!');
    } else if (cursor.accept("initial")) {
      once(cursor, seen_initial_);
      automaton_.initial = automaton_.transitions.empty() ? state(cursor) : known_state(cursor);
    } else if (cursor.accept("utility")) {
      utility(cursor);
    } else if (cursor.accept("exchange")) {
      exchange(cursor);
    } else {
      cursor.expected("a declaration, or a transition such as 'idle -> asked : ?order'",
                      spelling_hint(cursor.peek().text, {"uiolts", "resources", "inputs", "outputs",
                                                         "initial", "utility", "exchange"}));
    }
  }

  void resources(TokenCursor& cursor) {
    do {
      const Token& name = cursor.expect(Token::Kind::name, "a resource's name");
      if (is_reserved(name.text)) cursor.fail(name, fmt::format("'{}' is a reserved word", name.text));
      if (std::ranges::count(automaton_.resources, name.text) != 0)
        cursor.fail(name, fmt::format("the resource '{}' is declared twice", name.text));
      if (automaton_.resources.size() == most_resources)
        cursor.fail(name, fmt::format("a model has at most {} resources", most_resources));
      cursor.expect("=");
      automaton_.initial_basket.push_back(amount(cursor, false));
      automaton_.resources.emplace_back(name.text);
    } while (cursor.accept(","));
  }

  void labels(TokenCursor& cursor, char mark) {
    if (cursor.at_end()) return;
    do {
      cursor.accept(std::string(1, mark));
      const Token& token = cursor.peek();
      const std::string name = label_name(cursor);
      if (name == delta_label || name == "tau" || name.empty())
        cursor.fail(token, fmt::format("'{}' cannot be a label", name));
      const auto [entry, is_new] = label_numbers_.emplace(name, automaton_.labels.size());
      if (!is_new)
        cursor.fail(token, fmt::format(automaton_.labels[entry->second].text[0] == mark
                                           ? fmt::runtime("'{}' is declared twice")
                                           : fmt::runtime("'{}' is both an input and an output"),
                                       name));
      automaton_.labels.push_back({mark + name, token.where.line});
    } while (cursor.accept(","));
  }

  std::uint32_t state(TokenCursor& cursor) {
    const std::string_view name = word(cursor, "a state's name").text;
    const auto [entry, is_new] = state_numbers_.emplace(name, automaton_.state_names.size());
    if (is_new) automaton_.state_names.emplace_back(name);
    return entry->second;
  }

  /// A state in no transition is a misspelling, and would quietly give a model that does nothing.
  std::uint32_t known_state(TokenCursor& cursor) {
    const Token& name = word(cursor, "a state's name");
    const auto found = state_numbers_.find(name.text);
    if (found == state_numbers_.end())
      cursor.fail(name, fmt::format("the state '{}' is in no transition", name.text),
                  spelling_hint(name.text, {automaton_.state_names.begin(), automaton_.state_names.end()}));
    return found->second;
  }

  void utility(TokenCursor& cursor) {
    const std::uint32_t line = cursor.previous().where.line;
    if (!cursor.accept("in")) {
      once(cursor, seen_utility_);
      automaton_.utilities.front() = {parse_amount(cursor, automaton_), line};
      return;
    }
    do {
      if (!automaton_.utility_in.emplace(known_state(cursor), automaton_.utilities.size()).second)
        cursor.fail(cursor.previous(), "this state has a utility already");
    } while (cursor.accept(","));
    cursor.expect(":");
    automaton_.utilities.push_back({parse_amount(cursor, automaton_), line});
  }

  void exchange(TokenCursor& cursor) {
    const Token& name = word(cursor, "the exchange's name");
    if (std::ranges::count(automaton_.menu, name.text, &Exchange::name) != 0)
      cursor.fail(name, fmt::format("the exchange '{}' is declared twice", name.text));
    if (automaton_.menu.size() == most_exchanges)
      cursor.fail(name, fmt::format("a model has at most {} exchanges", most_exchanges));
    cursor.expect(":");
    automaton_.menu.push_back({std::string(name.text), amounts(cursor, true), name.where.line});
  }

  Rational amount(TokenCursor& cursor, bool may_be_negative) const {
    const Token& first = cursor.peek();
    const Rational value = parse_constant(cursor, automaton_);
    if (!may_be_negative && value < Rational()) cursor.fail(first, "this amount must not be negative");
    if (cursor.at(",") && cursor.peek(1).kind == Token::Kind::number)
      cursor.fail(cursor.peek(), "a number has no comma", "write 1.5 or 3/2, and 1000");
    return value;
  }

  Basket amounts(TokenCursor& cursor, bool may_be_negative) const {
    const std::vector<std::string>& names = automaton_.resources;
    Basket basket(names.size());
    std::vector<bool> given(names.size());
    do {
      const Token& name = cursor.expect(Token::Kind::name, "a resource, and then its amount");
      const auto index = static_cast<std::size_t>(std::ranges::find(names, name.text) - names.begin());
      if (index == names.size())
        cursor.fail(name, fmt::format("'{}' is no resource", name.text),
                    spelling_hint(name.text, {names.begin(), names.end()}));
      if (given[index]) cursor.fail(name, fmt::format("'{}' is given twice", name.text));
      given[index] = true;
      basket[index] = amount(cursor, may_be_negative);
    } while (cursor.accept(","));
    return basket;
  }

  std::uint32_t declared_label(TokenCursor& cursor, char mark) const {
    const Token& token = cursor.peek();
    const std::string name = label_name(cursor);
    const auto found = label_numbers_.find(name);
    if (found != label_numbers_.end() && automaton_.labels[found->second].text[0] == mark)
      return found->second;
    std::vector<std::string_view> others;
    for (const Automaton::Label& label : automaton_.labels)
      if (label.text[0] == mark) others.push_back(std::string_view(label.text).substr(1));
    cursor.fail(token, fmt::format("'{}' is not among the {}", name, mark == '?' ? "inputs" : "outputs"),
                spelling_hint(name, others));
  }

  void transition(TokenCursor& cursor) {
    Automaton::Transition made{.line = cursor.peek().where.line};
    made.from = state(cursor);
    cursor.expect("->");
    made.to = state(cursor);
    cursor.expect(":");
    const bool is_input = cursor.accept("?");
    const bool is_output = !is_input && cursor.accept("!");
    if (is_input || is_output)
      made.label = declared_label(cursor, is_input ? '?' : '!');
    else if (!cursor.accept("tau"))
      cursor.expected("'?input', '!output' or 'tau'");

    Automaton::Terms terms;
    for (bool seen_guard = false, seen_change = false; !cursor.at_end();) {
      if (cursor.accept("when")) {
        once(cursor, seen_guard);
        terms.guard = parse_guard(cursor, automaton_);
        continue;
      }
      if (!cursor.at("gain") && !cursor.at("cost"))
        cursor.expected("'when', 'gain', 'cost' or the end of the line");
      if (const Token& keyword = cursor.take(); keyword.is("gain") ? !is_input : !is_output)
        cursor.fail(keyword, "only an input has a 'gain', and only an output a 'cost'");
      once(cursor, seen_change);
      terms.change = amounts(cursor, false);
      if (is_output)
        for (Rational& cost : terms.change) cost = Rational() - cost;
    }
    if (terms.guard || !terms.change.empty()) {
      made.terms = static_cast<std::uint32_t>(automaton_.terms.size());
      automaton_.terms.push_back(std::move(terms));
    }
    automaton_.transitions.push_back(made);
  }

  SourceMap sources_;
  std::vector<std::vector<Token>> lines_;
  Automaton automaton_;
  std::unordered_map<std::string, std::uint32_t> label_numbers_;
  std::unordered_map<std::string_view, std::uint32_t> state_numbers_;
  bool seen_name_ = false;
  bool seen_initial_ = false;
  bool seen_utility_ = false;
};

}  // namespace

Automaton read_uio(const std::string& file, const std::string& text) { return UioReader(file, text).read(); }

}  // namespace trawl::iolts
