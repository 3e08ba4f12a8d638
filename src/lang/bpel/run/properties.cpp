#include <fmt/core.h>

#include <algorithm>

#include "lang/bpel/run/system.hpp"

namespace trawl::bpel {
namespace {

class TestReader {
 public:
  TestReader(const System& system, TokenCursor& cursor, Influence& influence)
      : processes_(system.project.processes), cursor_(cursor), influence_(influence) {}

  Test read() {
    constexpr std::array functions{"at", "done", "sent", "received", "sends", "receives"};
    const auto* const function = std::ranges::find(functions, cursor_.peek().text);
    if (function == functions.end() || !cursor_.peek(1).is("(")) return read_comparison();
    cursor_.take();
    cursor_.take();
    Test test{static_cast<Test::Kind>(function - functions.begin())};
    if (test.kind <= Test::Kind::done) test.process = process();
    if (test.kind == Test::Kind::at) cursor_.expect(".");
    if (test.kind != Test::Kind::done) test.name = name();
    bool exists = test.kind == Test::Kind::done;
    for (std::uint32_t index = 0; index < processes_.size(); ++index)
      for (const Activity& activity : processes_[index].activities)
        exists |= test.kind == Test::Kind::at ? index == test.process && activity.name == test.name
                                              : activity.operation == test.name;
    if (!exists)
      cursor_.fail(cursor_.previous(),
                   fmt::format("there is no {} '{}'", test.kind == Test::Kind::at ? "activity" : "operation",
                               test.name));
    cursor_.expect(")");
    return test;
  }

 private:
  /// Names in XML may have hyphens. Any other is written in quotes.
  std::string name() {
    if (cursor_.at(Token::Kind::string)) return unquote(cursor_.take().text);
    std::string text(cursor_.expect(Token::Kind::name, "a name").text);
    while (cursor_.at("-") && !cursor_.peek().spaced && !cursor_.peek(1).spaced) {
      text += cursor_.take().text;
      text += cursor_.take().text;
    }
    return text;
  }

  std::uint32_t process() {
    const std::string wanted = name();
    const auto found = std::ranges::find(processes_, wanted, &Process::name);
    if (found == processes_.end())
      cursor_.fail(cursor_.previous(), fmt::format("there is no process '{}'", wanted),
                   "a test is at(PROCESS.ACTIVITY), done(PROCESS), sent(OPERATION), received(OPERATION) or "
                   "PROCESS.VARIABLE.PART == VALUE");
    return static_cast<std::uint32_t>(found - processes_.begin());
  }

  Test read_comparison() {
    Test test{Test::Kind::value, process()};
    const Process& owner = processes_[test.process];
    cursor_.expect(".");
    const std::string wanted = name();
    const auto variable = std::ranges::find(owner.variables, wanted, &Variable::name);
    if (variable == owner.variables.end())
      cursor_.fail(cursor_.previous(), fmt::format("{} has no variable '{}'", owner.name, wanted));
    test.selection = {static_cast<VariableId>(variable - owner.variables.begin()),
                      cursor_.accept(".") ? name() : ""};
    if (variable->find(test.selection.part) == nullptr)
      cursor_.fail(cursor_.previous(), fmt::format("this names no part of {}", wanted));

    XPathToken constant{XPathToken::Kind::string, "true"};
    std::string relation = "=";
    if (constexpr std::array relations{"==", "!=", "<", "<=", ">", ">="};
        std::ranges::count(relations, cursor_.peek().text) != 0) {
      relation = cursor_.take().text;
      const std::string sign = cursor_.accept("-") ? "-" : "";
      constant = cursor_.at(Token::Kind::number) && number_in(cursor_.peek().text)
                     ? XPathToken{XPathToken::Kind::number, sign + std::string(cursor_.take().text)}
                     : XPathToken{XPathToken::Kind::string, sign + name()};
    }
    if (constant.text.find('"') != std::string::npos)
      cursor_.fail(cursor_.previous(), "a value cannot hold a quote");
    const char* const quote = constant.kind == XPathToken::Kind::string ? "\"" : "";
    test.comparison.text =
        fmt::format("$_0 {0} {1}{2}{1}", relation == "==" ? "=" : relation, quote, constant.text);
    influence_.watch(owner, test.selection, constant);
    return test;
  }

  const std::vector<Process>& processes_;
  TokenCursor& cursor_;
  Influence& influence_;
};

}  // namespace

void read_properties(System& system, const std::vector<OutsideText>& outside, Influence& influence) {
  LexerRules rules{.symbols = PropertySet::symbols(), .fractions = true};
  rules.symbols.insert(rules.symbols.end(), {"==", "!=", "<=", ">="});
  const auto add = [&system](Test test) {
    system.tests.push_back(std::move(test));
    return static_cast<std::uint32_t>(system.tests.size() - 1);
  };
  if (!system.origin.queues.empty() || std::ranges::count(system.ports, false, &Port::is_open) != 0) {
    PropertySet& set = system.properties;
    set.add({OutsideText::Kind::condition, "@unread", "!unread_at_end"}, rules, [&](TokenCursor& cursor) {
      cursor.take();
      return add({Test::Kind::unread});
    });
    set.add({.kind = Property::Kind::invariant,
             .name = "unread",
             .text = "no message is left unread at the end",
             .place = system.project.processes[0].activities[0].place,
             .formula = logic::apply(logic::Op::always, logic::atom(set.named_atom("@unread").value()))});
  }
  for (const OutsideText& text : outside)
    system.properties.add(
        text, rules, [&](TokenCursor& cursor) { return add(TestReader(system, cursor, influence).read()); });
}

}  // namespace trawl::bpel
