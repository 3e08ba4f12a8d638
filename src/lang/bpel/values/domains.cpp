#include "lang/bpel/values/domains.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/xml/path.hpp"
#include "lang/bpel/run/system.hpp"
#include "lang/bpel/values/classes.hpp"
#include "lang/bpel/values/decisions.hpp"

namespace trawl::bpel {
namespace {

constexpr std::size_t most_occurrences = 50;

bool has_compensation(const Process& process) {
  return std::ranges::any_of(process.activities,
                             [](const Activity& one) { return one.compensation != nothing; });
}

bool declares_field(const Project& project, const std::string& name) {
  for (const Process& process : project.processes)
    for (const Variable& variable : process.variables)
      for (const Part& part : variable.parts)
        for (const Shape::Node& node : Shape(project.definitions, variable, part).nodes)
          if (node.has_value() && node.name.local == name) return true;
  return false;
}

}  // namespace

Domains::Domains(const System& system, const Chosen& chosen) {
  const Writes writes(system, inlets_);
  std::optional<Fields> fields;
  bool is_settled = true;
  while (is_settled && (!fields || fields->has_grown)) {
    fields.emplace(inlets_);
    if (inlets_.empty()) break;
    Tracer tracer(system, writes, *fields);
    ask_about_decisions(system, writes, tracer, *fields);
    is_settled = tracer.settle();
  }
  impose(system, chosen);

  std::map<std::pair<std::size_t, std::size_t>, Place> sampled = fields->sampled;
  const std::vector<Representatives> classes = split_into_classes(
      *fields, system.bound, std::ranges::any_of(system.project.processes, has_compensation));
  for (std::size_t index = 0; index < classes.size(); ++index) {
    const Field& field = fields->all[index];
    Shape::Node& node = inlets_[field.inlet].shape.nodes[field.node];
    const std::optional<Place>& sampled_for = classes[index].sampled_for;
    if (sampled_for) sampled.try_emplace({field.inlet, field.node}, *sampled_for);
    if (!field.is_count && node.values.empty()) node.values = classes[index].values;
    for (const std::string& count : field.is_count ? classes[index].values : std::vector<std::string>()) {
      if (xml::number_value(count) <= most_occurrences)
        node.counts.insert(std::stoul(count));
      else
        sampled.try_emplace({field.inlet, field.node}, system.project.processes[0].activities[0].place);
    }
  }

  for (std::size_t index = 0; index < inlets_.size(); ++index) {
    Inlet& inlet = inlets_[index];
    indices_.emplace(inlet.key, index);
    if (!is_settled)
      sampled.try_emplace({index, inlet.top},
                          system.project.processes[inlet.key.process].activities[0].place);
    for (std::size_t node = 0; node < inlet.shape.nodes.size(); ++node) {
      const auto found = sampled.find({index, node});
      const Shape::Node& own = inlet.shape.nodes[node];
      const bool is_chosen = own.kind == Shape::Node::Kind::text && chosen.contains(own.name.local);
      describe(system, inlet, node,
               found == sampled.end() || is_chosen ? std::nullopt : std::optional(found->second));
    }
  }
}

void Domains::impose(const System& system, const Chosen& chosen) {
  for (const auto& [name, values] : chosen) {
    bool is_known = false;
    for (Inlet& inlet : inlets_) {
      for (Shape::Node& node : inlet.shape.nodes) {
        if (!node.has_value() || node.name.local != name) continue;
        is_known = true;
        node.type = {.base = "string", .enumeration = values};
        node.values = values;
      }
    }
    if (!is_known && !declares_field(system.project, name))
      throw InputError(fmt::format("--domain names '{}', which is no variable, part or element", name));
  }
}

void Domains::describe(const System& system, Inlet& inlet, std::size_t index,
                       const std::optional<Place>& sampled_for) {
  Shape::Node& node = inlet.shape.nodes[index];
  const Process& process = system.project.processes[inlet.key.process];
  const Variable& variable = process.variables[inlet.key.variable];
  const std::string subject =
      fmt::format("{} of {}", node.name.local, variable.is_message ? variable.type_name.local : process.name);
  const bool is_observed = !node.values.empty();
  if (node.has_value() && !is_observed) node.values = node.type.ordinary_values(1);
  if (node.has_value() && node.values.empty()) node.values = {""};
  if (node.counts.empty()) {
    // An element that holds itself has to end somewhere.
    const bool is_cut = node.rest == Shape::Node::Rest::unknown && node.children.empty();
    node.counts = {std::clamp<std::size_t>(is_cut || node.is_seldom ? 0 : 1, node.least, node.most)};
  }
  if (node.least > most_occurrences) node.counts = {most_occurrences};
  std::ranges::stable_sort(
      node.values, {}, [](const std::string& text) { return std::fmax(xml::number_value(text), -HUGE_VAL); });
  for (const std::string& text : node.values)
    if (const double number = std::abs(xml::number_value(text)); number > largest_number_)
      largest_number_ = number;

  if (is_observed)
    add_remark(node, fmt::format("{} takes the values {}", subject, fmt::join(node.values, ", ")));
  if (node.counts.size() > 1)
    add_remark(node, fmt::format("{}{} occurs {} times", node.is_group() ? "a group within " : "", subject,
                                 fmt::join(node.counts, " or ")));
  if (!sampled_for) return;
  node.is_sampled = true;
  add_remark(node, fmt::format("{} was only sampled, and {}:{} may tell other values from the sample",
                               subject, sampled_for->file, sampled_for->line));
  if (first_sample_.empty()) first_sample_ = remarks_[node.remarks.back()];
}

void Domains::add_remark(Shape::Node& node, const std::string& text) {
  const auto [found, is_new] = remark_indices_.try_emplace(text, static_cast<std::uint32_t>(remarks_.size()));
  if (is_new) remarks_.push_back(text);
  node.remarks.push_back(found->second);
}

}  // namespace trawl::bpel
