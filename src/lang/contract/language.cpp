#include "lang/contract/language.hpp"

#include <fmt/core.h>

#include "base/units.hpp"
#include "lang/contract/times.hpp"

namespace trawl::contract {
namespace {

[[noreturn]] void refuse_setting(const OutsideText& setting, const char* expected) {
  throw InputError(fmt::format("{} takes {}, not '{}'", setting.name, expected, setting.text));
}

Statuses outcomes_in(const OutsideText& setting) {
  Statuses all = 0;
  for (std::string_view rest = setting.text; !rest.empty() || all == 0;) {
    const std::string_view word = rest.substr(0, rest.find(','));
    const std::optional<Statuses> named = outcomes_named(word);
    if (!named) refuse_setting(setting, "a list such as S,BF,TF,IF");
    all |= *named;
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
  }
  return all;
}

void apply_setting(const OutsideText& setting, ContractSpecification& specification) {
  const Contract& contract = specification.contract();
  Generator& generator = specification.finite.generator;
  const std::optional<std::uint64_t> count = parse_count(setting.text);
  if (setting.name == "--category") {
    if (!count || *count < 1 || *count > 4) refuse_setting(setting, "1, 2, 3 or 4");
    generator.category = static_cast<unsigned>(*count);
  } else if (setting.name == "--rejections") {
    if (!count || *count > INT32_MAX) refuse_setting(setting, "a number");
    generator.rejections = static_cast<std::uint32_t>(*count);
  } else if (setting.name == "--outcomes") {
    generator.outcomes = outcomes_in(setting);
  } else if (setting.name == "--timed") {
    if (generator.quantum == 0) generator.quantum = default_quantum(contract);
  } else if (setting.name == "--quantum") {
    generator.quantum = read_duration(setting.text).value_or(0);
    if (generator.quantum == 0 || generator.quantum % one_second != 0 ||
        common_duration(contract) % generator.quantum != 0)
      refuse_setting(setting, "whole seconds that divide every duration of the contract");
  } else if (setting.name == "--start") {
    const std::optional<Span> start = read_absolute(setting.text);
    if (!start) refuse_setting(setting, "a date such as 2030-01-01");
    if (!contract.has_dates) throw InputError("--start is for a contract with dates, and this one has none");
    specification.timing.start = start->first / one_second * one_second;
  } else if (setting.name == "--times") {
    if (setting.text != "earliest" && setting.text != "latest") refuse_setting(setting, "earliest or latest");
    specification.timing.latest = setting.text == "latest";
  } else {
    specification.may_repeat = true;
  }
}

std::unique_ptr<Specification> load_contract(const Sources& sources) {
  const Sources::File& file = sources.files.front();
  const auto text = std::make_shared<const Text>(parse(file.name, file.text, sources.options.outside));
  const Statuses rare = only(Status::init_failure);
  const Generator usual{.outcomes =
                            static_cast<Statuses>((any_outcome & ~rare) | text->contract.named_outcomes)};
  auto specification = std::make_unique<ContractSpecification>(FiniteContract(text, usual),
                                                               Timing{default_start(text->contract)});
  bool has_budget = false;
  for (const OutsideText& setting : sources.options.outside) {
    if (setting.kind == OutsideText::Kind::setting) apply_setting(setting, *specification);
    has_budget = has_budget || setting.name == "--rejections";
  }
  if (has_budget && specification->finite.generator.category == 4)
    throw InputError("--rejections goes with --category 1, 2 or 3");
  return specification;
}

}  // namespace

const Language& language() {
  static const Language contracts{
      "erop",
      {".erop"},
      read_single_file,
      load_contract,
      {{"--category", "1-4", "Contracts: which events are tried; by default 4, those that comply"},
       {"--rejections", "N", "Contracts: rejected events in one run (default 1)"},
       {"--outcomes", "LIST", "Contracts: the outcomes that are tried, such as S,BF"},
       {"--timed", "", "Contracts: keep the age of each entry"},
       {"--quantum", "DURATION", "Contracts: the same, with ticks of this length"},
       {"--start", "DATE", "Contracts: give runs their dates from this one on"},
       {"--times", "earliest|latest", "Contracts: the times that runs are given"},
       {"--weak-termination", "", "Contracts: an end need only stay within reach"}}};
  return contracts;
}

std::unique_ptr<Model> ContractSpecification::build(const Request& request) const {
  if (!request.variables.empty() || !request.events.channels.empty() || !request.events.changes.empty())
    throw InputError("a contract has no channels or variables to observe", "its events are always seen");
  return make_model(finite, request);
}

std::vector<std::string> ContractSpecification::atoms() const {
  std::vector<std::string> all = finite.text->properties.atoms();
  all.resize(all.size() + finite.leaves.size() - finite.text->leaves.size(), "a condition of the check");
  return all;
}

logic::Formula ContractSpecification::add_leaf(Leaf leaf) {
  finite.leaves.push_back(std::move(leaf));
  const Text& text = *finite.text;
  return logic::atom(
      static_cast<AtomId>(text.properties.atoms().size() + finite.leaves.size() - text.leaves.size() - 1));
}

}  // namespace trawl::contract
