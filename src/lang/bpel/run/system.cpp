#include "lang/bpel/run/system.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/units.hpp"

namespace trawl::bpel {
namespace {

void add_starters(const Process& process, ActivityId id, std::vector<ActivityId>& starters) {
  using enum Activity::Kind;
  const Activity& activity = process.activities[id];
  if (!activity.incoming.empty()) return;
  if (activity.takes_request() && activity.creates_instance) starters.push_back(id);
  for (const ActivityId child : activity.children)
    if (activity.kind == flow || activity.kind == pick ||
        (child == id + 1 && (activity.kind == sequence || activity.kind == scope)))
      add_starters(process, child, starters);
}

std::uint32_t count_in(const OutsideText& setting, std::uint32_t most) {
  const std::optional<std::uint64_t> count = parse_count(setting.text);
  if (!count || *count == 0 || *count > most)
    throw InputError(fmt::format("{} takes a number from 1 to {}", setting.name, most));
  return static_cast<std::uint32_t>(*count);
}

void add_domain(const std::string& text, Domains::Chosen& chosen) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos) throw InputError("--domain takes NAME=VALUE,VALUE");
  for (std::size_t start = equals + 1, end = 0; end != text.npos; start = end + 1) {
    end = text.find(',', start);
    chosen[text.substr(0, equals)].push_back(text.substr(start, end - start));
  }
}

}  // namespace

System::System(const Sources& sources) : project(sources.files) {
  std::vector<std::string> wires;
  Domains::Chosen chosen;
  for (const OutsideText& setting : sources.options.outside) {
    if (setting.kind != OutsideText::Kind::setting) continue;
    if (setting.name == "--bound") bound = count_in(setting, 100);
    if (setting.name == "--queue") capacity = count_in(setting, 1'000);
    if (setting.name == "--growth") largest_number = count_in(setting, 1'000'000'000);
    if (setting.name == "--no-faults") partners_fail = false;
    if (setting.name == "--wire") wires.push_back(setting.text);
    if (setting.name == "--domain") add_domain(setting.text, chosen);
  }
  for (const Process& process : project.processes) add_starters(process, 0, starters.emplace_back());
  origin.instances.resize(project.processes.size() * bound);
  wire(*this, wires);
  for (const OutsideText& setting : sources.options.outside)
    if (setting.name == "--send" || setting.name == "--partner") add_to_script(*this, setting);

  Influence influence(project.processes, origin.instances.size() > 1);
  read_properties(*this, sources.options.outside, influence);
  influence.spread();
  domains.emplace(project, influence, chosen);
  if (!influence.numbers.empty())
    largest_number += std::max(std::abs(*influence.numbers.begin()), std::abs(*influence.numbers.rbegin()));
}

std::string System::name_of(std::uint32_t slot) const {
  return bound == 1 ? process_in(slot).name : fmt::format("{}[{}]", process_in(slot).name, slot % bound);
}

}  // namespace trawl::bpel
