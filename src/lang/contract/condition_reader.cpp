#include "lang/contract/condition_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "lang/contract/times.hpp"

namespace trawl::contract {
namespace {

constexpr std::uint64_t largest_count = 1'000'000;
constexpr std::size_t most_patterns = 10'000;

Condition negated_if(bool negate, Condition condition) {
  if (!negate) return condition;
  Condition negation{.kind = Condition::Kind::negation};
  negation.operands.push_back(std::move(condition));
  return negation;
}

}  // namespace

const LexerRules& lexer_rules() {
  static const LexerRules rules{
      .symbols = {"<->", "->", "&&", "||", "[]", "<>", "==", "!=", "<=", ">=", "+=", "-=", ".."},
      .line_comments = {"#"},
      .block_comments = false};
  return rules;
}

std::string ConditionReader::word(std::string_view what) {
  if (cursor_.at(Token::Kind::string)) return unquote(cursor_.take().text);
  return std::string(cursor_.expect(Token::Kind::name, what).text);
}

void ConditionReader::refuse_name(const Token& token, const std::string& text, bool is_role) const {
  std::vector<std::string_view> known;
  if (is_role) known.assign(contract_.roles.begin(), contract_.roles.end());
  for (std::size_t i = 0; !is_role && i < contract_.names.size(); ++i)
    known.emplace_back(contract_.names[i].text);
  cursor_.fail(token, fmt::format("'{:.60}' is not a declared {}", text, is_role ? "role" : "operation"),
               spelling_hint(text, known));
}

void ConditionReader::require_event() const {
  if (rule_ == nullptr)
    cursor_.fail(cursor_.peek(), "this asks about an event, and only a rule has one",
                 "an invariant or a formula can ask what the roles hold and what has happened");
}

Index ConditionReader::role() {
  const std::string text = word("a role");
  const Index index = contract_.role_named(text);
  if (index == undeclared) refuse_name(cursor_.previous(), text, true);
  return index;
}

Index ConditionReader::name() {
  const std::string text = word("an operation");
  Index index = contract_.name_named(text);
  if (const auto marked = split_mark(text); index == undeclared && marked)
    index = contract_.name_named(marked->first);
  if (index == undeclared || index == init_name) refuse_name(cursor_.previous(), text, false);
  return index;
}

SetKind ConditionReader::set_for(Index name, const Token& name_token) {
  const auto* const found = std::ranges::find(set_names, name_token.text);
  if (found == set_names.end())
    cursor_.fail(name_token,
                 fmt::format("expected rights, obligs or prohibs, found '{:.40}'", name_token.text));
  const auto kind = static_cast<SetKind>(found - set_names.begin());
  if (!contract_.names[name].members.empty() && kind != SetKind::obligations)
    cursor_.fail(name_token, fmt::format("'{}' is a composite obligation, and can only be in obligs",
                                         contract_.names[name].text));
  return kind;
}

Statuses ConditionReader::outcomes() {
  const std::optional<Statuses> named = outcomes_named(word("an outcome"));
  if (!named)
    cursor_.fail(cursor_.previous(), "this is no outcome",
                 "they are Success, BizFail, TecFail, InitFail, Timeout and Fail");
  if (*named != any_failure) contract_.named_outcomes |= *named;
  return *named;
}

Ending ConditionReader::ending() {
  const std::string text = word("a result");
  if (same_word(text, "Aborted")) return Ending::aborted;
  const std::optional<Status> outcome = outcome_named(text);
  if (!outcome)
    cursor_.fail(cursor_.previous(), "this is no result",
                 "they are Success, BizFail, TecFail, InitFail, Timeout and Aborted");
  return ending_with(*outcome);
}

Time ConditionReader::duration(bool may_be_zero) {
  const Token& first = cursor_.peek();
  std::string text = cursor_.at(Token::Kind::string) ? unquote(cursor_.take().text) : "";
  while (first.kind == Token::Kind::number && cursor_.at(Token::Kind::number)) {
    text += cursor_.take().text;
    if (text.back() <= '9' && is_unit(cursor_.peek().text)) text += cursor_.take().text;
  }
  const std::optional<Time> length = read_duration(text);
  if (!length || *length % one_second != 0)
    cursor_.fail(first, "expected a duration of whole seconds, up to 200 years",
                 "such as 7d or \"1 day 12 hours\"");
  if (*length == 0 && !may_be_zero) cursor_.fail(first, "a duration cannot be zero");
  return *length;
}

void ConditionReader::deadline(Terms& terms) {
  const auto span =
      cursor_.at(Token::Kind::string) ? read_absolute(unquote(cursor_.peek().text)) : std::nullopt;
  if (span) cursor_.take();
  terms.absolute = span.has_value();
  terms.deadline = span ? span->last : duration(false);
}

Relation ConditionReader::relation() {
  const auto* const found = std::ranges::find(relation_symbols, cursor_.peek().text);
  if (found == relation_symbols.end()) cursor_.expected("a comparison");
  cursor_.take();
  return static_cast<Relation>(found - relation_symbols.begin());
}

Condition ConditionReader::event_is(Index name, Statuses wanted, bool positive) {
  if (in_head_ && positive != negated_) {
    rule_->asks_for_timeouts |= wanted == only(Status::timeout);
    rule_->asks_for_init |= name == init_name;
  }
  Condition both;
  if (name != none) both.operands.push_back({.kind = Condition::Kind::name, .subject = name});
  if (wanted != any_outcome) both.operands.push_back({.kind = Condition::Kind::outcome, .subject = wanted});
  return negated_if(!positive, std::move(both));
}

Condition ConditionReader::match() {
  event_ = cursor_.expect(Token::Kind::name, "a name for the event, such as e").text;
  if (cursor_.accept("is")) {
    const std::string text = word("an event, such as OFFER_S");
    if (const Index whole = contract_.name_named(text); whole != undeclared)
      return event_is(whole, any_outcome, true);
    const auto marked = split_mark(text);
    const Index index = marked ? contract_.name_named(marked->first) : undeclared;
    if (index == undeclared)
      refuse_name(cursor_.previous(), marked ? std::string(marked->first) : text, false);
    contract_.named_outcomes |= only(marked->second);
    return event_is(index, only(marked->second), true);
  }
  if (!cursor_.accept("matches")) cursor_.expected("'matches' or 'is'");
  cursor_.expect("(");
  Condition tests;
  do tests.operands.push_back(test());
  while (cursor_.accept(","));
  cursor_.expect(")");
  return tests;
}

Condition ConditionReader::test() {
  const Token& field = cursor_.peek();
  const bool is_originator = field.is("originator") || field.is("orig");
  if (!is_originator && !field.is("responder") && !field.is("botype") && !field.is("outcome"))
    cursor_.expected("botype, originator, responder or outcome");
  cursor_.take();
  const bool positive = cursor_.accept("==");
  if (!positive && !cursor_.accept("!=")) cursor_.expected("'==' or '!='");
  if (field.is("outcome")) return event_is(none, outcomes(), positive);
  if (!field.is("botype"))
    return negated_if(!positive,
                      {.kind = is_originator ? Condition::Kind::originator : Condition::Kind::responder,
                       .subject = role()});
  const std::string text = word("an operation");
  if (const Index index = contract_.name_named(text); index != undeclared)
    return event_is(index, any_outcome, positive);
  for (const std::string_view suffix : {"Timeout", "Expiry"})
    if (const Index index = contract_.name_named(text.substr(0, text.size() - suffix.size()));
        text.ends_with(suffix) && index < contract_.names.size())
      return event_is(index, only(Status::timeout), positive);
  refuse_name(cursor_.previous(), text, false);
}

std::pair<std::int64_t, std::int64_t> ConditionReader::bounds(const Condition& condition) {
  if (condition.kind == Condition::Kind::moment) {
    const auto span = read_absolute(unquote(cursor_.expect(Token::Kind::string, "a time in quotes").text));
    if (!span)
      cursor_.fail(cursor_.previous(), "this is no time",
                   "write dd-mm-yyyy hh:mm:ss, dd/mm/yyyy or ISO 8601");
    // A day stands for its end.
    return {span->last, span->last};
  }
  if (condition.part == DatePart::day || condition.part == DatePart::year) {
    const auto value =
        static_cast<std::int64_t>(cursor_.expect_number(condition.part == DatePart::day ? 31 : 9999));
    if (value == 0) cursor_.fail(cursor_.previous(), "dates count from 1");
    return {value, value};
  }
  const std::string_view names =
      condition.part == DatePart::weekday ? "MonTueWedThuFriSatSun" : "JanFebMarAprMayJunJulAugSepOctNovDec";
  const std::string text = word("a name");
  for (std::size_t at = 0; at < names.size(); at += 3)
    if (same_word(text, names.substr(at, 3))) return {at / 3 + 1, at / 3 + 1};
  cursor_.fail(cursor_.previous(),
               fmt::format("expected one of {} to {}", names.substr(0, 3), names.substr(names.size() - 3)));
}

Condition ConditionReader::interval(Condition condition) {
  const bool outside = cursor_.accept("!");
  if (condition.kind == Condition::Kind::date && (outside || cursor_.at("in"))) {
    cursor_.expect("in");
    cursor_.expect("[");
    condition.low = bounds(condition).first;
    cursor_.expect("..");
    condition.high = bounds(condition).second;
    cursor_.expect("]");
    return negated_if(outside, std::move(condition));
  }
  const Token& how = cursor_.peek();
  if (outside || (!how.is("==") && !how.is("!=") && !how.is("before") && !how.is("after")))
    cursor_.expected("'==', '!=', 'before' or 'after'");
  cursor_.take();
  std::tie(condition.low, condition.high) = bounds(condition);
  if (how.is("before")) condition.high = never;
  if (how.is("after")) condition.low = -never;
  return negated_if(!how.is("=="), std::move(condition));
}

Condition ConditionReader::event_field() {
  require_event();
  if (!cursor_.at(event_)) cursor_.expected(fmt::format("the event's name, '{}'", event_));
  cursor_.take();
  cursor_.take();
  if (cursor_.accept("ts"))
    return {.kind = Condition::Kind::age, .relation = relation(), .low = duration(false)};
  if (cursor_.accept("timestamp")) return interval({.kind = Condition::Kind::moment});
  constexpr std::array parts{"day", "date", "month", "year"};
  for (std::size_t part = 0; part < parts.size(); ++part)
    if (cursor_.accept(parts[part]))
      return interval({.kind = Condition::Kind::date, .part = static_cast<DatePart>(part)});
  return test();
}

Condition ConditionReader::membership() {
  Condition held{.kind = Condition::Kind::held, .subject = name()};
  const bool absent = cursor_.accept("!");
  cursor_.expect("in");
  held.role = role();
  cursor_.expect(".");
  held.set = set_for(held.subject, cursor_.take());
  return negated_if(absent, std::move(held));
}

Query ConditionReader::query() {
  const auto field = [this](const auto& read) {
    const Index value = cursor_.accept("*") ? none : read();
    cursor_.expect(",");
    return value;
  };
  const auto is_star = [this] {
    const bool quoted = cursor_.peek().text == "\"*\"";
    if (quoted) cursor_.take();
    return quoted || cursor_.accept("*");
  };
  Query result;
  cursor_.expect("(");
  Pattern pattern{.name = field([&] {
                    if (!cursor_.peek(1).is(".")) return name();
                    require_event();
                    cursor_.expect(event_);
                    cursor_.take();
                    cursor_.expect("botype");
                    result.by_event = true;
                    return none;
                  })};
  pattern.originator = field([this] { return role(); });
  pattern.responder = field([this] { return role(); });
  for (const char* const closer : {",", ")"}) {
    const Token& token = cursor_.peek();
    if (!is_star()) {
      const bool is_outcome = token.kind == Token::Kind::name ||
                              (token.kind == Token::Kind::string && outcomes_named(unquote(token.text)));
      if (is_outcome ? pattern.outcomes != any_outcome : pattern.window != never)
        cursor_.fail(token, "a query has one outcome and one window");
      if (!is_outcome && rule_ == nullptr)
        cursor_.fail(token, "a window counts back from an event, and only a rule has one");
      if (is_outcome) pattern.outcomes = outcomes();
      if (!is_outcome) pattern.window = duration(false);
    }
    cursor_.expect(closer);
  }
  std::vector<Pattern>& all = contract_.patterns;
  for (Index each = 0; each < (result.by_event ? contract_.names.size() : 1); ++each) {
    if (result.by_event) pattern.name = each;
    const auto known = std::ranges::find_if(all, [&](const Pattern& other) {
      return std::tie(other.name, other.originator, other.responder, other.outcomes, other.window) ==
             std::tie(pattern.name, pattern.originator, pattern.responder, pattern.outcomes, pattern.window);
    });
    result.patterns.push_back(static_cast<Index>(known - all.begin()));
    if (known == all.end()) all.push_back(pattern);
    if (all.size() > most_patterns)
      cursor_.fail(cursor_.previous(),
                   fmt::format("the contract counts more than {} kinds of event", most_patterns));
  }
  if (result.patterns.empty()) cursor_.fail(cursor_.previous(), "the contract declares no operation");
  return result;
}

Condition ConditionReader::count() {
  Condition sum{.kind = Condition::Kind::count, .relation = Relation::greater};
  if (cursor_.accept("happened")) {
    sum.queries.push_back(query());
  } else {
    do {
      if (!same_word(cursor_.peek().text, "counthappened")) cursor_.expected("'counthappened'");
      cursor_.take();
      sum.queries.push_back(query());
    } while (cursor_.accept("+"));
    sum.relation = relation();
    sum.low = static_cast<std::int64_t>(cursor_.expect_number(largest_count));
  }
  for (const Query& one : sum.queries)
    for (const Index pattern : one.patterns) {
      std::uint32_t& enough = contract_.patterns[pattern].enough;
      enough = std::max(enough, static_cast<std::uint32_t>(sum.low + 1));
    }
  return sum;
}

Condition ConditionReader::operand() {
  const TokenCursor::Nested nested(cursor_);
  if (cursor_.accept("!")) {
    negated_ = !negated_;
    Condition inner = operand();
    negated_ = !negated_;
    return negated_if(true, std::move(inner));
  }
  if (cursor_.accept("(")) {
    Condition inner = condition();
    cursor_.expect(")");
    return inner;
  }
  if (!cursor_.at(Token::Kind::name)) cursor_.expected("a condition");
  if (cursor_.peek(1).is("(")) return count();
  if (cursor_.at("orig") && (cursor_.peek(1).is("==") || cursor_.peek(1).is("!="))) {
    require_event();
    return test();
  }
  if (!cursor_.peek(1).is(".")) return membership();
  if (cursor_.peek().text != event_ && contract_.name_named(cursor_.peek().text) != undeclared)
    cursor_.fail(
        cursor_.peek(), "an operation has no flags for its outcomes",
        fmt::format("ask the history: happened({}, *, *, {}, *)", cursor_.peek().text, cursor_.peek(2).text));
  return event_field();
}

Binding ConditionReader::binding(const Token& token) { return {token.is("||") ? 1 : token.is("&&") ? 2 : 0}; }

Condition ConditionReader::combine(const Token& infix, Condition left, Condition right) {
  const Condition::Kind kind = infix.is("&&") ? Condition::Kind::all : Condition::Kind::any;
  // A chain stays flat, however long it is.
  Condition chain{.kind = kind};
  if (left.kind == kind)
    chain = std::move(left);
  else
    chain.operands.push_back(std::move(left));
  chain.operands.push_back(std::move(right));
  return chain;
}

}  // namespace trawl::contract
