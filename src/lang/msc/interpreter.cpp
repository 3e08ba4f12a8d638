#include "lang/msc/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trawl::msc {

Interpreter::Interpreter(const Chart& chart)
    : exercised(chart.rules.size() + chart.states.size()),
      chart_(chart),
      timers_at_(chart.words.size()),
      states_at_(timers_at_ + chart.timers.size()) {}

void Interpreter::begin(Instance& instance, std::span<const Word> parameters) {
  instance_ = &instance;
  stack_.assign(parameters.begin(), parameters.end());
  frame_ = 0;
}

void Interpreter::fail(Index message) {
  instance_->success = false;
  failures.push_back({message, instance_->clock});
}

void Interpreter::push(const Expr& expr) {
  const std::size_t base = stack_.size();
  const Index width = chart_.width(expr.type);
  const auto keep_only = [&](std::size_t first) {
    for (Index i = 0; i < width; ++i) stack_[base + i] = stack_[first + i];
    stack_.resize(base + width);
  };
  switch (expr.kind) {
    case Expr::Kind::variable:
      for (Index at = expr.offset; at < expr.offset + width; ++at)
        stack_.push_back(chart_.words[at] == string_type ? word_for(instance_->texts[at])
                                                         : instance_->words[at]);
      return;
    case Expr::Kind::parameter:
      for (Index i = 0; i < width; ++i) stack_.push_back(Word{stack_[frame_ + expr.offset + i]});
      return;
    case Expr::Kind::field:
      push(expr.operands[0]);
      return keep_only(base + expr.offset);
    case Expr::Kind::construct:
    case Expr::Kind::call:
      for (const Expr& operand : expr.operands) push(operand);
      if (expr.kind == Expr::Kind::call) {
        const std::size_t outer = std::exchange(frame_, base);
        push(*chart_.functions[static_cast<std::size_t>(expr.value)].body);
        frame_ = outer;
        keep_only(stack_.size() - width);
      }
      return;
    case Expr::Kind::choice:
      return push(expr.operands[scalar(expr.operands[0]) != 0 ? 1 : 2]);
    default:
      stack_.push_back(scalar(expr));
  }
}

Word Interpreter::scalar(const Expr& expr) {
  switch (expr.kind) {
    case Expr::Kind::number:
      return expr.value;
    case Expr::Kind::text:
      return word_for(expr.text);
    case Expr::Kind::in_state:
      return is_active(*instance_, static_cast<Index>(expr.value)) ? 1 : 0;
    case Expr::Kind::unary: {
      const auto inner = static_cast<std::uint64_t>(scalar(expr.operands[0]));
      return static_cast<Word>(expr.type == bool_type ? inner ^ 1 : 0 - inner);
    }
    case Expr::Kind::binary:
      return operate(expr);
    default: {
      push(expr);
      const Word value = stack_.back();
      stack_.pop_back();
      return value;
    }
  }
}

bool Interpreter::are_equal(const Expr& left, const Expr& right) {
  const std::size_t base = stack_.size();
  const Index width = chart_.width(left.type);
  push(left);
  push(right);
  bool equal = true;
  for (Index i = 0; equal && i < width; ++i) {
    const Word a = stack_[base + i], b = stack_[base + width + i];
    const Type type =
        left.type < first_record ? left.type : chart_.records[left.type - first_record].words[i];
    equal = type == string_type ? text_of(a) == text_of(b) : a == b;
  }
  stack_.resize(base);
  return equal;
}

Word Interpreter::operate(const Expr& expr) {
  const char op = expr.text[0];
  if (op == '=' || op == '!') return are_equal(expr.operands[0], expr.operands[1]) == (op == '=') ? 1 : 0;
  const Word a = scalar(expr.operands[0]);
  if (op == '&' || op == '|') return (a != 0) == (op == '|') ? a : scalar(expr.operands[1]);
  const Word b = scalar(expr.operands[1]);
  if (op == '<' || op == '>') return (a == b ? expr.text.size() == 2 : (a < b) == (op == '<')) ? 1 : 0;
  const auto x = static_cast<std::uint64_t>(a), y = static_cast<std::uint64_t>(b);
  if (op != '/' && op != '%') return static_cast<Word>(op == '+' ? x + y : op == '-' ? x - y : x * y);
  if (b == 0) fail(Chart::division_message);
  if (b == 0 || b == -1) return op == '/' && b == -1 ? static_cast<Word>(0 - x) : 0;
  return op == '/' ? a / b : a % b;
}

void Interpreter::assign(Index offset, const Expr& value) {
  const std::size_t base = stack_.size();
  push(value);
  // The strings may be those that are about to change.
  std::vector<std::pair<std::size_t, std::string>> texts;
  for (std::size_t at = offset, from = base; from < stack_.size(); ++at, ++from) {
    if (chart_.words[at] == string_type)
      texts.emplace_back(at, text_of(stack_[from]));
    else
      instance_->words[at] = stack_[from];
  }
  for (auto& [at, text] : texts) instance_->texts[at] = std::move(text);
  stack_.resize(base);
}

void Interpreter::run(const Block& block) {
  for (const Statement& statement : block) {
    if (statement.kind == Statement::Kind::assign) {
      Index offset = 0;
      for (const Expr* part = statement.operands.data(); part != nullptr;
           part = part->operands.empty() ? nullptr : part->operands.data())
        offset += part->offset;
      assign(offset, statement.operands[1]);
    } else if (statement.kind == Statement::Kind::choose) {
      run(scalar(statement.operands[0]) != 0 ? statement.then : statement.otherwise);
    } else if (statement.kind == Statement::Kind::fail) {
      fail(statement.subject);
    } else {
      const bool runs =
          statement.kind == Statement::Kind::start && instance_->clock < never - statement.duration;
      instance_->words[timers_at_ + statement.subject] = runs ? instance_->clock + statement.duration : never;
    }
  }
}

void Interpreter::run_actions(Index index, bool entering) {
  const ChartState& state = chart_.states[index];
  if (entering) run(state.entry);
  for (const Index region : state.regions) run_actions(static_cast<Index>(active(region)), entering);
  if (!entering) run(state.exit);
}

void Interpreter::deactivate(Index state) {
  for (const Index region : chart_.states[state].regions) deactivate(static_cast<Index>(active(region)));
  active(chart_.states[state].region) = none;
}

/// A region that has a state already keeps it.
void Interpreter::activate(Index state) {
  exercised[chart_.rules.size() + state] = 1;
  active(chart_.states[state].region) = state;
  for (const Index region : chart_.states[state].regions)
    activate(active(region) != none ? static_cast<Index>(active(region))
                                    : chart_.regions[region].states.front());
}

bool Interpreter::try_rule(Index index) {
  const Rule& rule = chart_.rules[index];
  for (const End& end : rule.ends)
    if (end.task != none && !is_active(*instance_, end.source)) return false;
  if (rule.guard && scalar(*rule.guard) == 0) return false;
  exercised[index] = 1;
  for (const End& end : rule.ends)
    if (end.target != none) run_actions(end.left, false);
  for (const End& end : rule.ends) {
    if (end.target == none) continue;
    deactivate(end.left);
    for (Index state = end.target; state != end.entered; state = chart_.parent(state))
      active(chart_.states[state].region) = state;
    activate(end.entered);
  }
  run(rule.action);
  for (const End& end : rule.ends)
    if (end.target != none) run_actions(end.entered, true);
  return true;
}

void Interpreter::settle() {
  for (std::size_t count = 0;
       std::ranges::any_of(chart_.eventless, [this](Index rule) { return try_rule(rule); });)
    if (++count > Chart::most_eventless_firings) return fail(Chart::settling_message);
}

void Interpreter::start(Instance& instance, Time now) {
  begin(instance);
  instance.words.assign(timers_at_, 0);
  instance.words.resize(states_at_, never);
  instance.words.resize(states_at_ + chart_.regions.size(), none);
  instance.texts.assign(std::ranges::count(chart_.words, string_type) != 0 ? timers_at_ : 0, {});
  instance.clock = now;
  instance.success = true;
  for (const ChartVariable& variable : chart_.variables)
    if (variable.initial) assign(variable.offset, *variable.initial);
  for (const Task& task : chart_.tasks) {
    activate(chart_.regions[task.region].states.front());
    run_actions(chart_.regions[task.region].states.front(), true);
  }
  settle();
}

bool Interpreter::deliver(Instance& instance, const ChartMessage& message) {
  begin(instance, message.arguments);
  const auto fits = [](const End& end, Index party) {
    return end.task == none || end.task == party || party == any_party;
  };
  for (const Index index : chart_.events[message.event].rules) {
    const std::vector<End>& ends = chart_.rules[index].ends;
    if (!fits(ends[0], message.from) || !fits(ends[1], message.to) || !try_rule(index)) continue;
    delivered_by = index;
    settle();
    return true;
  }
  if (chart_.events[message.event].strict) fail(chart_.strict_messages[message.event]);
  return false;
}

Time Interpreter::next_deadline(const Instance& instance) const {
  Time first = never;
  for (std::size_t at = timers_at_; at < states_at_; ++at) first = std::min(first, instance.words[at]);
  return first;
}

void Interpreter::expire(std::size_t timer) {
  instance_->clock = std::max(instance_->clock, std::exchange(instance_->words[timers_at_ + timer], never));
  for (Index rule = 0; rule < chart_.rules.size(); ++rule)
    if (chart_.rules[rule].timer == timer && try_rule(rule)) break;
  settle();
}

bool Interpreter::expire_one(Instance& instance, Time time) {
  const Time deadline = next_deadline(instance);
  if (deadline >= time) return false;
  begin(instance);
  std::size_t timer = 0;
  while (instance.words[timers_at_ + timer] != deadline) ++timer;
  expire(timer);
  return true;
}

void Interpreter::advance(Instance& instance, Time time) {
  while (expire_one(instance, time)) continue;
  instance.clock = time;
}

void Interpreter::expire_running(Instance& instance, bool until_decided) {
  begin(instance);
  const auto deadline = [&](std::size_t timer) { return instance.words[timers_at_ + timer]; };
  std::vector<std::size_t> waiting;
  for (std::size_t timer = 0; timer < chart_.timers.size(); ++timer) waiting.push_back(timer);
  while (std::erase_if(waiting, [&](std::size_t timer) { return deadline(timer) == never; }),
         !waiting.empty() && (!until_decided || is_pending(instance))) {
    const std::size_t first = std::ranges::min(waiting, {}, deadline);
    std::erase(waiting, first);
    expire(first);
  }
}

bool Interpreter::is_finished(const Instance& instance) const {
  bool any = false;
  for (const Task& task : chart_.tasks) {
    if (task.has_final &&
        !chart_.states[static_cast<Index>(instance.words[states_at_ + task.region])].is_final)
      return false;
    any = any || task.has_final;
  }
  return any;
}

std::vector<std::string> Interpreter::active_states(const Instance& instance) const {
  std::vector<std::string> names;
  for (Index region = 0; region < chart_.regions.size(); ++region)
    if (const Word state = instance.words[states_at_ + region]; state != none)
      names.push_back(chart_.state_name(static_cast<Index>(state)));
  return names;
}

std::vector<Word> Interpreter::value_of(const Instance& instance, const Slot& variable) const {
  std::vector<Word> words;
  for (Index at = variable.offset; at < variable.offset + chart_.width(variable.type); ++at)
    words.push_back(chart_.words[at] == string_type ? word_for(instance.texts[at]) : instance.words[at]);
  return words;
}

std::span<const Word> Interpreter::evaluate(Instance& instance, std::span<const Expr> expressions,
                                            std::span<const Word> parameters) {
  begin(instance, parameters);
  for (const Expr& expr : expressions) push(expr);
  return std::span(stack_).subspan(parameters.size());
}

void Interpreter::encode(const Instance& instance, StateWriter& out) const {
  for (std::size_t at = 0; at < instance.words.size(); ++at) {
    const Word word = instance.words[at];
    if (at < timers_at_ && chart_.words[at] == string_type)
      out.text(instance.texts[at]);
    else if (at < timers_at_)
      out.signed_number(word);
    else if (at < states_at_)
      out.number(word == never ? 0 : static_cast<std::uint64_t>(word - instance.clock) + 1);
    else
      out.number(static_cast<Index>(word + 1));
  }
}

Instance Interpreter::decode(StateReader& in) const {
  Instance instance{std::vector<Word>(states_at_ + chart_.regions.size())};
  for (std::size_t at = 0; at < instance.words.size(); ++at) {
    if (at < timers_at_ && chart_.words[at] == string_type) {
      instance.texts.resize(timers_at_);
      instance.texts[at] = in.text();
    } else if (at < timers_at_) {
      instance.words[at] = in.signed_number();
    } else if (const std::uint64_t number = in.number(); number != 0) {
      instance.words[at] = static_cast<Word>(number - 1);
    } else {
      instance.words[at] = at < states_at_ ? never : none;
    }
  }
  return instance;
}

std::string value_text(const Chart& chart, Type type, std::span<const Word>& words) {
  if (type >= first_record) {
    std::string text;
    for (const Slot& field : chart.records[type - first_record].fields) {
      text += text.empty() ? chart.type_name(type) + '(' : ", ";
      text += value_text(chart, field.type, words);
    }
    return text += ')';
  }
  const Word word = words.front();
  words = words.subspan(1);
  if (type == decimal_type) return show_decimal(word, decimal_one);
  return type == string_type ? quoted(text_of(word))
         : type == int_type  ? std::to_string(word)
         : word != 0         ? "true"
                             : "false";
}

std::string message_text(const Chart& chart, const ChartMessage& message) {
  const auto party = [&chart](Index task) { return task == none ? "*" : chart.tasks[task].name; };
  const EventType& event = chart.events[message.event];
  std::string text = fmt::format("{} -> {} : {}(", party(message.from), party(message.to), event.name);
  std::span<const Word> words = message.arguments;
  for (const Slot& parameter : event.parameters) {
    if (parameter.offset != 0) text += ", ";
    text += value_text(chart, parameter.type, words);
  }
  return text += ')';
}

}  // namespace trawl::msc
