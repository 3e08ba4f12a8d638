// The requests and answers that the command line gives.

#include <fmt/core.h>

#include "lang/bpel/run/system.hpp"

namespace trawl::bpel {
namespace {

Value message_from(const OutsideText& setting, std::string_view text, const Definitions& definitions,
                   const Process& process, const Payload& payload) {
  const xml::Document document(setting.origin, text);
  if (document.root().name() != "message")
    document.root().fail("a message is written <message><PART>...</PART></message>");
  Value message;
  if (payload.variable == nothing) return message;
  const Variable& variable = process.variables[payload.variable];
  for (const xml::Element holder : document.root().children()) {
    const std::string name(holder.name());
    const Part* const part = variable.find(name == payload.only_part ? "" : name);
    if (part == nullptr && variable.is_declared)
      holder.fail(fmt::format("the message {} has no part '{}'", variable.type, name));
    const bool wraps = part != nullptr && !part->element.local.empty();
    if (wraps && holder.children().size() != 1)
      holder.fail(fmt::format("the part {} holds one element, <{}>", name, part->element.local));
    const xml::Element given = wraps ? holder.children()[0] : holder;
    message[name] =
        part == nullptr ? xml::canonical(given) : Shape(definitions, variable, *part).received(given);
  }
  return message;
}

/// From "NAME", whose data is open, or "NAME=XML".
ScriptedAnswer scripted_fault(const OutsideText& setting, const std::string& text,
                              const Definitions& definitions, const Process& process,
                              const Activity& invoke) {
  const std::string name = text.substr(0, text.find('='));
  ScriptedAnswer scripted{{{"", name}}};
  for (const Activity& activity : process.activities)
    for (const FaultKind& kind : activity.faults)
      if (kind.name.local == name && kind.variable != nothing &&
          (&activity == &invoke || (kind.handler != nothing && scripted.fault_data == nothing)))
        scripted.fault_data = kind.variable;
  if (name == text) return scripted;
  if (scripted.fault_data == nothing)
    throw InputError(fmt::format("neither the operation nor a catch gives the fault {} any data", name));
  const VariableId data = std::exchange(scripted.fault_data, nothing);
  const Variable& variable = process.variables[data];
  if (!variable.is_message) throw InputError(fmt::format("the data of the fault {} is no message", name));
  scripted.answer.type = variable.type;
  scripted.answer.data = message_from(setting, text.substr(name.size() + 1), definitions, process, {data});
  return scripted;
}

}  // namespace

void add_to_script(System& system, const OutsideText& setting) {
  const bool is_request = setting.name == "--send";
  const std::size_t mark = setting.text.find_first_of(is_request ? "=" : "=!");
  if (mark == setting.text.npos || mark + 1 == setting.text.size())
    throw InputError(
        fmt::format("{} takes OPERATION=XML{}", setting.name, is_request ? "" : " or OPERATION!FAULT"));
  const std::string operation = setting.text.substr(0, mark), rest = setting.text.substr(mark + 1);
  const Definitions& definitions = system.project.definitions;
  const std::size_t known_answers = system.answers.size();
  for (std::uint32_t index = 0; index < system.project.processes.size(); ++index) {
    const Process& process = system.project.processes[index];
    for (ActivityId id = 0; id < process.activities.size(); ++id) {
      const Activity& activity = process.activities[id];
      if (operation != activity.operation && operation != process.name + '.' + activity.operation) continue;
      if (is_request && activity.takes_request()) {
        system.origin.queues[system.port_of.at({index, id})].push_back(
            {message_from(setting, rest, definitions, process, activity.received),
             {nothing, static_cast<std::uint32_t>(system.requests++)}});
        return;
      }
      if (!is_request && activity.kind == Activity::Kind::invoke && activity.is_two_way &&
          !system.port_of.contains({index, id}))
        system.answers.emplace(std::pair(index, id),
                               setting.text[mark] == '!'
                                   ? scripted_fault(setting, rest, definitions, process, activity)
                                   : ScriptedAnswer{{.data = message_from(setting, rest, definitions, process,
                                                                          activity.received)}});
    }
  }
  if (system.answers.size() == known_answers)
    throw InputError(is_request ? fmt::format("no process receives '{}'", operation)
                                : fmt::format("no process awaits an answer to '{}' from outside", operation));
}

}  // namespace trawl::bpel
