#include "lang/contract/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "lang/contract/condition_reader.hpp"

namespace trawl::contract {
namespace {

constexpr std::size_t most_roles = 60;
constexpr std::size_t most_names = 2'000;
constexpr std::size_t most_rules = 10'000;

Leaf read_leaf(TokenCursor& cursor, Contract& contract) {
  ConditionReader reader(cursor, contract);
  const Token& token = cursor.peek();
  if (cursor.accept("ended")) {
    if (!cursor.accept("(")) return {Leaf::Kind::ended};
    Leaf leaf{Leaf::Kind::ended, static_cast<Index>(reader.ending())};
    cursor.expect(")");
    return leaf;
  }
  if (cursor.accept("fired")) {
    cursor.expect("(");
    const std::string name = unquote(cursor.expect(Token::Kind::string, "a rule's name in quotes").text);
    const auto rule = std::ranges::find(contract.rules, name, &Rule::name);
    if (rule == contract.rules.end()) cursor.fail(cursor.previous(), "there is no rule of this name");
    cursor.expect(")");
    return {Leaf::Kind::fired, static_cast<Index>(rule - contract.rules.begin())};
  }
  const Token& next = cursor.peek(1);
  if (token.kind != Token::Kind::name || next.is("in") || next.is("(") || next.is(".") ||
      (next.is("!") && cursor.peek(2).is("in")))
    return {.kind = Leaf::Kind::condition, .condition = reader.operand()};

  cursor.take();
  std::string word(token.text);
  while (word.starts_with("out") && cursor.accept("-")) word += cursor.take().text;
  std::erase(word, '_');
  constexpr std::array verdicts{"unknown", "mismatched", "outofcontext", "compliant"};
  if (const auto* const verdict = std::ranges::find(verdicts, word); verdict != verdicts.end())
    return {Leaf::Kind::verdict, static_cast<Index>(verdict - verdicts.begin())};
  const auto marked = split_mark(token.text);
  const Index name = marked ? contract.name_named(marked->first) : undeclared;
  if (name >= contract.names.size())
    cursor.fail(token, fmt::format("'{:.60}' is no event of this contract", token.text),
                "an event is an operation with _S, _BF, _TF, _IF or _TO");
  return {Leaf::Kind::event, name, marked->second};
}

class ContractParser {
 public:
  ContractParser(const std::string& file, const std::string& text)
      : tokens_(Lexer(sources_.text(sources_.add(file, text)), 0, lexer_rules()).all()),
        cursor_(tokens_, sources_) {
    contract_.file = file;
  }

  Text parse(const std::vector<OutsideText>& outside) {
    while (!cursor_.at_end()) cursor_.at("rule") || cursor_.at("when") ? rule() : declaration();
    if (contract_.rules.empty()) cursor_.expected("a rule");
    const auto leaf = [this](TokenCursor& at) {
      text_.leaves.push_back(read_leaf(at, contract_));
      return static_cast<std::uint32_t>(text_.leaves.size() - 1);
    };
    // Formulas may name the rules that follow them.
    for (auto& [property, start] : formulas_) {
      TokenCursor at = cursor_.branch(std::span(tokens_).subspan(start));
      property.formula = text_.properties.read_formula(at, leaf);
      property.text = spell(at.since(0));
      at.expect("}");
      text_.properties.add(std::move(property));
    }
    for (const OutsideText& given : outside) text_.properties.add(given, lexer_rules(), leaf);
    contract_.link();
    return std::move(text_);
  }

 private:
  Place place_of(const Token& token) const { return sources_.place(token.where); }

  const Token& fresh(std::set<std::string, std::less<>>& taken, std::size_t most, const char* what) {
    const Token& token = cursor_.expect(Token::Kind::name, "a name");
    if (token.text.starts_with('_')) cursor_.fail(token, "a name starts with a letter");
    if (!taken.emplace(token.text).second)
      cursor_.fail(token, fmt::format("'{}' is declared twice", token.text));
    if (taken.size() > most) cursor_.fail(token, fmt::format("there are more than {} {}", most, what));
    return token;
  }

  void add_name() {
    const Token& token = fresh(names_, most_names, "operations");
    if (contract_.name_named(token.text) == init_name)
      cursor_.fail(token, fmt::format("'{}' is the event that starts a contract, and needs no declaration",
                                      token.text));
    contract_.names.push_back({std::string(token.text), place_of(token)});
  }

  std::vector<Index> operations() {
    std::vector<Index> list;
    do {
      list.push_back(operation());
      if (std::ranges::count(list, list.back()) > 1) cursor_.fail(cursor_.previous(), "this is listed twice");
    } while (cursor_.accept(","));
    return list;
  }

  Index operation() {
    const Index name = ConditionReader(cursor_, contract_).name();
    if (!contract_.names[name].members.empty())
      cursor_.fail(cursor_.previous(), "expected an operation, and this is a composite obligation");
    return name;
  }

  void composite() {
    const Token& token = cursor_.peek();
    add_name();
    cursor_.expect("(");
    std::vector<Index> members = operations();
    if (members.size() < 2 || std::ranges::count(members, contract_.names.size() - 1) != 0)
      cursor_.fail(token, "a composite obligation lists two or more other operations");
    contract_.names.back().members = std::move(members);
    cursor_.expect(")");
  }

  void limit() {
    constexpr std::array kinds{"unknown", "mismatched", "outofcontext", "noncompliant"};
    const auto* const kind = std::ranges::find(kinds, cursor_.peek().text);
    if (kind == kinds.end()) cursor_.expected("unknown, mismatched, outofcontext or noncompliant");
    std::uint32_t& bound = contract_.limits[static_cast<std::size_t>(kind - kinds.begin())];
    if (bound != 0) cursor_.fail(cursor_.peek(), "this limit is declared twice");
    cursor_.take();
    bound = static_cast<std::uint32_t>(cursor_.expect_number(INT32_MAX));
    if (bound == 0) cursor_.fail(cursor_.previous(), "a limit is 1 or more");
  }

  void declaration() {
    if (cursor_.accept("roleplayer")) {
      do contract_.roles.emplace_back(fresh(roles_, most_roles, "roles").text);
      while (cursor_.accept(","));
    } else if (cursor_.accept("businessoperation")) {
      do add_name();
      while (cursor_.accept(","));
    } else if (cursor_.accept("compoblig")) {
      composite();
    } else if (cursor_.accept("limit")) {
      limit();
    } else if (cursor_.accept("response")) {
      const Index request = operation();
      cursor_.expect("->");
      contract_.responses.push_back({request, operations()});
    } else if (cursor_.accept("invariant")) {
      const Token& name = fresh(property_names_, most_rules, "properties");
      cursor_.expect(":");
      contract_.invariants.push_back(
          {std::string(name.text), place_of(name), ConditionReader(cursor_, contract_).condition()});
    } else if (cursor_.accept("ltl")) {
      const Token& name = fresh(property_names_, most_rules, "properties");
      cursor_.expect("{");
      formulas_.emplace_back(Property{.name = std::string(name.text), .place = place_of(name)},
                             cursor_.position());
      while (!cursor_.at_end() && !cursor_.at("}")) cursor_.take();
      cursor_.expect("}");
    } else {
      cursor_.expected("a declaration or a rule");
    }
    cursor_.accept(";");
  }

  void rule() {
    const Token& first = cursor_.peek();
    Rule made{fmt::format("rule {}", contract_.rules.size() + 1), place_of(first)};
    if (cursor_.accept("rule"))
      made.name = unquote(cursor_.expect(Token::Kind::string, "a name in quotes").text);
    if (!rule_names_.insert(made.name).second) cursor_.fail(cursor_.previous(), "two rules have this name");
    if (rule_names_.size() > most_rules)
      cursor_.fail(first, fmt::format("there are more than {} rules", most_rules));
    cursor_.expect("when");
    ConditionReader reader(cursor_, contract_, &made);
    made.condition.operands.push_back(reader.match());
    while (!cursor_.accept("then")) {
      cursor_.accept("&&");
      made.condition.operands.push_back(reader.condition());
    }
    reader.leave_head();
    made.actions = actions(reader);
    cursor_.expect("end");
    cursor_.accept(";");
    contract_.rules.push_back(std::move(made));
  }

  std::vector<Action> actions(ConditionReader& reader) {
    const TokenCursor::Nested nested(cursor_);
    std::vector<Action> list;
    do {
      list.push_back(action(reader));
      cursor_.accept(";");
    } while (!cursor_.at("end") && !cursor_.at("else") && !cursor_.at("endif"));
    return list;
  }

  Action action(ConditionReader& reader) {
    const std::size_t start = cursor_.position();
    Action made{.place = place_of(cursor_.peek())};
    if (cursor_.peek(1).is(".")) {
      change(reader, made);
    } else if (cursor_.accept("if")) {
      made.kind = Action::Kind::choose;
      made.condition = reader.condition();
      made.text = spell(cursor_.since(start));
      cursor_.accept("then");
      made.branches[0] = actions(reader);
      if (cursor_.accept("else")) made.branches[1] = actions(reader);
      cursor_.expect("endif");
      return made;
    } else if (cursor_.accept("terminate")) {
      made.kind = Action::Kind::end;
      cursor_.expect("(");
      made.ending = reader.ending();
      cursor_.expect(")");
    } else if (cursor_.at("success") || cursor_.at("abort")) {
      made.kind = Action::Kind::end;
      made.ending = cursor_.take().is("abort") ? Ending::aborted : ending_with(Status::success);
    } else if (cursor_.accept("reset")) {
      made.kind = Action::Kind::reset;
      made.role = reader.role();
    } else if (!cursor_.accept("pass")) {
      cursor_.expected("an action", cursor_.at("rule") || cursor_.at_end() ? "a rule closes with 'end'" : "");
    }
    made.text = spell(cursor_.since(start));
    return made;
  }

  void change(ConditionReader& reader, Action& made) {
    if (contract_.role_named(cursor_.peek().text) == undeclared && names_.contains(cursor_.peek().text))
      cursor_.fail(cursor_.peek(), "an operation has no flags for its outcomes",
                   "the history records them: ask happened(OPERATION, *, *, OUTCOME, *)");
    made.role = reader.role();
    cursor_.take();
    const Token& set = cursor_.take();
    made.kind = cursor_.accept("+=") ? Action::Kind::grant : Action::Kind::remove;
    if (made.kind == Action::Kind::remove && !cursor_.accept("-=")) cursor_.expected("'+=' or '-='");
    made.name = reader.name();
    made.set = reader.set_for(made.name, set);
    if (!cursor_.accept("(")) return;
    const bool has_responder = cursor_.at(Token::Kind::name);
    if (has_responder) made.terms.responder = reader.role();
    if (has_responder ? cursor_.accept(",") : !cursor_.at(")")) reader.deadline(made.terms);
    cursor_.expect(")");
  }

  SourceMap sources_;
  std::vector<Token> tokens_;
  TokenCursor cursor_;
  Text text_;
  Contract& contract_ = text_.contract;
  std::set<std::string, std::less<>> roles_, names_, rule_names_, property_names_;
  std::vector<std::pair<Property, std::size_t>> formulas_;
};

}  // namespace

Text parse(const std::string& file, const std::string& text, const std::vector<OutsideText>& outside) {
  return ContractParser(file, text).parse(outside);
}

}  // namespace trawl::contract
