#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "lang/promela/lower/declarations.hpp"
#include "lang/promela/lower/expressions.hpp"
#include "lang/promela/lower/flow.hpp"
#include "lang/promela/lower/steps.hpp"

namespace trawl::promela {
namespace {

using Stmt = syntax::Stmt;

/// The widest `select` that SPIN turns into one step.
constexpr std::int32_t widest_literal_select = 32;

std::uint8_t marks_of(std::string_view label) {
  if (label.starts_with("end")) return mark::end;
  if (label.starts_with("accept")) return mark::accept;
  return label.starts_with("progress") ? mark::progress : 0;
}

bool is_skip(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::condition && stmt.operands[0].kind == syntax::Expr::Kind::number &&
         stmt.operands[0].value == 1;
}

bool is_bare_skip(const Stmt& stmt) { return stmt.labels.empty() && is_skip(stmt); }

bool branches(const Stmt& stmt) {
  using enum Stmt::Kind;
  const Stmt::Kind kind = stmt.kind;
  return kind == choice || kind == loop || kind == unless || kind == for_range || kind == for_in ||
         kind == select;
}

/// Fills in FlowNodes. Each rule is given the node that stands for its statement, and the one that follows.
class BodyLowerer {
 public:
  explicit BodyLowerer(LowerContext& context) : context_(context) { graph_.proctype = context.proctype; }

  FlowGraph lower(const syntax::Proctype& proctype) {
    std::span<const Stmt> body = proctype.body;
    for (; !body.empty() && is_declaration(body.front()); body = body.subspan(1)) {
      check_exclusive(body.front());
      for (const syntax::Declaration& declaration : body.front().declarations)
        attempt_declaration(context_, declaration.name, [&] { declare_initialised(context_, declaration); });
    }
    const Id end = graph_.end = new_node();
    graph_.start = sequence(body, end, false);
    const Id removal = add_step({.kind = Step::Kind::removal, .text = "}"}, proctype.end);
    context_.program.proctypes[context_.proctype].removal = removal;
    fill(end, {.kind = FlowNode::Kind::end, .step = removal}, proctype.end);
    for (const auto& [node, label] : fair_labels_) attach(label, node);
    return std::move(graph_);
  }

 private:
  static bool is_declaration(const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::declaration || stmt.kind == Stmt::Kind::exclusive;
  }

  ExpressionLowerer expressions() { return {context_, ExpressionLowerer::Setting::passive}; }

  void check_exclusive(const Stmt& stmt) {
    for (const syntax::Expr& channel : stmt.operands)
      context_.attempt([&] { expressions().reference(channel); });
  }

  Id new_node() {
    graph_.nodes.emplace_back();
    return static_cast<Id>(graph_.nodes.size() - 1);
  }

  void fill(Id self, FlowNode node, Location where) {
    node.marks = graph_.nodes[self].marks;
    node.around = around_;
    node.where = where;
    graph_.nodes[self] = std::move(node);
  }

  Id add_step(Step step, Location where) {
    step.proctype = context_.proctype;
    step.in_d_step = around_.d_step != none;
    step.place = context_.sources.place(where);
    if (step.in_d_step && step.spawn) context_.fail(where, "'run' cannot stand in a d_step", "use atomic");
    context_.program.steps.push_back(std::move(step));
    return static_cast<Id>(context_.program.steps.size() - 1);
  }

  Id step_node(Id self, Step step, Location where, Id next) {
    fill(self, {.step = add_step(std::move(step), where), .next = next}, where);
    return self;
  }

  Id jump_node(Id self, std::string text, Location where, Id next, std::string_view label = {}) {
    const Id step = add_step({.is_jump = true, .text = std::move(text)}, where);
    fill(self, {.kind = FlowNode::Kind::jump, .step = step, .next = next, .label = label}, where);
    return self;
  }

  /// Returns the first node. SPIN drops a skip that follows a skip or a print in the middle of an option.
  Id sequence(std::span<const Stmt> stmts, Id next, bool shortens_skips) {
    std::vector<const Stmt*> kept;
    for (const Stmt& stmt : stmts) {
      const bool after_idle =
          !kept.empty() && (is_bare_skip(*kept.back()) ||
                            (kept.back()->kind == Stmt::Kind::print && kept.back()->labels.empty()));
      if (!(shortens_skips && after_idle && is_bare_skip(stmt) && &stmt != &stmts.back()))
        kept.push_back(&stmt);
    }
    auto left =
        std::ranges::count_if(kept, [](const Stmt* stmt) { return stmt->kind != Stmt::Kind::exclusive; });
    const Id first = left == 0 ? next : new_node();
    Id self = first;
    for (const Stmt* const stmt : kept) {
      if (stmt->kind == Stmt::Kind::exclusive) {
        check_exclusive(*stmt);
        continue;
      }
      const Id following = --left == 0 ? next : new_node();
      statement(*stmt, self, following);
      self = following;
    }
    return first;
  }

  /// A sequence whose first node lends its edges to a choice or block.
  Id opening_sequence(const syntax::Sequence& stmts, Id next, bool shortens_skips) {
    const Id first = sequence(stmts, next, shortens_skips);
    return first != next ? first : step_node(new_node(), {.text = "skip"}, stmts.front().where, next);
  }

  void statement(const Stmt& stmt, Id self, Id next) {
    for (const syntax::Name& label : stmt.labels) context_.attempt([&] { add_label(label, self); });
    for (const syntax::FairLabel& label : stmt.fair_labels)
      context_.attempt([&] { add_fair_label(label, self); });
    const bool ends_atomic = around_.atomic && next == atomic_exit_;
    if (branches(stmt) && around_.atomic && around_.d_step == none) {
      // Where the ways meet again. A process that loses control inside an atomic can come to rest here.
      next = jump_node(new_node(),
                       stmt.kind == Stmt::Kind::choice   ? "fi"
                       : stmt.kind == Stmt::Kind::unless ? "}"
                                                         : "od",
                       stmt.where, next);
      graph_.nodes[next].ends_atomic = ends_atomic;
    }
    attempt_statement(stmt, self, next);
    // The label of a loop or choice, like one that marks a state, says nothing of what a step does.
    for (const syntax::Name& label : stmt.labels)
      if (!branches(stmt) && marks_of(label.text) == 0) name_first_steps(self, label.text);
    if ((stmt.sequences.empty() && !branches(stmt)) || stmt.kind == Stmt::Kind::d_step)
      graph_.nodes[self].ends_atomic = ends_atomic;
  }

  /// After a mistake the graph has nodes that are not filled in, and serves only to check the labels.
  void attempt_statement(const Stmt& stmt, Id self, Id next) {
    const auto outer = std::tuple(around_, loop_exit_, loop_d_step_);
    const std::size_t scopes = graph_.outer_scopes.size();
    if (context_.attempt([&] { lower_statement(stmt, self, next); })) return;
    std::tie(around_, loop_exit_, loop_d_step_) = outer;
    for (const syntax::Expr& operand : stmt.operands) expressions().check_names(operand);
    const bool is_for = stmt.kind == Stmt::Kind::for_range || stmt.kind == Stmt::Kind::for_in;
    if (is_for && graph_.outer_scopes.size() == scopes)
      in_loop(next, [&] { in_braces([&] { return sequence(stmt.sequences[0], next, false); }); });
  }

  void name_first_steps(Id node, std::string_view label) {
    const FlowNode& first = graph_.nodes[node];
    if (first.step != none) context_.program.steps[first.step].label = label;
    for (const Id option : first.options) name_first_steps(option, label);
  }

  void lower_statement(const Stmt& stmt, Id self, Id next) {
    switch (stmt.kind) {
      case Stmt::Kind::jump:
        jump_node(self, stmt.text, stmt.name.where, none, stmt.name.text);
        break;
      case Stmt::Kind::leave:
        if (loop_exit_ == none) context_.fail(stmt.where, "'break' stands outside any do or for");
        if (loop_d_step_ != around_.d_step) context_.fail(stmt.where, "'break' cannot leave a d_step");
        jump_node(self, stmt.text, stmt.where, loop_exit_);
        break;
      case Stmt::Kind::declaration:
        declarations(stmt, self, next);
        break;
      case Stmt::Kind::exclusive:
        context_.fail(stmt.where, "xr and xs cannot stand here");
      case Stmt::Kind::choice:
        choice(stmt, self, next);
        break;
      case Stmt::Kind::loop:
        in_loop(next, [&] { choice(stmt, self, self); });
        break;
      case Stmt::Kind::block:
      case Stmt::Kind::atomic:
      case Stmt::Kind::d_step:
        block(stmt, self, next);
        break;
      case Stmt::Kind::unless:
        unless(stmt, self, next);
        break;
      case Stmt::Kind::for_range:
      case Stmt::Kind::for_in:
        for_loop(stmt, self, next);
        break;
      case Stmt::Kind::select:
        select(stmt, self, next);
        break;
      default:
        step_node(self, lower_step(context_, stmt), stmt.where, next);
        graph_.nodes[self].is_skip = context_.program.steps.back().is_skip = is_skip(stmt);
    }
  }

  void add_label(const syntax::Name& label, Id node) {
    if (context_.names.find(label.text) != nullptr)
      context_.fail(label.where,
                    fmt::format("'{}' is already declared, and cannot also be a label", label.text));
    FlowGraph::Label& entry = graph_.labels[{label.text, around_.scope}];
    if (entry.node != none && !entry.nested)
      context_.fail(label.where, fmt::format("there is already a label '{}'", label.text));
    entry = {node, false};
    for (Id scope = graph_.outer_scopes[around_.scope]; scope != none; scope = graph_.outer_scopes[scope])
      graph_.labels.try_emplace({label.text, scope}, FlowGraph::Label{node, true});

    const std::uint8_t marks = marks_of(label.text);
    graph_.nodes[node].marks |= marks;
    const bool in_claim = context_.program.proctypes[context_.proctype].kind == Proctype::Kind::claim;
    if (in_claim || (!around_.atomic && around_.d_step == none)) return;
    if (marks == mark::accept)
      context_.warn(label.where,
                    "trawl counts each pass of this label; inside an atomic or d_step, SPIN sees it at some "
                    "places only");
    if (marks == mark::progress)
      context_.warn(label.where,
                    "inside an atomic or d_step, this label counts only while the process waits at it",
                    "put it in front of the block");
  }

  void add_fair_label(const syntax::FairLabel& label, Id node) {
    if (context_.program.proctypes[context_.proctype].kind != Proctype::Kind::process)
      context_.fail(label.name.where, fmt::format("the label '{}' is not in a process", label.name.text));
    fair_labels_.emplace_back(node, FairLabel{std::string(label.name.text)});
    if (label.value) fair_labels_.back().second.value = expressions().value(*label.value);
  }

  /// A step passes the label of a choice or block if it opens that.
  void attach(const FairLabel& label, Id id) {
    FlowNode& node = graph_.nodes[id];
    for (const Id option : node.options) attach(label, option);
    if (node.kind == FlowNode::Kind::choice) return;
    node.is_step = true;
    context_.program.steps[node.step].fair_labels.push_back(label);
  }

  void declarations(const Stmt& stmt, Id self, Id next) {
    for (const syntax::Declaration& declaration : stmt.declarations) {
      const Id following = &declaration == &stmt.declarations.back() ? next : new_node();
      Step step{.kind = Step::Kind::assignment, .text = declaration.text};
      attempt_declaration(context_, declaration.name,
                          [&] { step.stores = declare_in_body(context_, declaration); });
      step_node(self, std::move(step), declaration.name.where, following);
      self = following;
    }
  }

  template <class Lower>
  void in_loop(Id exit, const Lower& lower_loop) {
    const Id outer_exit = std::exchange(loop_exit_, exit);
    const Id outer_d_step = std::exchange(loop_d_step_, around_.d_step);
    lower_loop();
    loop_exit_ = outer_exit;
    loop_d_step_ = outer_d_step;
  }

  template <class Lower>
  Id in_braces(const Lower& lower_inside) {
    const Names::Scope names(context_.names);
    const Surroundings outer = around_;
    graph_.outer_scopes.push_back(around_.scope);
    around_.scope = static_cast<Id>(graph_.outer_scopes.size() - 1);
    const Id first = lower_inside();
    around_ = outer;
    return first;
  }

  void choice(const Stmt& stmt, Id self, Id next) {
    const bool in_claim = context_.program.proctypes[context_.proctype].kind == Proctype::Kind::claim;
    std::vector<Id> options;
    Id otherwise = none;
    for (const syntax::Sequence& option : stmt.sequences) {
      const Stmt& guard = option.front();
      for (const syntax::Name& label : guard.labels)
        if (marks_of(label.text) != 0)
          context_.warn(label.where,
                        "on an option's first statement, this label marks the point after that statement",
                        "to mark the choice, put it in front of the if or do");
      const Id first = opening_sequence(option, next, !in_claim);
      if (guard.kind != Stmt::Kind::otherwise) {
        options.push_back(first);
      } else if (std::exchange(otherwise, first) != none) {
        context_.complain(guard.where, "this choice already has an 'else'");
      }
    }
    if (otherwise != none) options.push_back(otherwise);
    choice_node(self, std::move(options), stmt.where);
  }

  Id choice_node(Id self, std::vector<Id> options, Location where) {
    fill(self, {.kind = FlowNode::Kind::choice, .options = std::move(options)}, where);
    return self;
  }

  void block(const Stmt& stmt, Id self, Id next) {
    const syntax::Sequence& inside = stmt.sequences[0];
    if (!inside.front().labels.empty() && !stmt.is_inline)
      context_.complain(inside.front().labels[0].where, "a label cannot open a block, atomic or d_step",
                        "put it in front of the block");
    const bool opens_d_step = stmt.kind == Stmt::Kind::d_step && around_.d_step == none;
    if (!around_.atomic) atomic_exit_ = next;
    const Id first = in_braces([&] {
      around_.atomic = around_.atomic || (stmt.kind == Stmt::Kind::atomic && around_.d_step == none);
      if (opens_d_step) {
        around_.d_step = self;
        around_.unless = none;
      }
      return opening_sequence(inside, next, false);
    });
    choice_node(self, {first}, stmt.where);
    graph_.nodes[self].opens_d_step = opens_d_step;
    graph_.nodes[self].next = next;
  }

  void unless(const Stmt& stmt, Id self, Id next) {
    const Id escape = new_node();
    const Id outer = around_.unless;
    graph_.escapes.push_back({escape, outer});
    around_.unless = static_cast<Id>(graph_.escapes.size() - 1);
    statement(stmt.sequences[0].front(), self, next);
    around_.unless = outer;
    statement(stmt.sequences[1].front(), escape, next);
  }

  static Step assignment(const Expr& variable, Expr value, std::string text) {
    return {
        .kind = Step::Kind::assignment, .stores = {{variable, std::move(value)}}, .text = std::move(text)};
  }

  static Step increment(const Expr& variable, const std::string& name) {
    return assignment(variable, operation(Op::add, variable, constant(1)), name + "++");
  }

  /// `v = first; do :: test -> body; v++ :: else -> break od`. `body` returns its first node.
  template <class Body>
  void counting_loop(const Stmt& stmt, Id self, Id next, Step first, Step test, Step advance,
                     const Body& body) {
    const Id head = new_node();
    step_node(self, std::move(first), stmt.where, head);
    in_loop(next, [&] {
      const Id inside = body(step_node(new_node(), std::move(advance), stmt.where, head));
      const Id again = step_node(new_node(), std::move(test), stmt.where, inside);
      choice_node(head, {again, step_node(new_node(), {.is_else = true, .text = "else"}, stmt.where, next)},
                  stmt.where);
    });
  }

  void for_loop(const Stmt& stmt, Id self, Id next) {
    const syntax::Expr& index = stmt.operands[0];
    const auto body = [&](Id after) {
      return in_braces([&] { return sequence(stmt.sequences[0], after, false); });
    };
    syntax::Expr low = stmt.operands[1];
    syntax::Expr high = stmt.operands.back();
    if (stmt.kind == Stmt::Kind::for_in) {
      const Type type = expressions().reference(stmt.operands[1]).type;
      if (type.length == 0) return for_each_message(stmt, self, next, body);
      if (high.kind == syntax::Expr::Kind::field && high.operands[0].kind == syntax::Expr::Kind::index)
        context_.warn(high.where, "trawl runs through this field; SPIN takes the length of the outer array");
      low = {};
      high = {.value = static_cast<std::int32_t>(type.length) - 1};
    }
    if (index.kind == syntax::Expr::Kind::index)
      context_.fail(index.where, "a for loop's index cannot be an array's element");
    const Expr variable = expressions().target(index);
    const std::string name = syntax::to_text(index);
    counting_loop(stmt, self, next,
                  assignment(variable, expressions().value(low), name + " = " + syntax::to_text(low)),
                  {.guard = operation(Op::less_equal, variable, expressions().value(high)),
                   .text = name + " <= " + syntax::to_text(high)},
                  increment(variable, name), body);
  }

  template <class Body>
  void for_each_message(const Stmt& stmt, Id self, Id next, const Body& body) {
    const syntax::Expr& message = stmt.operands[0];
    const syntax::Expr& channel = stmt.operands[1];
    if (expressions().reference(channel).type.scalar.meaning != Scalar::Meaning::channel)
      context_.fail(channel.where, "expected an array or a channel");
    if (expressions().reference(message).type.structure == none)
      context_.fail(message.where,
                    "a loop over a channel needs a variable of the structure that its messages have");
    const auto transfer = [&](Stmt::Kind kind, char mark, Id after) {
      const Stmt written{.kind = kind,
                         .where = stmt.where,
                         .text = syntax::to_text(channel) + mark + syntax::to_text(message),
                         .operands = {channel, message}};
      return step_node(new_node(), lower_step(context_, written), stmt.where, after);
    };
    const Expr counter = declare_counter(context_, stmt.where);
    const std::string name = context_.program.variables[counter.ref].name;
    counting_loop(
        stmt, self, next, assignment(counter, constant(0), name + " = 0"),
        {.guard = operation(Op::less, counter, operation(Op::length, expressions().channel(channel))),
         .text = fmt::format("{} < len({})", name, syntax::to_text(channel))},
        increment(counter, name), [&](Id after) {
          return transfer(Stmt::Kind::receive, '?', transfer(Stmt::Kind::send, '!', body(after)));
        });
  }

  void select(const Stmt& stmt, Id self, Id next) {
    const Expr variable = expressions().target(stmt.operands[0]);
    const std::string name = syntax::to_text(stmt.operands[0]);
    const Expr low = expressions().value(stmt.operands[1]);
    const Expr high = expressions().value(stmt.operands[2]);
    const std::int64_t width = std::int64_t{high.value} - low.value;
    if (stmt.literal_range && width < 0) context_.fail(stmt.operands[1].where, "this range is empty");
    if (stmt.literal_range && width <= widest_literal_select) {
      std::vector<Id> options;
      for (std::int32_t i = 0; i <= width; ++i)
        options.push_back(step_node(
            new_node(),
            assignment(variable, constant(low.value + i), fmt::format("{} = {}", name, low.value + i)),
            stmt.where, next));
      choice_node(self, std::move(options), stmt.where);
      return;
    }
    const Id head = new_node();
    step_node(self, assignment(variable, low, name + " = " + syntax::to_text(stmt.operands[1])), stmt.where,
              head);
    const Id advance = step_node(new_node(), increment(variable, name), stmt.where, head);
    Step below{.guard = operation(Op::less, variable, high),
               .text = name + " < " + syntax::to_text(stmt.operands[2])};
    const Id again = step_node(new_node(), std::move(below), stmt.where, advance);
    choice_node(head, {again, jump_node(new_node(), "break", stmt.where, next)}, stmt.where);
  }

  LowerContext& context_;
  FlowGraph graph_;
  std::vector<std::pair<Id, FairLabel>> fair_labels_;  ///< with their nodes
  Surroundings around_;
  Id atomic_exit_ = none;
  Id loop_exit_ = none;
  Id loop_d_step_ = none;
};

}  // namespace

FlowGraph lower_body(LowerContext& context, const syntax::Proctype& proctype) {
  return BodyLowerer(context).lower(proctype);
}

}  // namespace trawl::promela
