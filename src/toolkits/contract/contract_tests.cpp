#include "toolkits/contract/contract_tests.hpp"

#include <fmt/core.h>

#include "lang/contract/checker.hpp"
#include "lang/contract/language.hpp"

namespace trawl::testgen {
namespace {

class ContractTest : public ConcreteTest {
 public:
  ContractTest(const contract::ContractSpecification& specification, const Alphabet& alphabet,
               std::string_view trace);

  /// No log can have these events in this order. Nothing else may be asked then.
  [[nodiscard]] bool is_spurious() const { return steps_.empty(); }
  std::string start() const override;
  std::string steps() const override;
  void write(const suite::SuiteWriter& writer, Layout layout, const std::string& name) const override;

 private:
  struct TimedEvent {
    contract::Happening event;
    contract::Time time;
    std::string reply;
  };
  const contract::Contract& contract_;
  std::vector<TimedEvent> steps_;  ///< from `init` on
};

class ContractTests : public LanguageTests {
 public:
  void prepare(Options& options, LoadedModel& model) const override;
  std::unique_ptr<ConcreteTest> concretise(const Specification& specification, const Alphabet& alphabet,
                                           std::string_view trace) const override {
    auto test = std::make_unique<ContractTest>(*contract::as_contract(specification), alphabet, trace);
    return test->is_spurious() ? nullptr : std::move(test);
  }
};

void ContractTests::prepare(Options& options, LoadedModel& model) const {
  const suite::ObserveOptions& seen = options.observe;
  if (!seen.observe.empty() || !seen.hide.empty() || !seen.input.empty() || !seen.output.empty() ||
      !seen.check.empty())
    throw InputError("--observe, --hide, --input, --output and --check do not apply to a contract",
                     "its tests send every event, and compare all sets");
  if (options.relation || options.per_process || options.layout == Layout::itf)
    throw InputError(
        "--relation, --criterion ioco, --distinct per-process and --format itf do not apply to a contract");
  options.no_alt = options.complete_runs = true;
  options.complete = options.criterion != Criterion::traces;
  const auto telling =
      std::make_shared<contract::ContractSpecification>(*contract::as_contract(*model.specification));
  telling->finite.tells_rules = true;
  model.specification = telling;
}

ContractTest::ContractTest(const contract::ContractSpecification& specification, const Alphabet& alphabet,
                           std::string_view trace)
    : contract_(specification.contract()) {
  std::vector<contract::Wanted> wanted(1);
  for (std::size_t step = 0; step < alphabet.length(trace); ++step)
    wanted.push_back(wanted_by(contract_, alphabet.symbol(alphabet.at(trace, step)).label));
  const auto times = concretise(contract_, wanted, specification.timing);
  if (!times) return;
  contract::Checker checker(contract_, [&](const contract::Happening& event, auto now,
                                           const contract::Ruling& ruling, const contract::Standing& after) {
    steps_.push_back({event, *now, reply_text(contract_, ruling.verdict, after)});
  });
  contract::Standing standing(contract_);
  for (std::size_t i = 0; i < wanted.size(); ++i) checker.deliver(standing, wanted[i].event, (*times)[i]);
}

std::string ContractTest::start() const {
  return fmt::format(R"("start":"{}","expect":{})", time_text(contract_, steps_.front().time),
                     steps_.front().reply);
}

std::string ContractTest::steps() const {
  std::string text;
  for (const TimedEvent& step : std::span(steps_).subspan(1)) {
    if (step.event.expiring == contract::none) {
      text += R"({"request":{"op":"event",)" +
              log_line(contract_, step.event, time_text(contract_, step.time)).substr(1);
    } else {
      const contract::Slot& slot = contract_.slots[step.event.expiring];
      text +=
          fmt::format(R"({{"request":{{"op":"expire","role":"{}","set":"{}","name":"{}","ts":"{}"}})",
                      contract_.roles[slot.role], contract::set_names[static_cast<std::size_t>(slot.kind)],
                      contract_.names[slot.name].text, time_text(contract_, step.time));
    }
    text += fmt::format(R"(,"expect":{}}},)", step.reply);
  }
  return text;
}

void ContractTest::write(const suite::SuiteWriter& writer, Layout layout, const std::string& name) const {
  std::string text;
  if (layout == Layout::text) {
    for (const TimedEvent& step : std::span(steps_).subspan(1))
      text += label_of(contract_, step.event) + '\n';
  } else if (layout == Layout::log) {
    for (const TimedEvent& step : steps_)
      if (step.event.expiring == contract::none)
        text += log_line(contract_, step.event, time_text(contract_, step.time)) + '\n';
    if (steps_.back().event.expiring != contract::none)
      text += fmt::format("{{\"ts\":\"{}\",\"type\":\"tick\"}}\n",
                          time_text(contract_, steps_.back().time + one_second));
  }
  if (layout != Layout::xml) return writer.write_test(name, text);

  const auto write_event = [&](std::size_t number, auto... fields) {
    writer.write_test(fmt::format("{}/event{}.xml", name, number),
                      fmt::format("<event>\n  <originator>{}</originator>\n  <responder>{}</responder>\n"
                                  "  <type>{}</type>\n  <status>{}</status>\n</event>\n",
                                  fields...));
  };
  for (std::size_t i = 1; i < steps_.size(); ++i) {
    const contract::Happening& event = steps_[i].event;
    write_event(i, contract_.roles[event.originator],
                contract_.roles[event.responder == contract::none ? event.originator : event.responder],
                contract_.name_text(event.name),
                contract::outcome_names[static_cast<std::size_t>(event.outcome)]);
  }
  write_event(steps_.size(), "reset", "reset", "reset", "reset");
}

}  // namespace

const LanguageTests& contract_tests() {
  static const ContractTests tests;
  return tests;
}

}  // namespace trawl::testgen
