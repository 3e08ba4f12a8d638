#include "lang/bpel/run/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "base/xml/path.hpp"

namespace trawl::bpel {
namespace {

/// The largest values of the options. They lie far above what a search can finish, and only catch slips.
constexpr std::uint32_t most_copies = 1'000;
constexpr std::uint32_t most_bound = 100;
constexpr std::uint32_t longest_queue = 1'000;
constexpr std::uint32_t most_growth = 1'000'000'000;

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

double largest_in(const Expression& expression) {
  double largest = 0;
  for (const XPathToken& token : expression.tokens)
    if (const double number = std::abs(xml::number_value(token.text)); number > largest) largest = number;
  return largest;
}

/// Of those that a growing value may be compared with.
double largest_constant(const Project& project) {
  double largest = 0;
  for (const Process& process : project.processes) {
    for (const Link& link : process.links) largest = std::max(largest, largest_in(link.condition));
    for (const Activity& activity : process.activities) {
      for (const Expression& condition : activity.conditions)
        largest = std::max(largest, largest_in(condition));
      for (const Copy& copy : activity.copies) {
        const double literal = copy.literal ? std::abs(xml::number_value(copy.literal->text)) : 0;
        largest = std::max({largest, literal, largest_in(copy.expression)});
      }
    }
  }
  return largest;
}

/// Whether nothing can see when a message arrives. Longer queues then only remove deadlocks (Manohar and
/// Martin 1998, slack elasticity).
bool is_slack_elastic(const System& system) {
  std::map<std::uint32_t, std::uint32_t> sender_to;
  for (const auto& [key, port] : system.port_of)
    if (system.project.processes[key.first].activities[key.second].kind == Activity::Kind::invoke &&
        sender_to.try_emplace(port, key.first).first->second != key.first)
      return false;
  for (const Process& process : system.project.processes)
    for (const Activity& one : process.activities)
      if (one.is_concurrent || (one.kind == Activity::Kind::pick && one.children.size() > 1)) return false;
  return system.bound == 1 &&
         std::ranges::all_of(system.tests, [](const Test& test) { return test.kind == Test::Kind::unread; });
}

Lanes lanes_in(const std::vector<OutsideText>& outside) {
  Lanes lanes;
  for (const OutsideText& setting : outside) {
    if (setting.kind == OutsideText::Kind::setting && setting.name == "--copies")
      lanes.chosen = count_in(setting, most_copies);
    if (setting.kind == OutsideText::Kind::setting && setting.name == "--send") lanes.is_scripted = true;
  }
  return lanes;
}

}  // namespace

System::System(const Sources& sources)
    : lanes(lanes_in(sources.options.outside)), project(sources.files, lanes) {
  std::vector<std::string> wires;
  Domains::Chosen chosen;
  for (const OutsideText& setting : sources.options.outside) {
    if (setting.kind != OutsideText::Kind::setting) continue;
    if (setting.name == "--bound") bound = count_in(setting, most_bound);
    if (setting.name == "--queue") capacity = count_in(setting, longest_queue);
    if (setting.name == "--queue") is_capacity_enough = true;
    if (setting.name == "--growth") largest_number = count_in(setting, most_growth);
    if (setting.name == "--no-faults") partners_fail = false;
    if (setting.name == "--wire") wires.push_back(setting.text);
    if (setting.name == "--domain") add_domain(setting.text, chosen);
  }
  for (const Process& process : project.processes) {
    add_starters(process, 0, starters.emplace_back());
    for (const Activity& activity : process.activities) has_deadlines |= activity.timer.deadline.is_given();
  }
  origin.instances.resize(project.processes.size() * bound);
  wire(*this, wires);
  for (const OutsideText& setting : sources.options.outside)
    if (setting.name == "--send" || setting.name == "--partner") add_to_script(*this, setting);

  for (const Process& process : project.processes)
    for (const Variable& variable : process.variables) by_type_.emplace(variable.type, &variable);
  read_properties(*this, sources.options.outside);
  is_capacity_enough = is_capacity_enough || is_slack_elastic(*this);
  domains.emplace(*this, chosen);
  largest_number += std::max(domains->largest_number(), largest_constant(project));
}

bool System::may_mix_instances(std::uint32_t process) const {
  const auto is_fed = [&](ActivityId starter) { return !ports[port_of.at({process, starter})].is_open; };
  return project.processes.size() > 1 && (bound > 1 || std::ranges::any_of(starters[process], is_fed));
}

bool System::holds_back(std::uint32_t slot, ActivityId first_lane) const {
  const Activity& handler = process_in(slot).activities[first_lane];
  if (is_scripted() && handler.is_timer()) return false;
  if (lanes.chosen) return true;
  // A property could count the runs, and so could another process.
  const auto watches_runs = [](const Test& test) {
    return test.kind != Test::Kind::unread && test.kind != Test::Kind::done;
  };
  for (ActivityId id = first_lane; id < handler.end; ++id)
    if (const auto port = port_of.find({slot / bound, id});
        port != port_of.end() && (id != first_lane || !ports[port->second].is_open))
      return false;
  return handler.needs_few_lanes && !is_scripted() && std::ranges::none_of(tests, watches_runs);
}

/// WS-BPEL 2.0, 12.5.
Fit System::fit_of(const Variable& caught, const std::string& type) const {
  if (caught.type == type) return Fit::exact;
  const auto thrown = by_type_.find(type);
  if (caught.is_message || thrown == by_type_.end() || thrown->second->parts.size() != 1) return Fit::none;
  const bool is_part = thrown->second->is_message;
  const std::optional<xml::Element> element =
      project.definitions.find("element", thrown->second->parts[0].element);
  if (!element)
    return is_part && !caught.type_name.local.empty() && thrown->second->parts[0].element == caught.type_name
               ? Fit::only_part
               : Fit::none;
  const std::vector<xml::Element> group = project.definitions.substitutes(caught.parts[0].element);
  const auto member = std::ranges::find(group, element->node(), &xml::Element::node);
  if (member == group.end()) return Fit::none;
  return !is_part ? Fit::substitute : member == group.begin() ? Fit::only_part : Fit::substitute_part;
}

std::string System::name_of(std::uint32_t slot) const {
  return bound == 1 ? process_in(slot).name : fmt::format("{}[{}]", process_in(slot).name, slot % bound);
}

}  // namespace trawl::bpel
