#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/run/system.hpp"
#include "lang/bpel/text/xpath_tree.hpp"

namespace trawl::bpel {
namespace {

class TestReader {
 public:
  TestReader(const System& system, TokenCursor& cursor)
      : processes_(system.project.processes), cursor_(cursor) {}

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
    const std::string part = cursor_.accept(".") ? name() : "";
    if (variable->find(part) == nullptr)
      cursor_.fail(cursor_.previous(), fmt::format("this names no part of {}", wanted));

    XPathTree tree{
        XPathTree::Kind::operation, "=", {{XPathTree::Kind::read, "0"}, {XPathTree::Kind::string, "true"}}};
    if (constexpr std::array relations{"==", "!=", "<", "<=", ">", ">="};
        std::ranges::count(relations, cursor_.peek().text) != 0) {
      if (const std::string_view relation = cursor_.take().text; relation != "==") tree.text = relation;
      const std::string sign = cursor_.accept("-") ? "-" : "";
      tree.operands[1] =
          cursor_.at(Token::Kind::number) && !std::isnan(xml::number_value(cursor_.peek().text))
              ? XPathTree{XPathTree::Kind::number, sign + std::string(cursor_.take().text)}
              : XPathTree{XPathTree::Kind::string, sign + name()};
    }
    // Several scopes may declare a variable of that name.
    for (VariableId id = 0; id < owner.variables.size(); ++id)
      if (owner.variables[id].name == wanted && owner.variables[id].find(part) != nullptr)
        test.comparisons.push_back({.text = xpath_text(tree), .tree = tree, .reads = {{id, part}}});
    return test;
  }

  const std::vector<Process>& processes_;
  TokenCursor& cursor_;
};

}  // namespace

void read_properties(System& system, const std::vector<OutsideText>& outside) {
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
    system.properties.add(text, rules,
                          [&](TokenCursor& cursor) { return add(TestReader(system, cursor).read()); });
}

}  // namespace trawl::bpel
