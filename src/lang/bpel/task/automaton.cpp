#include "lang/bpel/task/automaton.hpp"

#include <fmt/core.h>

namespace trawl::bpel {
namespace {

using Sorted = tropos::Process::Expression;
using Point = std::uint32_t;

[[noreturn]] void refuse_when_bound(const Place& place, const std::string& what) {
  throw InputError(Diagnostic{place, what + " is not supported in a process that is bound to a task"});
}

class SortedReader {
 public:
  SortedReader(const Process& process, Place place) : process_(process), place_(std::move(place)) {}

  Sorted variable(const Selection& selection) const {
    if (selection.link != nothing || selection.query.is_given()) refuse_when_bound(place_, "a query");
    if (process_.variables[selection.variable].is_endpoint) refuse_when_bound(place_, "an endpoint");
    return {Sorted::Op::variable, process_.variables[selection.variable].name, selection.part};
  }

  Sorted read(const Expression& expression) {
    if (expression.is_opaque) return {Sorted::Op::opaque};
    expression_ = &expression;
    next_ = 0;
    Sorted whole = infix(1);
    if (next_ < expression.tokens.size())
      refuse_when_bound(place_, "'" + expression.tokens[next_].text + "'");
    return whole;
  }

 private:
  bool accept(std::string_view spelling) {
    return next_ < expression_->tokens.size() && expression_->tokens[next_].is(spelling) && (++next_, true);
  }

  Sorted infix(int loosest) {
    using enum Sorted::Op;
    constexpr std::array<std::tuple<const char*, Sorted::Op, int>, 10> operators{{{"or", disjunction, 1},
                                                                                  {"and", conjunction, 2},
                                                                                  {"=", equal, 3},
                                                                                  {"!=", unequal, 3},
                                                                                  {"<", less, 4},
                                                                                  {"<=", at_most, 4},
                                                                                  {">", greater, 4},
                                                                                  {">=", at_least, 4},
                                                                                  {"+", sum, 5},
                                                                                  {"-", difference, 5}}};
    Sorted left = operand();
    for (std::size_t index = 0; index < operators.size();) {
      const auto& [spelling, op, level] = operators[index++];
      if (level < loosest || !accept(spelling)) continue;
      left = {op, "", "", {std::move(left), infix(level + 1)}};
      index = 0;
    }
    return left;
  }

  Sorted closed(Sorted inner) {
    if (!accept(")")) refuse_when_bound(place_, "this expression");
    return inner;
  }

  /// libxml2 has accepted the expression, so a token follows.
  Sorted operand() {
    const XPathToken& token = expression_->tokens.at(next_++);
    if (token.kind == XPathToken::Kind::read) return variable(expression_->reads[std::stoul(token.text)]);
    if (token.kind == XPathToken::Kind::string || token.kind == XPathToken::Kind::number)
      return {Sorted::Op::literal, token.text};
    if (token.is("(")) return closed(infix(1));
    if (token.is("-") && expression_->tokens.at(next_).kind == XPathToken::Kind::number)
      return {Sorted::Op::literal, '-' + expression_->tokens[next_++].text};
    if (token.is("not") && accept("(")) return closed({Sorted::Op::negation, "", "", {infix(1)}});
    if (!token.is("true") && !token.is("false")) refuse_when_bound(place_, "'" + token.text + "'");
    const Sorted truth{Sorted::Op::literal, token.text};
    return accept("(") ? closed(truth) : truth;
  }

  const Process& process_;
  Place place_;
  const Expression* expression_ = nullptr;
  std::size_t next_ = 0;
};

class AutomatonBuilder {
 public:
  explicit AutomatonBuilder(const Process& process)
      : process_(process), result_{process.name, process.task, process.activities[0].place} {}

  tropos::Process build() {
    for (const Variable& variable : process_.variables)
      if (!variable.name.empty()) result_.variables.push_back({variable.name, variable.type, variable.place});
    const Activity& root = process_.activities[0];
    if (root.children.size() > 2) refuse_when_bound(process_.activities[root.children[2]].place, "a handler");
    for (const Copy& first : root.copies)
      if (!first.literal || first.literal->text != "false")
        refuse_when_bound(process_.variables[first.target.variable].place, "an initial value");
    const Point start = add_point();
    result_.end = add_point();
    result_.points[result_.end] = {"end", root.place};
    add(1, start, result_.end);
    return std::move(result_);
  }

 private:
  using Move = tropos::Process::Move;

  Point add_point() {
    result_.points.emplace_back();
    return static_cast<Point>(result_.points.size() - 1);
  }

  Move& add_move(const Activity& activity, Point from, Point to) {
    return result_.moves.emplace_back(Move{from, to, activity.title(), activity.place});
  }

  void add_test(const Activity& activity, const Expression& condition, Point from, Point yes, Point no) {
    const Sorted guard = SortedReader(process_, activity.place).read(condition);
    add_move(activity, from, yes).guard = guard;
    result_.moves.back().text += ": true";
    add_move(activity, from, no).guard =
        condition.is_opaque ? guard : Sorted{Sorted::Op::negation, "", "", {guard}};
    result_.moves.back().text += ": false";
  }

  void add_action(const Activity& activity, Point from, Point to) {
    if (!activity.sent.correlations.empty() || !activity.received.correlations.empty())
      refuse_when_bound(activity.place, "a correlation");
    if (!activity.sent.copies.empty() || !activity.received.copies.empty())
      refuse_when_bound(activity.place, "a list of parts");
    if (!activity.validated.empty()) refuse_when_bound(activity.place, "validation");
    const auto transfer = [&](Move& move, Move::Action action, const Payload& payload) {
      move.action = action;
      move.operation = activity.operation;
      if (payload.variable != nothing) move.variable = process_.variables[payload.variable].name;
    };
    if (activity.kind == Activity::Kind::invoke && activity.is_two_way) {
      const Point waiting = add_point();
      result_.points[waiting] = result_.points[from];
      transfer(add_move(activity, std::exchange(from, waiting), waiting), Move::Action::send, activity.sent);
    }
    Move& move = add_move(activity, from, to);
    if (activity.takes_request() || activity.is_two_way)
      transfer(move, Move::Action::receive, activity.received);
    else if (!activity.operation.empty())
      transfer(move, Move::Action::send, activity.sent);
    SortedReader reader(process_, activity.place);
    for (const Copy& copy : activity.copies) {
      const Sorted target = reader.variable(copy.target);
      move.copies.push_back({copy.literal
                                 ? Sorted{Sorted::Op::literal, std::string(xml::trimmed(copy.literal->text))}
                             : copy.source.variable != nothing ? reader.variable(copy.source)
                                                               : reader.read(copy.expression),
                             target.text, target.part});
    }
    move.event = activity.event;
    move.constraint = activity.constraint;
  }

  void add(ActivityId id, Point from, Point to) {
    using enum Activity::Kind;
    const Activity& activity = process_.activities[id];
    const std::vector<ActivityId>& children = activity.children;
    if (activity.kind != on_message)
      result_.points[from] = {activity.name.empty() ? activity.element : activity.name, activity.place};
    if (activity.kind >= sequence && activity.kind != on_message &&
        (!activity.event.empty() || !activity.constraint.empty()))
      refuse_when_bound(activity.place, fmt::format("an annotation of <{}>", activity.element));
    switch (activity.kind) {
      case empty:
      case assign:
      case invoke:
      case receive:
      case reply:
        return add_action(activity, from, to);
      case sequence:
        if (children.empty()) add_move(activity, from, to);
        for (const ActivityId child : children) {
          const Point next = child == children.back() ? to : add_point();
          add(child, std::exchange(from, next), next);
        }
        return;
      case pick:
        for (const ActivityId child : children) add(child, from, to);
        return;
      case on_message:
      case loop: {
        const Point body = add_point();
        if (activity.kind == loop)
          add_test(activity, activity.conditions[0], from, body, to);
        else
          add_action(activity, from, body);
        return add(children[0], body, activity.kind == loop ? from : to);
      }
      case choice:
        for (std::size_t index = 0; index < activity.conditions.size(); ++index) {
          const Point body = add_point(), next = index + 1 == children.size() ? to : add_point();
          if (next != to) result_.points[next] = result_.points[from];
          add_test(activity, activity.conditions[index], std::exchange(from, next), body, next);
          add(children[index], body, to);
        }
        if (children.size() > activity.conditions.size()) add(children.back(), from, to);
        return;
      default:
        refuse_when_bound(activity.place, fmt::format("<{}>", activity.element));
    }
  }

  const Process& process_;
  tropos::Process result_;
};

}  // namespace

tropos::Process as_automaton(const Process& process) { return AutomatonBuilder(process).build(); }

}  // namespace trawl::bpel
