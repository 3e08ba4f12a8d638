#include "lang/msc/scenario.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/files.hpp"
#include "lang/msc/text/expression_reader.hpp"
#include "lang/msc/text/parse.hpp"

namespace trawl::msc {
namespace {

using StepKind = ScenarioStep::Kind;

Expr literal(const Chart& chart, Type type, std::span<const Word>& words) {
  if (type >= first_record) {
    Expr made{Expr::Kind::construct, type};
    for (const Slot& field : chart.records[type - first_record].fields)
      made.operands.push_back(literal(chart, field.type, words));
    return made;
  }
  const Word word = words.front();
  words = words.subspan(1);
  return type == string_type ? Expr{.kind = Expr::Kind::text, .type = type, .text = text_of(word)}
                             : Expr{.type = type, .value = word};
}

class ScenarioParser {
 public:
  ScenarioParser(const std::string& path, const Chart* given)
      : tokens_(Lexer(sources_.text(sources_.add(path, read_text_file(path))), 0, lexer_rules()).all()),
        in_(tokens_, sources_),
        file_{used_chart(path, given)},
        reader_(in_, file_.chart) {}

  ScenarioFile parse() {
    do {
      if (in_.accept("let")) {
        constant();
        continue;
      }
      if (!in_.accept("scenario")) in_.expected("'scenario' or 'let'");
      const Token& name = in_.expect(Token::Kind::name, "the scenario's name");
      if (index_of(file_.scenarios, name.text) != none) in_.fail(name, "two scenarios have this name");
      Scenario scenario{std::string(name.text), sources_.place(name.where)};
      for (in_.expect("{"); !in_.accept("}"); in_.expect(";")) scenario.steps.push_back(step(scenario));
      file_.scenarios.push_back(std::move(scenario));
    } while (!in_.at_end() || file_.scenarios.empty());
    return std::move(file_);
  }

 private:
  Chart used_chart(const std::string& path, const Chart* given) {
    in_.expect("use");
    const Token& file = in_.expect(Token::Kind::string, "the assertion's file in quotes");
    const Token* const name = in_.at(Token::Kind::name) ? &in_.take() : nullptr;
    in_.expect(";");
    if (given != nullptr) return *given;
    const std::filesystem::path used = std::filesystem::path(path).parent_path() / unquote(file.text);
    if (std::error_code ignored; !exists(used, ignored))
      in_.fail(file, fmt::format("there is no file {}", used.string()));
    std::vector<Chart> charts = read_charts({used});
    if (name == nullptr && charts.size() > 1)
      in_.fail(file, "this file has several assertions",
               fmt::format("name one: use {} {};", file.text, charts.front().name));
    const Index index = name != nullptr ? index_of(charts, name->text) : 0;
    if (index == none) in_.fail(*name, "that file has no assertion of this name");
    return std::move(charts[index]);
  }

  Expr folded(const Token& at, const Expr& expr) {
    Interpreter interpreter(file_.chart);
    Instance unused;
    std::span<const Word> words = interpreter.evaluate(unused, {&expr, 1});
    if (!interpreter.failures.empty()) in_.fail(at, "division by zero");
    return literal(file_.chart, expr.type, words);
  }

  void constant() {
    const Token& name = in_.expect(Token::Kind::name, "a name");
    in_.expect("=");
    reader_.sees_instance = false;
    if (!reader_.constants.emplace(name.text, folded(name, reader_.any_expression())).second)
      in_.fail(name, "this name has a value already");
    in_.expect(";");
  }

  Index party() { return in_.accept("*") ? none : reader_.named(file_.chart.tasks, "a task"); }

  ScenarioStep step(const Scenario& scenario) {
    const Token& first = in_.peek();
    const std::size_t start = in_.position();
    ScenarioStep made{.place = sources_.place(first.where)};
    if (in_.peek(1).is("->")) {
      made.message.from = party();
      in_.take();
      made.message.to = party();
      in_.expect(":");
      made.message.event = reader_.named(file_.chart.events, "an event");
      reader_.sees_instance = false;
      for (const Expr& argument : reader_.arguments(file_.chart.events[made.message.event].parameters))
        made.expressions.push_back(folded(first, argument));
    } else if (in_.accept("advance")) {
      made.kind = StepKind::advance;
      made.duration = reader_.duration();
    } else if (in_.accept("expire")) {
      made.kind = StepKind::expire;
    } else {
      if (!in_.accept("expect")) in_.expected("a message, 'advance', 'expire' or 'expect'");
      expectation(made);
      if (made.kind == StepKind::ignored &&
          std::ranges::count(scenario.steps, StepKind::send, &ScenarioStep::kind) == 0)
        in_.fail(first, "no event comes before this");
    }
    made.text = spell(in_.since(start));
    return made;
  }

  void expectation(ScenarioStep& made) {
    for (const auto& [word, kind] : {std::pair("success", StepKind::success),
                                     {"failure", StepKind::failure},
                                     {"passed", StepKind::passed},
                                     {"pending", StepKind::pending},
                                     {"ignored", StepKind::ignored}})
      if (in_.accept(word)) return void(made.kind = kind);
    if (in_.at("(")) {
      made.kind = StepKind::condition;
      reader_.sees_instance = true;
      return made.expressions.push_back(reader_.expression(bool_type));
    }
    made.kind = in_.accept("not") ? StepKind::not_in_state : StepKind::in_state;
    if (!in_.accept("in"))
      in_.expected("success, failure, passed, pending, ignored, 'in', 'not in' or a condition in brackets");
    made.state = reader_.state();
  }

  SourceMap sources_;
  std::vector<Token> tokens_;
  TokenCursor in_;
  ScenarioFile file_;
  ExpressionReader reader_;
};

bool is_met(const ScenarioStep& step, Interpreter& interpreter, Instance instance, bool ignored) {
  switch (step.kind) {
    case StepKind::success:
    case StepKind::failure:
      return instance.success == (step.kind == StepKind::success);
    case StepKind::passed:
    case StepKind::pending:
      return instance.success && interpreter.is_finished(instance) == (step.kind == StepKind::passed);
    case StepKind::ignored:
      return ignored;
    case StepKind::condition:
      return interpreter.evaluate(instance, step.expressions).front() != 0 &&
             std::exchange(interpreter.failures, {}).empty();
    default:
      return interpreter.is_active(instance, step.state) == (step.kind == StepKind::in_state);
  }
}

std::string standing_text(const Chart& chart, const Interpreter& interpreter, const Instance& instance) {
  std::string text = fmt::format("at {} it is {}, in", duration_text(instance.clock),
                                 !instance.success                   ? "failed"
                                 : interpreter.is_finished(instance) ? "passed"
                                                                     : "pending");
  for (const std::string& state : interpreter.active_states(instance)) text += ' ' + state;
  for (const ChartVariable& variable : chart.variables) {
    const std::vector<Word> value = interpreter.value_of(instance, variable);
    std::span<const Word> words = value;
    text += fmt::format("{} {} = {}", variable.offset == 0 ? ", with" : ",", variable.name,
                        value_text(chart, variable.type, words));
  }
  return text;
}

}  // namespace

ScenarioFile read_scenarios(const std::string& path, const Chart* chart) {
  return ScenarioParser(path, chart).parse();
}

Playback play(const Chart& chart, const Scenario& scenario, Interpreter& interpreter) {
  Playback playback;
  Instance instance;
  bool ignored = false;
  const auto note_failures = [&] {
    for (const ChartFailure& failure : std::exchange(interpreter.failures, {}))
      playback.moments.push_back({failure.time, {}, chart.messages[failure.message]});
  };
  interpreter.start(instance, 0);
  note_failures();
  for (const ScenarioStep& step : scenario.steps) {
    if (step.kind == StepKind::send) {
      const std::span<const Word> values = interpreter.evaluate(instance, step.expressions);
      const std::vector<Word> arguments(values.begin(), values.end());
      ChartMessage message = step.message;
      message.arguments = arguments;
      ignored = !interpreter.deliver(instance, message);
      const std::string text = message_text(chart, message);
      playback.moments.push_back({instance.clock, step.message, text.substr(text.find(':') + 2), ignored});
    } else if (step.kind == StepKind::advance) {
      if (step.duration >= never - instance.clock)
        throw InputError(Diagnostic{step.place, "the time passes 292 years"});
      interpreter.advance(instance, instance.clock + step.duration);
    } else if (step.kind == StepKind::expire) {
      interpreter.expire_running(instance, false);
    } else if (!is_met(step, interpreter, instance, ignored)) {
      interpreter.failures.clear();
      playback.unmet.push_back({step.place, fmt::format("`{}` is not met: {}", step.text,
                                                        standing_text(chart, interpreter, instance))});
    }
    note_failures();
  }
  return playback;
}

void ScenarioText::wait_until(Time time) {
  if (time > clock_) add("advance " + duration_text(time - std::exchange(clock_, time)));
}

std::string ScenarioText::finish(const std::string& name) const {
  return fmt::format("\nscenario {} {{\n{}  expect failure;\n}}\n", name, body_);
}

std::string ScenarioText::heading(const Chart& chart) {
  return fmt::format("use {} {};\n", msc::quoted(std::filesystem::absolute(chart.place.file).string()),
                     chart.name);
}

}  // namespace trawl::msc
