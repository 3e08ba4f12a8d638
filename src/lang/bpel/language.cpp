#include "lang/bpel/language.hpp"

#include <fmt/core.h>

#include "lang/bpel/run/model.hpp"
#include "lang/bpel/task/automaton.hpp"
#include "lang/tropos/specification.hpp"

namespace trawl::bpel {
namespace {

/// An event handler or a parallel loop that may need more lanes than it has. Null if there is none.
const Activity* first_with_lanes(const System& system) {
  for (std::uint32_t slot = 0; slot < system.origin.instances.size(); slot += system.bound)
    for (const Activity& one : system.process_in(slot).activities)
      if ((one.is_spare && !system.holds_back(slot, one.first_lane)) ||
          (one.kind == Activity::Kind::for_each && one.is_concurrent &&
           !(one.conditions[0].reads.empty() && one.conditions[1].reads.empty())))
        return &one;
  return nullptr;
}

class ProcessSpecification : public Specification {
 public:
  explicit ProcessSpecification(const Sources& sources) : system(std::make_shared<const System>(sources)) {}

  std::unique_ptr<Model> build(const Request& request) const override {
    if (!request.variables.empty() || !request.events.channels.empty() || !request.events.changes.empty())
      throw InputError("a process has no channels or numeric variables to observe",
                       "its messages are always seen");
    return make_model(system, request, {});
  }
  std::vector<Property> properties() const override { return system->properties.properties(); }
  std::vector<std::string> atoms() const override { return system->properties.atoms(); }
  std::optional<AtomId> named_atom(const std::string& name) const override {
    return system->properties.named_atom(name);
  }
  CheckTerms terms() const override {
    CheckTerms terms{"faults", "", "Name the values that matter with --domain, or raise --growth.", true};
    const auto add_cause = [&terms](const std::string& cause, const char* advice = "") {
      terms.gave_up += cause + "; or ";
      terms.gave_up_advice += advice;
    };
    if (const std::string& sample = system->domains->first_sample(); !sample.empty()) add_cause(sample);
    if (const Activity* const crowded = first_with_lanes(*system))
      add_cause(fmt::format("the <{}> at {}:{} can have more runs at once than were tried", crowded->element,
                            crowded->place.file, crowded->place.line),
                " --copies N allows N runs at once, and makes further events wait.");
    if (!system->is_capacity_enough && system->project.processes.size() > 1)
      add_cause("a full queue held a sender back", " --queue N states how many messages may wait.");
    if (!system->project.style_sheets.empty())
      add_cause("a style sheet needs XSLT 2.0, reads another file, or does not end");
    if (system->project.schema) add_cause("a schema for validation is missing");
    terms.gave_up += "a value grew past its limit, or a message has too many forms";
    return terms;
  }

  std::shared_ptr<const System> system;
};

Sources read_requirements(const ReadOptions& options) {
  if (options.paths.size() > 2) throw InputError("a requirements model goes with one process at most");
  Sources sources = read_single_file({.paths = {options.paths.front()}});
  sources.options = options;
  if (options.paths.size() == 1) return sources;
  const Sources process = read_with_imports({.paths = {options.paths.back()}});
  sources.files.insert(sources.files.end(), process.files.begin(), process.files.end());
  return sources;
}

std::unique_ptr<Specification> load_requirements(const Sources& sources) {
  std::optional<tropos::Process> process;
  if (sources.files.size() > 1)
    process = as_automaton(Project(std::span(sources.files).subspan(1)).processes[0]);
  return std::make_unique<tropos::RequirementsSpecification>(sources, process ? &*process : nullptr);
}

}  // namespace

const Language& language() {
  static const Language processes{
      "bpel",
      {".bpel"},
      read_with_imports,
      [](const Sources& sources) -> std::unique_ptr<Specification> {
        return std::make_unique<ProcessSpecification>(sources);
      },
      {{"--wsdl", "FILE", "BPEL: definitions that a process does not import"},
       {"--send", "OPERATION=XML", "BPEL: a request from outside; then there are no others"},
       {"--partner", "OPERATION=XML", "BPEL: the answer from outside, or with OPERATION!FAULT[=XML] a fault"},
       {"--no-faults", "", "BPEL: partners outside never answer with a fault"},
       {"--wire", "P.LINK=Q.LINK", "BPEL: connect these two partner links"},
       {"--domain", "NAME=A,B", "BPEL: the values to try for an open variable, part or element"},
       {"--queue", "N", "BPEL: messages that wait for one operation (default 1)"},
       {"--copies", "N", "BPEL: runs of one event handler, or branches of a parallel forEach, at once"},
       {"--growth", "N", "BPEL: how far a sum may pass the largest constant (default 1000)"},
       tropos::settings().front()}};
  return processes;
}

const Language& requirements_language() {
  static const Language requirements{"ft", {".ft"}, read_requirements, load_requirements, tropos::settings()};
  return requirements;
}

std::optional<std::size_t> scripted_requests(const Specification& specification) {
  const auto* const own = dynamic_cast<const ProcessSpecification*>(&specification);
  return own != nullptr ? std::optional(own->system->requests) : std::nullopt;
}

std::vector<Reply> replies_in(StateView state, std::size_t requests) {
  std::vector<Reply> replies(requests);
  for (const auto& [index, answer] : unpacked(state).replies)
    replies[index] = {answer.name.local, answer.name.local.empty() ? answer.data.at("") : ""};
  return replies;
}

std::unique_ptr<Model> watched_model(const Specification& specification, OutcomeWatcher on_end) {
  return make_model(dynamic_cast<const ProcessSpecification&>(specification).system, {}, std::move(on_end));
}

}  // namespace trawl::bpel
