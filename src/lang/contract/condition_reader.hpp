#pragma once

#include "base/token_cursor.hpp"
#include "lang/contract/contract.hpp"

namespace trawl::contract {

[[nodiscard]] const LexerRules& lexer_rules();

/// Reads names and conditions, and adds the patterns of their queries to the contract. It throws InputError.
class ConditionReader {
 public:
  /// Without a `rule`, conditions are about a state, and may not ask about an event.
  ConditionReader(TokenCursor& cursor, Contract& contract, Rule* rule = nullptr)
      : cursor_(cursor), contract_(contract), rule_(rule) {}

  /// `e matches (...)` or `e is OP_S`, which also names the event.
  [[nodiscard]] Condition match();
  [[nodiscard]] Condition condition() { return parse_infix(cursor_, *this); }
  /// From here on, a test of the event does not make the rule ask for timeouts or the start.
  void leave_head() { in_head_ = false; }

  [[nodiscard]] Index role();
  /// An operation or composite, with any suffix such as `_S` ignored.
  [[nodiscard]] Index name();
  [[nodiscard]] SetKind set_for(Index name, const Token& name_token);
  [[nodiscard]] Ending ending();
  /// A duration or, in quotes, an absolute time.
  void deadline(Terms& terms);

  // For parse_infix().
  [[nodiscard]] Condition operand();
  [[nodiscard]] static Binding binding(const Token& token);
  [[nodiscard]] static Condition combine(const Token& infix, Condition left, Condition right);

 private:
  [[nodiscard]] std::string word(std::string_view what);
  [[nodiscard]] Statuses outcomes();
  [[nodiscard]] Time duration(bool may_be_zero);
  [[nodiscard]] Relation relation();
  [[nodiscard]] Condition event_is(Index name, Statuses wanted, bool positive);
  [[nodiscard]] Condition test();
  [[nodiscard]] Condition event_field();
  [[nodiscard]] Condition interval(Condition condition);
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> bounds(const Condition& condition);
  [[nodiscard]] Condition membership();
  [[nodiscard]] Condition count();
  [[nodiscard]] Query query();
  [[noreturn]] void refuse_name(const Token& token, const std::string& text, bool is_role) const;
  void require_event() const;

  TokenCursor& cursor_;
  Contract& contract_;
  Rule* rule_;
  std::string_view event_;
  bool in_head_ = true;
  bool negated_ = false;
};

}  // namespace trawl::contract
