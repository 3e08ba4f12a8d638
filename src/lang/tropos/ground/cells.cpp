#include "lang/tropos/ground/cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "lang/tropos/text/resolve.hpp"

namespace trawl::tropos {

using Computed = Process::Expression::Op;

Cells::Cells(World& world, const Process& process, ClassId task, std::size_t slot) : world_(world) {
  for (const Process::Variable& variable : process.variables)
    declare(variable, world.instances[task][slot], task);
  // Any other variable has the sort of what is copied into it.
  for (std::size_t known = 0; std::exchange(known, all.size()) != all.size();)
    for (const Process::Move& move : process.moves)
      for (const Process::Copy& copy : move.copies)
        if (const std::optional<Sort> sort = sort_of(copy.from); sort && copy.part.empty() &&
                                                                 !messages_.contains(copy.variable) &&
                                                                 !all.contains({copy.variable, ""}))
          all[{copy.variable, ""}] = {*sort, world.add_cell(*sort, true, BitKind::driven)};
}

void Cells::declare(const Process::Variable& variable, const Instance& own, ClassId task) {
  const Class& owner = world_.model.classes[task];
  std::optional<ClassId> type = world_.model.find(variable.type);
  if (!type && variable.name.starts_with('v')) type = world_.model.find(variable.name.substr(1));
  if (const std::optional<std::uint32_t> index = owner.find(variable.name)) {
    all[{variable.name, ""}] = {owner.attributes[*index].sort, own.attributes[*index], true,
                                owner.attributes[*index].constant};
  } else if (type && world_.model.classes[*type].kind == Class::Kind::message) {
    messages_[variable.name] = *type;
    for (const Attribute& attribute : world_.model.classes[*type].attributes)
      all[{variable.name, attribute.name.text}] = {attribute.sort,
                                                   world_.add_cell(attribute.sort, true, BitKind::driven)};
  } else if (variable.type == "boolean") {
    all[{variable.name, ""}] = {Sort(), world_.add_cell(Sort(), false, BitKind::driven)};
  }
}

ClassId Cells::message_class(const Process::Move& move) const {
  if (const auto found = messages_.find(move.variable); found != messages_.end()) return found->second;
  const std::optional<ClassId> named =
      move.variable.empty() ? world_.model.find(move.operation.substr(1)) : std::nullopt;
  if (!named || world_.model.classes[*named].kind != Class::Kind::message)
    throw InputError({.place = move.place,
                      .message = "this message is of no Message class of the model",
                      .hint = "its variable's messageType names the class"});
  return *named;
}

const Cell& Cells::at(const CellName& name, const Place& place) const {
  const auto found = all.find(name);
  if (found == all.end())
    throw InputError(
        {.place = place,
         .message = fmt::format("{}{}{} has no sort of the model", name.first, name.second.empty() ? "" : ".",
                                name.second),
         .hint = "a variable is an attribute of the task, a message, a boolean, or a copy of one of these"});
  return found->second;
}

Cases Cells::current(const CellName& name, const Update& update, const Place& place) const {
  const auto written = update.written.find(name);
  if (written == update.written.end()) return at(name, place).values;
  if (written->second.empty())
    throw InputError(Diagnostic{place, "an opaque value is read in the step that chooses it", "",
                                "use two assign activities"});
  return written->second;
}

std::optional<Sort> Cells::sort_of(const Process::Expression& expression) const {
  if (expression.op == Computed::variable) {
    const auto found = all.find({expression.text, expression.part});
    return found == all.end() ? std::nullopt : std::optional(found->second.sort);
  }
  if (expression.op >= Computed::sum)
    return sort_of(expression.operands[0]) ? sort_of(expression.operands[0])
                                           : sort_of(expression.operands[1]);
  const bool is_boolean =
      expression.op >= Computed::negation ||
      (expression.op == Computed::literal && (expression.text == "true" || expression.text == "false"));
  return is_boolean ? std::optional(Sort()) : std::nullopt;
}

Cases Cells::literal(const std::string& text, const Sort& wanted, const Place& place) const {
  const std::vector<std::string> names =
      wanted.kind == Sort::Kind::boolean ? std::vector<std::string>{"false", "true"} : wanted.names;
  if (const auto name = std::ranges::find(names, text); name != names.end())
    return {{static_cast<Value>(name - names.begin()), Terms::yes}};
  Value number = 0;
  if (const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
      wanted.kind != Sort::Kind::integer || problem != std::errc() || *end != '\0' ||
      std::abs(std::int64_t{number}) > largest_integer)
    throw InputError(Diagnostic{place, fmt::format("'{}' is not {}", text, describe(wanted, world_.model))});
  return {{number, Terms::yes}};
}

Cases Cells::evaluate(const Process::Expression& expression, const Sort& wanted, const Update& update,
                      const Place& place) {
  if (expression.op == Computed::literal) return literal(expression.text, wanted, place);
  if (expression.op == Computed::variable) static_cast<void>(at({expression.text, expression.part}, place));
  if (const std::optional<Sort> sort = sort_of(expression); sort && !are_alike(*sort, wanted))
    throw InputError(
        Diagnostic{place, fmt::format("expected {}, and this is {}", describe(wanted, world_.model),
                                      describe(*sort, world_.model))});
  if (expression.op == Computed::variable) return current({expression.text, expression.part}, update, place);

  const bool compares = expression.op >= Computed::equal && expression.op <= Computed::at_least;
  const Sort taken = !compares
                         ? wanted
                         : sort_of(expression.operands[0])
                               .value_or(sort_of(expression.operands[1]).value_or(Sort{Sort::Kind::integer}));
  const Cases lefts = evaluate(expression.operands.front(), taken, update, place);
  const Cases rights = expression.operands.size() == 2
                           ? evaluate(expression.operands[1], taken, update, place)
                           : Cases{{0, Terms::yes}};
  const auto result = [&](Value a, Value b) -> Value {
    if (compares)
      return compare(
          static_cast<Formula::Op>(static_cast<int>(expression.op) - static_cast<int>(Computed::equal) +
                                   static_cast<int>(Formula::Op::equal)),
          a, b);
    if (expression.op < Computed::sum)
      return expression.op == Computed::negation      ? a != 1
             : expression.op == Computed::conjunction ? a == 1 && b == 1
                                                      : a == 1 || b == 1;
    const std::int64_t sum = expression.op == Computed::sum ? std::int64_t{a} + b : std::int64_t{a} - b;
    return a == none_value || b == none_value || std::abs(sum) > largest_integer ? none_value
                                                                                 : static_cast<Value>(sum);
  };
  std::map<Value, std::vector<Node>> ways;
  for (const auto& [a, first] : lefts)
    for (const auto& [b, second] : rights) ways[result(a, b)].push_back(world_.terms.all({first, second}));
  Cases cases;
  for (auto& [value, conditions] : ways) cases.emplace_back(value, world_.terms.any(std::move(conditions)));
  return cases;
}

Node Cells::condition(const Process::Expression& expression, const Place& place) {
  return expression.op == Computed::opaque ? Terms::yes : case_of(evaluate(expression, Sort(), {}, place), 1);
}

void Cells::copy(const Process::Copy& copy, Update& update, const Place& place) {
  if (const auto message = messages_.find(copy.variable); message != messages_.end() && copy.part.empty()) {
    for (const Attribute& attribute : world_.model.classes[message->second].attributes) {
      Process::Copy part{copy.from, copy.variable, attribute.name.text};
      part.from.part = attribute.name.text;
      if (!attribute.from_header) this->copy(part, update, place);
    }
    return;
  }
  const Cell& target = at({copy.variable, copy.part}, place);
  if (target.is_constant)
    throw InputError(Diagnostic{place, fmt::format("{} is a constant attribute of the task", copy.variable)});
  std::map<Value, Node> fitting;
  for (const auto& [value, condition] :
       copy.from.op == Computed::opaque ? Cases() : evaluate(copy.from, target.sort, update, place)) {
    // The run goes on with some value, so that the fault is part of a scenario.
    const bool fits = case_of(target.values, value) != Terms::no;
    if (!fits) update.misfits.push_back(condition);
    Node& way = fitting.try_emplace(fits ? value : target.values.front().first, Terms::no).first->second;
    way = world_.terms.any({way, condition});
  }
  update.written[{copy.variable, copy.part}] = {fitting.begin(), fitting.end()};
}

}  // namespace trawl::tropos
