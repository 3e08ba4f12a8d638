#pragma once

#include <deque>
#include <functional>

#include "lang/bpel/values/fields.hpp"

namespace trawl::bpel {

/// Follows expressions backwards through the copies and messages that feed them, down to constants and open
/// fields. It is a data-flow analysis on demand: each question is asked again whenever an answer that it used
/// has grown, and answers are bounded, so it comes to a fixed point.
class Tracer {
 public:
  /// Some nodes of a part, at some moment.
  struct Access {
    Moment at;
    VariableId variable = nothing;
    std::string part;
    Route route;
  };

  Tracer(const System& system, const Writes& writes, Fields& fields)
      : system_(system), writes_(writes), fields_(fields) {}

  /// Within `question` the functions below may be called. It may run many times.
  void ask(Place place, std::function<void()> question);
  /// False if it took too long, so that what was found is not all.
  [[nodiscard]] bool settle();

  /// A run depends on whether it is true.
  void decide(Moment at, const Expression& expression);
  /// A run depends on whether it can be evaluated, and on how many nodes it selects.
  void select(Moment at, const Expression& expression);
  [[nodiscard]] Terms value(Moment at, const Expression& expression);
  [[nodiscard]] std::optional<Access> access(Moment at, const Selection& selection);
  [[nodiscard]] Terms found(const Access& access, Demand demand);
  /// What the write puts at the end of a route from its target.
  [[nodiscard]] Terms written(std::size_t write, const Route& route, Demand demand);
  /// The route to the node that it writes.
  [[nodiscard]] Route target_of(const Write& write);

  /// A run depends on the function or operator `head` of each combination of operands. `as_numbers` says that
  /// it is known to compare numbers.
  void test(const XPathTree& head, const std::vector<Terms>& operands, bool as_numbers = false);
  /// A run may depend on the values in any way.
  void expose(const Terms& terms, const std::set<std::string>& hints = {});

 private:
  struct Question {
    Place place;
    std::function<Terms()> compute;
    Terms answer;
    std::set<std::size_t> askers;
    bool is_waiting = true;
  };
  /// Where the reads and the relative paths of an expression start.
  struct Setting {
    Moment at;
    const Expression& expression;
    std::optional<Access> context;
  };

  Terms compute(const Write& write, const Route& route, Demand demand);
  bool is_pinned(const Write& write, const Route& route);
  void note_holders();

  // Expressions, in tracer_expressions.cpp.
  void decide(const Setting& setting, const XPathTree& tree);
  void select(const Setting& setting, const XPathTree& tree);
  bool may_fail(const Setting& setting, const XPathTree& tree) const;
  Terms value(const Setting& setting, const XPathTree& tree, Demand demand = Demand::first);
  Terms value_of_call(const Setting& setting, const XPathTree& tree);
  Terms value_of_nodes(const Setting& setting, const XPathTree& tree, Demand demand);
  std::optional<Access> nodes(const Setting& setting, const XPathTree& tree);
  void look_at_name(Access access);
  void take_step(const Setting& setting, const XPathTree& step, Access& access);

  const System& system_;
  const Writes& writes_;
  Fields& fields_;
  std::deque<Question> questions_;
  std::map<std::tuple<std::size_t, Route, Demand>, std::size_t> asked_;
  std::deque<std::size_t> waiting_;
  std::size_t current_ = 0;
  std::size_t work_ = 0;
};

/// One constant.
[[nodiscard]] Terms constant_term(XPathTree::Kind kind, std::string text);

}  // namespace trawl::bpel
