#include "lang/msc/text/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "lang/msc/text/expression_reader.hpp"
#include "lang/msc/text/structure.hpp"

namespace trawl::msc {
namespace {

constexpr std::size_t most_items = 5'000;
/// A Java method takes 255 words of parameters, and a `long` is two.
constexpr std::size_t most_slots = 100;
constexpr std::size_t most_words = 10'000;
constexpr std::size_t most_records = 200;

void read_bindings(TokenCursor& cursor, const SourceMap& sources, Chart& chart) {
  ExpressionReader reader(cursor, chart);
  reader.sees_instance = false;
  for (cursor.expect("{"); !cursor.accept("}"); cursor.expect(";")) {
    const Token& pattern = cursor.expect(Token::Kind::string, "a pattern in quotes");
    ChartBinding binding{unquote(pattern.text), sources.place(pattern.where)};
    reader.captures = &binding;
    cursor.expect("=>");
    if (cursor.at("advance") && !cursor.peek(1).is("->")) {
      cursor.take();
      binding.advance = reader.duration();
    } else {
      binding.from = cursor.accept("*") ? none : reader.named(chart.tasks, "a task");
      cursor.expect("->");
      binding.to = cursor.accept("*") ? none : reader.named(chart.tasks, "a task");
      cursor.expect(":");
      binding.event = reader.named(chart.events, "an event");
      binding.arguments = reader.arguments(chart.events[binding.event].parameters);
      if (cursor.accept("key")) {
        cursor.expect("$");
        binding.key = static_cast<Index>(cursor.expect_number(99));
        binding.groups = std::max(binding.groups, binding.key);
      }
    }
    chart.bindings.push_back(std::move(binding));
  }
}

/// One assertion. Whatever holds expressions is put off until all names, and all implicit states, are known.
class ChartParser {
 public:
  ChartParser(TokenCursor& cursor, const SourceMap& sources)
      : in_(cursor), sources_(sources), reader_(cursor, chart_) {}

  Chart parse() {
    const Token& name = in_.expect(Token::Kind::name, "the assertion's name");
    chart_.name = name.text;
    chart_.place = place(name);
    chart_.messages = {"division by zero", fmt::format("more than {} eventless rules fire in a row",
                                                       Chart::most_eventless_firings)};
    for (in_.expect("{"); !in_.accept("}");) item();
    const TokenCursor end = in_;
    for (std::size_t stage = 0; stage < postponed_.size(); ++stage)
      for (const auto& [position, work] : postponed_[stage]) {
        in_ = position;
        reader_.parameters.clear();
        work();
      }
    in_ = end;
    for (const EventType& event : chart_.events)
      chart_.strict_messages.push_back(event.strict ? message(event.name + " matches no rule, and is strict")
                                                    : none);
    add_warnings(chart_);
    return std::move(chart_);
  }

 private:
  enum Stage : std::uint8_t { ends, functions, bodies };

  Place place(const Token& token) const { return sources_.place(token.where); }
  void postpone(Stage stage, std::function<void()> work) {
    postponed_[stage].emplace_back(in_, std::move(work));
  }

  /// Past the next `;`, or with `block` past the next `{...}`.
  void skip(bool block = false) {
    for (int depth = 0;;) {
      if (in_.at_end() || in_.at(Token::Kind::invalid) || (depth == 0 && in_.at("}")))
        in_.expected(depth == 0 ? "';'" : "'}'");
      const Token& token = in_.take();
      depth += token.is("{") ? 1 : token.is("}") ? -1 : 0;
      if (depth == 0 && token.is(block ? "}" : ";")) return;
    }
  }

  std::string fresh(const std::string& scope) {
    const Token& token = in_.expect(Token::Kind::name, "a name");
    for (const char* const word : {"true", "false", "bool", "int", "string", "in"})
      if (token.is(word)) in_.fail(token, fmt::format("'{}' is a keyword", word));
    if (!names_.emplace(scope, token.text).second)
      in_.fail(token, fmt::format("'{}' is declared twice", token.text));
    limit(names_.size(), 4 * most_items, "names");
    return std::string(token.text);
  }

  void limit(std::size_t count, std::size_t most, const char* what) const {
    if (count > most) in_.fail(in_.previous(), fmt::format("there are more than {} {}", most, what));
  }

  Slot slot(const std::string& scope, std::vector<Type>& words) {
    const Type type = reader_.type();
    Slot made{fresh(scope), type, static_cast<Index>(words.size())};
    std::ranges::copy(chart_.words_of(type), std::back_inserter(words));
    limit(words.size(), most_words, "values here");
    return made;
  }

  std::vector<Slot> parameter_list(std::vector<Type>& words) {
    const std::string scope = std::to_string(in_.position());
    std::vector<Slot> list;
    for (in_.expect("("); !in_.accept(")"); limit(list.size(), most_slots, "parameters")) {
      if (!list.empty()) in_.expect(",");
      list.push_back(slot(scope, words));
    }
    return list;
  }

  Index message(std::string text) {
    chart_.messages.push_back(std::move(text));
    return static_cast<Index>(chart_.messages.size() - 1);
  }

  /// A keyword may also name a task.
  bool declares(std::string_view keyword) {
    return in_.peek(1).kind == Token::Kind::name && in_.accept(keyword);
  }

  void item() {
    if (declares("record")) {
      record();
    } else if (declares("task")) {
      tasks();
    } else if (declares("event")) {
      EventType event{fresh("event")};
      event.parameters = parameter_list(event.words);
      chart_.events.push_back(std::move(event));
      in_.expect(";");
    } else if (declares("var")) {
      variable();
    } else if (declares("timer")) {
      do chart_.timers.push_back(fresh("timer"));
      while (in_.accept(","));
      in_.expect(";");
    } else if (in_.at("bind") && in_.peek(1).is("{")) {
      in_.take();
      postpone(bodies, [this] { read_bindings(in_, sources_, chart_); });
      skip(true);
    } else {
      if (declares("strict"))
        postpone(ends, [this] { strict_events(); });
      else if (in_.peek(1).kind == Token::Kind::name && (in_.at("fun") || in_.at("extern")))
        postpone(functions, [this] { function(); });
      else
        rule();
      skip();
    }
  }

  void record() {
    Record made{fresh("call")};
    for (in_.expect("{"); !in_.accept("}"); in_.expect(";"))
      made.fields.push_back(slot("record " + made.name, made.words));
    if (made.fields.empty()) in_.fail(in_.previous(), "a record needs a field");
    limit(made.fields.size(), most_slots, "fields");
    chart_.records.push_back(std::move(made));
    limit(chart_.records.size(), most_records, "records");
    in_.accept(";");
  }

  void variable() {
    chart_.variables.push_back({slot("variable", chart_.words)});
    if (!in_.accept("=")) return void(in_.expect(";"));
    postpone(bodies, [this, index = chart_.variables.size() - 1] {
      reader_.sees_instance = false;
      chart_.variables[index].initial = reader_.expression(chart_.variables[index].type);
      reader_.sees_instance = true;
      in_.expect(";");
    });
    skip();
  }

  void strict_events() {
    do chart_.events[reader_.named(chart_.events, "an event")].strict = true;
    while (in_.accept(","));
    in_.expect(";");
  }

  void function() {
    const bool is_extern = in_.accept("extern");
    Function made;
    if (!is_extern || !in_.accept("action")) {
      in_.expect("fun");
      made.type = reader_.type();
    }
    made.place = place(in_.peek());
    made.name = fresh("call");
    std::vector<Type> words;
    reader_.parameters = made.parameters = parameter_list(words);
    if (!is_extern) {
      in_.expect("=");
      made.body = reader_.expression(made.type);
    }
    in_.expect(";");
    chart_.functions.push_back(std::move(made));
  }

  void tasks() {
    do {
      const Token& name = in_.peek();
      const auto task = static_cast<Index>(chart_.tasks.size());
      chart_.tasks.push_back({fresh("task"), add_region(chart_, none)});
      if (in_.accept("{")) {
        states(task, chart_.tasks[task].region);
        return void(in_.accept(";"));
      }
      add_state(chart_, {"Init", chart_.tasks[task].region, task, place(name)});
    } while (in_.accept(","));
    in_.expect(";");
  }

  /// Up to and with the closing brace.
  void states(Index task, Index region) {
    do state(task, region);
    while (!in_.accept("}"));
  }

  void state(Index task, Index region) {
    const TokenCursor::Nested nested(in_);
    const bool is_final = in_.accept("final");
    if (!is_final && !in_.accept("state")) in_.expected("'state' or 'final'");
    const Place where = place(in_.peek());
    const Index index =
        add_state(chart_, {fresh("task " + chart_.tasks[task].name), region, task, where, is_final});
    limit(chart_.states.size(), most_items, "states");
    if (in_.accept(";")) return;
    in_.expect("{");
    for (const auto& [keyword, member] :
         {std::pair("entry", &ChartState::entry), std::pair("exit", &ChartState::exit)})
      if (in_.accept(keyword)) {
        postpone(bodies, [this, index, own = member] { chart_.states[index].*own = block(); });
        skip(true);
      }
    if (!in_.at("region") && !in_.at("}")) return states(task, add_region(chart_, index));
    while (in_.accept("region")) {
      in_.expect("{");
      states(task, add_region(chart_, index));
    }
    in_.expect("}");
  }

  void rule() {
    const auto index = static_cast<Index>(chart_.rules.size());
    chart_.rules.push_back({.place = place(in_.peek())});
    limit(chart_.rules.size(), most_items, "rules");
    postpone(ends, [this, index, start = in_.position()] {
      Rule& made = chart_.rules[index];
      do made.ends.push_back(end());
      while (made.ends.size() == 1 && in_.accept("->"));
      if (made.ends.size() == 2 && made.ends[0].task == made.ends[1].task && made.ends[0].target != none &&
          made.ends[1].target != none)
        in_.fail(in_.previous(), "a message from a task to itself moves at one end at most");
      in_.expect(":");
      postpone(bodies, [this, index, start] { rule_body(index, start); });
    });
  }

  Index own_state(Index task) {
    const Token& token = in_.expect(Token::Kind::name, "a state");
    std::vector<std::string_view> names;
    for (Index state = 0; state < chart_.states.size(); ++state) {
      if (chart_.states[state].task != task) continue;
      if (names.emplace_back(chart_.states[state].name) == token.text) return state;
    }
    in_.fail(token, fmt::format("{} has no state '{:.60}'", chart_.tasks[task].name, token.text),
             spelling_hint(token.text, names));
  }

  End end() {
    if (in_.accept("*")) return {};
    const Token& first = in_.peek();
    End made{reader_.named(chart_.tasks, "a task")};
    auto& [last, implicit] =
        progress_.try_emplace(made.task, chart_.regions[chart_.tasks[made.task].region].states.front(), 0)
            .first->second;
    if (in_.accept("(")) {
      made.source = own_state(made.task);
      if (in_.accept(">")) made.target = own_state(made.task);
      in_.expect(")");
    } else {
      made.source = last;
      made.target = add_state(chart_, {std::to_string(++implicit), chart_.states[last].region, made.task,
                                       place(first), false, true});
    }
    last = made.target != none ? made.target : made.source;
    if (const std::string fault = plan_move(chart_, made); !fault.empty()) in_.fail(first, fault);
    return made;
  }

  void rule_body(Index index, std::size_t start) {
    Rule& made = chart_.rules[index];
    const std::size_t label = in_.position();
    if (made.ends.size() == 2) {
      made.event = reader_.named(chart_.events, "an event");
      chart_.events[made.event].rules.push_back(index);
      made.parameters = chart_.events[made.event].parameters;
      in_.expect("(");
      for (Slot& parameter : made.parameters) {
        if (&parameter != made.parameters.data()) in_.expect(",");
        parameter.name = in_.accept("_") ? "_" : fresh(std::to_string(label));
      }
      if (!in_.accept(")")) in_.expected(fmt::format("')' after {} name(s)", made.parameters.size()));
      reader_.parameters = made.parameters;
    } else if (in_.accept("timeout")) {
      in_.expect("(");
      made.timer = reader_.named(chart_.timers, "a timer");
      in_.expect(")");
    } else if (made.ends[0].target == none) {
      in_.fail(in_.previous(), "a rule without an event or a timeout must move, or it would fire for ever");
    } else {
      chart_.eventless.push_back(index);
    }
    if (in_.accept("[")) {
      made.guard = reader_.expression(bool_type);
      in_.expect("]");
    }
    if (in_.accept("/")) made.action = block();
    made.label = spell(in_.since(label));
    in_.expect(";");
    made.text = spell(in_.since(start));
  }

  Block block() {
    const TokenCursor::Nested nested(in_);
    Block list;
    for (in_.expect("{"); !in_.accept("}");) list.push_back(statement());
    return list;
  }

  Block branch() {
    const TokenCursor::Nested nested(in_);
    return in_.at("{") ? block() : Block{statement()};
  }

  Statement statement() {
    Statement made;
    const Token& first = in_.peek();
    if (in_.accept("if")) {
      made.kind = Statement::Kind::choose;
      in_.expect("(");
      made.operands.push_back(reader_.expression(bool_type));
      in_.expect(")");
      made.then = branch();
      if (in_.accept("else")) made.otherwise = branch();
      return made;
    }
    if (declares("start") || declares("stop")) {
      made = {.kind = first.is("start") ? Statement::Kind::start : Statement::Kind::stop,
              .subject = reader_.named(chart_.timers, "a timer")};
      if (first.is("start")) made.duration = reader_.duration();
    } else if (in_.accept("fail")) {
      made.subject = message(in_.at(";") ? fmt::format("fail at line {}", first.where.line)
                                         : reader_.expression(string_type).text);
      if (in_.previous().kind != Token::Kind::string && &in_.previous() != &first)
        in_.fail(first, "fail takes a text in quotes");
    } else if (in_.peek(1).is("(")) {
      made.kind = Statement::Kind::hook;
      made.operands.push_back(reader_.call(reader_.named(chart_.functions, "an extern action")));
      if (made.operands[0].type != none) in_.fail(first, "the value of this function is not used");
    } else {
      assignment(made);
    }
    in_.expect(";");
    return made;
  }

  void assignment(Statement& made) {
    const Token& first = in_.peek();
    const Expr target = reader_.operand();
    const Expr* root = &target;
    while (root->kind == Expr::Kind::field) root = root->operands.data();
    if (root->kind != Expr::Kind::variable)
      in_.fail(first, "only a variable or its field can be assigned to");
    if (!in_.at("=") && !in_.at("+=") && !in_.at("-=")) in_.expected("'=', '+=' or '-='");
    Token infix = in_.take();
    Expr value = reader_.expression(target.type);
    infix.text.remove_suffix(1);
    made = {Statement::Kind::assign,
            {target, infix.text.empty() ? value : reader_.combine(infix, target, value)}};
  }

  TokenCursor& in_;
  const SourceMap& sources_;
  Chart chart_;
  ExpressionReader reader_;
  std::set<std::pair<std::string, std::string>> names_;
  std::array<std::deque<std::pair<TokenCursor, std::function<void()>>>, 3> postponed_;
  /// By task: the state where its last end finished, and how many implicit states it has.
  std::map<Index, std::pair<Index, unsigned>> progress_;
};

}  // namespace

std::vector<Chart> parse(const std::vector<Sources::File>& files) {
  SourceMap sources;
  std::deque<std::vector<Token>> tokens;
  std::vector<Chart> charts;
  for (const Sources::File& file : files) {
    const std::uint32_t number = sources.add(file.name, file.text);
    TokenCursor in(tokens.emplace_back(Lexer(sources.text(number), number, lexer_rules()).all()), sources);
    do {
      if (!charts.empty() && in.accept("bind")) {
        const Index named = in.at("{") ? static_cast<Index>(charts.size() - 1)
                                       : ExpressionReader(in, charts.back()).named(charts, "an assertion");
        read_bindings(in, sources, charts[named]);
        continue;
      }
      if (!in.accept("assertion"))
        in.expected("'assertion'", in.at("bind") ? "name the assertion's file before this one" : "");
      if (index_of(charts, in.peek().text) != none) in.fail(in.peek(), "two assertions have this name");
      charts.push_back(ChartParser(in, sources).parse());
    } while (!in.at_end());
  }
  return charts;
}

std::vector<Chart> read_charts(const std::vector<std::string>& paths) {
  std::vector<Sources::File> files;
  for (const std::string& path : paths) files.push_back({path, read_text_file(path)});
  return parse(files);
}

const Language& language() {
  static const Language charts{
      "msc",
      {".msc", ".scn"},
      read_single_file,
      [](const Sources& sources) -> std::unique_ptr<Specification> {
        throw InputError(
            {.place = {sources.files.front().name},
             .message = "an assertion or a scenario is no model",
             .hint = "it goes with `check MODEL --assert FILE`, `validate`, `monitor` or `export`"});
      }};
  return charts;
}

}  // namespace trawl::msc
