#include "lang/promela/lower/expressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace trawl::promela {
namespace {

using Written = syntax::Expr;

/// In Expr::ref of an Op::process_count that stands for the value of `run`.
constexpr Id run_value = 2;

Op binary_op(std::string_view symbol) {
  constexpr auto table = std::to_array<std::pair<std::string_view, Op>>({
      {"+", Op::add},
      {"-", Op::subtract},
      {"*", Op::multiply},
      {"/", Op::divide},
      {"%", Op::remainder},
      {"<<", Op::shift_left},
      {">>", Op::shift_right},
      {"&", Op::bit_and},
      {"|", Op::bit_or},
      {"^", Op::bit_xor},
      {"==", Op::equal},
      {"!=", Op::not_equal},
      {"<", Op::less},
      {"<=", Op::less_equal},
      {">", Op::greater},
      {">=", Op::greater_equal},
      {"&&", Op::logical_and},
      {"||", Op::logical_or},
  });
  return std::ranges::find(table, symbol, &std::pair<std::string_view, Op>::first)->second;
}

bool is_probe(const Written& expr) {
  return expr.kind == Written::Kind::call && (expr.text.ends_with("empty") || expr.text.ends_with("full"));
}

bool is_sink(const Written& expr) { return expr.kind == Written::Kind::name && expr.text == "_"; }

/// Whatever the numbering, equal locations have equal numbers, and only an absent process has 0.
bool needs_spin_numbers(Op op, const Expr& location, const Expr& other) {
  if (location.op != Op::pc_value) return false;
  if (op == Op::equal || op == Op::not_equal) return other.is_true();
  return op < Op::equal || other != constant(0);
}

}  // namespace

void after_spawn(Expr& expr) {
  for_each_node(expr, [](Expr& node) {
    if (node.op == Op::process_count && node.ref == run_value)
      node = operation(Op::subtract, {.op = Op::process_count}, constant(1));
  });
}

Expr ExpressionLowerer::value(const Written& expr) {
  switch (expr.kind) {
    case Written::Kind::number:
      return constant(expr.value);
    case Written::Kind::name:
      return name(expr);
    case Written::Kind::index:
    case Written::Kind::field:
      return scalar(reference(expr), expr);
    case Written::Kind::unary:
      return unary(expr);
    case Written::Kind::binary:
    case Written::Kind::temporal:
      return binary(expr, false);
    case Written::Kind::conditional:
      return conditional(expr);
    case Written::Kind::call:
      return call(expr);
    case Written::Kind::poll:
      return poll(expr);
    case Written::Kind::run:
      return run(expr);
    case Written::Kind::remote_label:
    case Written::Kind::remote_variable:
      return remote(expr);
    case Written::Kind::c_expr:
      return {.op = Op::c_expr, .ref = context_.add_c_snippet(*expr.c, true)};
  }
  return {};
}

Expr ExpressionLowerer::truth(const Written& expr) {
  if (is_probe(expr)) return probe(expr);
  return expr.kind == Written::Kind::binary ? binary(expr, true) : value(expr);
}

std::int32_t ExpressionLowerer::size(const Written& expr, std::int32_t least, std::int32_t most,
                                     std::string_view what) {
  Expr lowered = value(expr);
  for_each_node(lowered, [&](Expr& node) {
    const auto& initialisers = context_.program.initialisers;
    const auto store =
        node.op == Op::load ? std::ranges::find(initialisers, node, &Store::target) : initialisers.end();
    if (store != initialisers.end() && store->value.is_constant()) node = store->value;
    fold(node);
  });
  if (!lowered.is_constant()) context_.fail(expr.where, fmt::format("{} must be a constant", what));
  if (lowered.value < least || lowered.value > most)
    context_.fail(expr.where,
                  fmt::format("{} must be from {} to {}, not {}", what, least, most, lowered.value));
  return lowered.value;
}

Expr ExpressionLowerer::name(const Written& expr) {
  const std::string_view word = expr.text;
  if (word == "_pid" || word == "_priority") {
    if (context_.proctype == none ||
        context_.program.proctypes[context_.proctype].kind != Proctype::Kind::process)
      context_.fail(expr.where, fmt::format("'{}' means something only in a process", word));
    if (word == "_pid") return {.op = Op::pid};
    context_.use_priorities(expr.where);
    return operation(Op::priority, {.op = Op::pid});
  }
  if (word == "_nr_pr") return {.op = Op::process_count, .ref = 1};
  if (word == "timeout") return {.op = Op::timeout};
  if (word == "_last") {
    context_.program.has_last = true;
    return {.op = Op::last};
  }
  if (word == "np_") {
    context_.warn(expr.where,
                  "trawl always evaluates np_; SPIN leaves it true unless pan is built with -DNP");
    return operation(Op::logical_not, {.op = Op::any_marked, .value = mark::progress});
  }
  if (const Id set = mtype_set_of(expr); set != none) {
    const Scalar shown{8, false, Scalar::Meaning::mtype, static_cast<std::uint8_t>(set)};
    return {.scalar = shown, .value = context_.names.find(word)->value};
  }
  return scalar(reference(expr), expr);
}

Id ExpressionLowerer::mtype_set_of(const Written& expr) const {
  const Symbol* const symbol = expr.kind == Written::Kind::name ? context_.names.find(expr.text) : nullptr;
  return symbol != nullptr && symbol->kind == Symbol::Kind::mtype_value ? symbol->id : none;
}

Expr ExpressionLowerer::unary(const Written& expr) {
  const Op op = expr.text == "!" ? Op::logical_not : expr.text == "-" ? Op::negate : Op::complement;
  return operation(op, value(expr.operands[0]));
}

Expr ExpressionLowerer::lazily(const Written& expr, const Expr& condition, bool needed, bool probes_allowed) {
  const bool had_spawn = spawn.has_value();
  Expr lowered = probes_allowed ? truth(expr) : value(expr);
  if (spawn && !had_spawn)
    spawn->condition = operation(Op::logical_and, needed ? condition : operation(Op::logical_not, condition),
                                 std::move(spawn->condition));
  return lowered;
}

Expr ExpressionLowerer::binary(const Written& expr, bool probes_allowed) {
  if (expr.kind == Written::Kind::temporal) {
    if (expr.text != "->" && expr.text != "<->")
      context_.fail(expr.where,
                    fmt::format("the temporal operator '{}' cannot stand inside a value", expr.text));
    Expr denied = operation(Op::logical_not, value(expr.operands[0]));
    if (expr.text == "->") return operation(Op::logical_or, std::move(denied), value(expr.operands[1]));
    return operation(Op::equal, std::move(denied), operation(Op::logical_not, value(expr.operands[1])));
  }
  const Op op = binary_op(expr.text);
  if (is_strict_binary(op)) {
    Expr left = value(expr.operands[0]);
    Expr right = value(expr.operands[1]);
    if (needs_spin_numbers(op, left, right) || needs_spin_numbers(op, right, left))
      context_.fail(expr.where,
                    "this depends on SPIN's numbers for locations, which pc_value() does not give",
                    "label the statement and write P[pid]@label");
    return operation(op, std::move(left), std::move(right));
  }
  Expr left = probes_allowed ? truth(expr.operands[0]) : value(expr.operands[0]);
  Expr right = lazily(expr.operands[1], left, op == Op::logical_and, probes_allowed);
  return operation(op, std::move(left), std::move(right));
}

Expr ExpressionLowerer::conditional(const Written& expr) {
  Expr made{.op = Op::choose, .operands = {value(expr.operands[0])}};
  for (const bool branch : {true, false}) {
    Expr lowered = lazily(expr.operands[branch ? 1 : 2], made.operands[0], branch, false);
    made.operands.push_back(std::move(lowered));
  }
  fold(made);
  return made;
}

Expr ExpressionLowerer::call(const Written& expr) {
  const Written& argument = expr.operands[0];
  if (is_probe(expr)) {
    if (setting_ == Setting::formula) return probe(expr);
    context_.fail(expr.where,
                  fmt::format("{}() can only be a condition, or be joined to one by && or ||", expr.text),
                  "use len(); and for the opposite, nempty() of empty() and nfull() of full()");
  }
  if (expr.text == "len") return operation(Op::length, channel(argument));
  if (expr.text == "eval") return value(argument);
  if (expr.text == "get_priority") {
    context_.use_priorities(expr.where);
    return operation(Op::priority, value(argument));
  }
  if (expr.text == "pc_value") {
    context_.warn(expr.where, "pc_value() gives trawl's numbers for locations, which are not SPIN's",
                  "compare them only with each other, or use P@label");
    return operation(Op::pc_value, value(argument));
  }
  if (!context_.first_enabled) context_.first_enabled = expr.where;
  return operation(Op::enabled, value(argument));
}

Expr ExpressionLowerer::probe(const Written& expr) {
  const bool asks_full = expr.text.ends_with("full");
  Expr asked = operation(asks_full ? Op::full : Op::length, channel(expr.operands[0]));
  return operation(asks_full == expr.text.starts_with('n') ? Op::equal : Op::not_equal, std::move(asked),
                   constant(0));
}

Expr ExpressionLowerer::poll(const Written& expr) {
  Expr made{.op = Op::poll, .value = expr.text == "??" ? 1 : 0, .operands = {channel(expr.operands[0])}};
  for (ReceiveField& field : pattern(std::span(expr.operands).subspan(1)))
    made.operands.push_back(field.kind == ReceiveField::Kind::match ? std::move(field.expr)
                                                                    : Expr{.op = Op::any});
  return made;
}

Expr ExpressionLowerer::run(const Written& expr) {
  if (setting_ != Setting::statement ||
      context_.program.proctypes[context_.proctype].kind != Proctype::Kind::process)
    context_.fail(expr.where, "'run' can only be part of a process's statement");
  if (expr.text == "init") context_.fail(expr.where, "there is no proctype 'init'");
  const Id proctype = proctype_named(expr);
  Spawn started{
      .proctype = proctype, .arguments = fields(expr.operands), .priority = std::max(expr.value, 1)};
  if (spawn) context_.fail(expr.where, "a statement can hold only one 'run'");
  spawn = std::move(started);
  if (expr.value != 0) context_.use_priorities(expr.where);

  Call& made = context_.calls.emplace_back(Call{proctype, expr.where});
  for (const Written& argument : expr.operands) {
    const bool named = is_variable(argument);
    made.arguments.push_back(
        {argument.where, named ? reference(argument).type.structure : none, mtype_set_of(argument), named});
  }
  return {.op = Op::process_count, .ref = run_value};
}

Expr ExpressionLowerer::remote(const Written& expr) {
  const Id proctype = proctype_named(expr);
  Expr pid =
      expr.operands.size() > 1 ? value(expr.operands[1]) : Expr{.op = Op::first_process, .ref = proctype};
  if (expr.operands.size() == 1) context_.remote_references[proctype].push_back({.where = expr.where});
  if (pid.is_constant()) context_.remote_references[proctype].push_back({pid.value, expr.where});
  const Written& part = expr.operands[0];
  Expr made{.op = Op::at_label, .ref = static_cast<Id>(context_.label_references.size())};
  if (expr.kind == Written::Kind::remote_label) {
    context_.label_references.push_back({proctype, {part.text, part.where}});
  } else {
    made = scalar(select(part, proctype), part);
    made.op = Op::remote_load;
  }
  made.operands.insert(made.operands.begin(), std::move(pid));
  return made;
}

bool ExpressionLowerer::is_variable(const Written& expr) const {
  if (expr.kind == Written::Kind::index || expr.kind == Written::Kind::field) return true;
  const Symbol* const symbol = expr.kind == Written::Kind::name ? context_.names.find(expr.text) : nullptr;
  return symbol != nullptr && symbol->kind == Symbol::Kind::variable;
}

Reference ExpressionLowerer::reference(const Written& expr) { return select(expr, none); }

Reference ExpressionLowerer::variable(const Written& expr, Id remote_proctype) {
  const std::vector<Var>& variables = context_.program.variables;
  if (context_.refused_names.contains(expr.text)) throw Consequence();
  Id id = none;
  if (remote_proctype != none) {
    const std::string_view name = expr.text.substr(0, expr.text.find('#'));
    std::size_t uses = 0;
    const auto found = std::ranges::find_if(variables, [&](const Var& var) {
      return var.owner == remote_proctype && var.name == name &&
             (name == expr.text || fmt::format("{}#{}", name, ++uses) == expr.text);
    });
    if (found == variables.end())
      context_.fail_on_unknown({expr.text, expr.where},
                               fmt::format("the proctype '{}' has no variable '{}' before this point",
                                           context_.program.proctypes[remote_proctype].name, expr.text),
                               [&] {
                                 std::vector<std::string_view> known;
                                 for (const Var& var : variables)
                                   if (var.owner == remote_proctype) known.push_back(var.name);
                                 return known;
                               });
    id = static_cast<Id>(found - variables.begin());
  } else if (is_variable(expr)) {
    id = context_.names.find(expr.text)->id;
  } else if (is_sink(expr)) {
    context_.fail(expr.where, "'_' can only be written");
  } else if (context_.names.find(expr.text) != nullptr || expr.text.starts_with("_pid") ||
             expr.text == "_nr_pr") {
    context_.fail(expr.where, fmt::format("'{}' is not a variable", expr.text));
  } else {
    context_.fail_on_unknown({expr.text, expr.where}, fmt::format("'{}' is not declared", expr.text), [&] {
      std::vector<std::string_view> known = context_.names.all();
      known.insert(known.end(), {"skip", "break", "else", "true", "false", "timeout", "_pid"});
      return known;
    });
  }
  return {{.op = Op::load, .ref = id}, variables[id].type};
}

Reference ExpressionLowerer::select(const Written& expr, Id remote_proctype) {
  if (expr.kind == Written::Kind::name) return variable(expr, remote_proctype);
  if (expr.kind != Written::Kind::index && expr.kind != Written::Kind::field)
    context_.fail(expr.where, "expected a variable");
  Reference outer = select(expr.operands[0], remote_proctype);

  if (expr.kind == Written::Kind::index) {
    // As in SPIN, a scalar may be indexed like an array of one.
    const auto length = static_cast<std::int32_t>(std::max(std::exchange(outer.type.length, 0), 1U));
    Expr index{
        .op = Op::index, .value = length, .ref = outer.load.ref, .operands = {value(expr.operands[1])}};
    fold(index);
    const auto stride = static_cast<std::int32_t>(context_.program.element_size(outer.type));
    Expr offset = operation(Op::multiply, std::move(index), constant(stride));
    std::vector<Expr>& offsets = outer.load.operands;
    if (offset.is_constant()) {
      outer.load.value += offset.value;
    } else if (offsets.empty()) {
      offsets.push_back(std::move(offset));
    } else {
      offsets[0] = operation(Op::add, std::move(offsets[0]), std::move(offset));
    }
    return outer;
  }

  const std::string whole = syntax::to_text(expr.operands[0]);
  if (outer.type.length != 0)
    context_.fail(expr.operands[0].where, fmt::format("the array '{}' needs an index", whole));
  if (outer.type.structure == none) context_.fail(expr.where, fmt::format("'{}' is not a structure", whole));
  const Structure& structure = context_.program.structures[outer.type.structure];
  const auto field = std::ranges::find(structure.fields, expr.text, &Structure::Field::name);
  if (field == structure.fields.end())
    context_.fail_on_unknown({expr.text, expr.where},
                             fmt::format("'{}' has no field '{}'", structure.name, expr.text), [&] {
                               std::vector<std::string_view> known;
                               for (const Structure::Field& candidate : structure.fields)
                                 known.push_back(candidate.name);
                               return known;
                             });
  outer.load.value += static_cast<std::int32_t>(field->offset);
  outer.type = field->type;
  return outer;
}

Expr ExpressionLowerer::scalar(Reference found, const Written& expr) const {
  if (found.type.length != 0)
    context_.fail(expr.where, fmt::format("the array '{}' needs an index", syntax::to_text(expr)));
  if (found.type.structure != none)
    context_.fail(expr.where,
                  fmt::format("the structure '{}' cannot be used whole here", syntax::to_text(expr)),
                  "name its fields one by one");
  found.load.scalar = found.type.scalar;
  return std::move(found.load);
}

Expr ExpressionLowerer::target(const Written& expr) { return scalar(reference(expr), expr); }

Expr ExpressionLowerer::channel(const Written& expr) {
  Expr lowered = expr.kind == Written::Kind::remote_variable ? remote(expr) : target(expr);
  if (lowered.scalar.meaning != Scalar::Meaning::channel)
    context_.fail(expr.where, fmt::format("'{}' is not a channel", syntax::to_text(expr)));
  return lowered;
}

void ExpressionLowerer::add_fields(const Written& expr, std::vector<Expr>& list) {
  if (!is_variable(expr)) {
    list.push_back(value(expr));
    return;
  }
  Reference found = reference(expr);
  if (found.type.structure == none || found.type.length != 0) {
    list.push_back(scalar(std::move(found), expr));
    return;
  }
  for (const Leaf& leaf : leaves(context_.program, found.type, "")) {
    Expr& load = list.emplace_back(found.load);
    load.value += static_cast<std::int32_t>(leaf.offset);
    load.scalar = leaf.scalar;
  }
}

std::vector<Expr> ExpressionLowerer::fields(std::span<const Written> exprs) {
  std::vector<Expr> list;
  for (const Written& expr : exprs) add_fields(expr, list);
  return list;
}

std::vector<ReceiveField> ExpressionLowerer::pattern(std::span<const Written> exprs) {
  std::vector<ReceiveField> list;
  for (const Written& expr : exprs) {
    if (is_sink(expr)) {
      list.push_back({});
      continue;
    }
    const auto kind = is_variable(expr) ? ReceiveField::Kind::store : ReceiveField::Kind::match;
    const bool evaluates = expr.kind == Written::Kind::call && expr.text == "eval";
    for (Expr& field : fields({evaluates ? expr.operands.data() : &expr, 1}))
      list.push_back({kind, std::move(field)});
  }
  return list;
}

}  // namespace trawl::promela
