// Messages to and from variables, and their correlation sets.

#include "lang/bpel/run/store.hpp"

namespace trawl::bpel {
namespace {

/// Turns a message into its variable's value, or back.
Value renamed(Value value, const std::string& from, const std::string& to) {
  if (auto part = value.extract(from)) value[to] = std::move(part.mapped());
  return value;
}

}  // namespace

Value Store::properties_of(const Correlation& correlation, const Value& value) {
  Value texts;
  for (const Selection& property : correlation.properties) {
    const std::string text = xml::Element(select(property, value)).text();
    texts.emplace(std::to_string(texts.size()), property.ignores_space ? xml::collapsed(text) : text);
  }
  return texts;
}

void Store::correlate(const Payload& payload, const Value& value) {
  for (const Correlation& correlation : payload.correlations) {
    const Value texts = properties_of(correlation, value);
    const auto known = instance_.values.find(correlation.set);
    if (known == instance_.values.end()
            ? correlation.initiate == Correlation::Initiate::no
            : correlation.initiate == Correlation::Initiate::yes || known->second != texts)
      throw standard_fault("correlationViolation");
    instance_.values[correlation.set] = texts;
  }
}

std::optional<bool> Store::correlates(const Payload& payload, Value message) {
  const Value value = renamed(std::move(message), payload.only_part, "");
  std::optional<bool> agrees;
  try {
    for (const Correlation& correlation : payload.correlations)
      if (const auto known = instance_.values.find(correlation.set); known != instance_.values.end())
        agrees = agrees.value_or(true) && known->second == properties_of(correlation, value);
  } catch (const Fault&) {
    return false;
  }
  return agrees;
}

Value Store::outgoing(ActivityId id, const Payload& payload) {
  if (payload.variable == nothing) return {};
  assign(id, payload.copies);
  Value value = whole(payload.variable);
  if (!payload.copies.empty()) instance_.values.erase(payload.variable);
  correlate(payload, value);
  return renamed(std::move(value), "", payload.only_part);
}

void Store::incoming(ActivityId id, const Payload& payload, Value message) {
  if (payload.variable == nothing) return;
  Value value = renamed(std::move(message), payload.only_part, "");
  correlate(payload, value);
  instance_.values[payload.variable] = std::move(value);
  assign(id, payload.copies);
  if (process_.variables[payload.variable].name.empty()) instance_.values.erase(payload.variable);
}

Value Store::invent(ActivityId id, const Payload& payload) {
  Value value;
  if (payload.variable == nothing) return value;
  for (const Part& part : process_.variables[payload.variable].parts)
    value[part.name] = invent_part({process_index_, id, payload.variable, part.name});
  for (const Correlation& correlation : payload.correlations) {
    const auto known = instance_.values.find(correlation.set);
    for (std::size_t index = 0; index < correlation.properties.size(); ++index) {
      const Selection& property = correlation.properties[index];
      if (known != instance_.values.end()) write(property, value, {known->second.at(std::to_string(index))});
    }
  }
  return renamed(std::move(value), "", payload.only_part);
}

std::string message_text(const Process& process, const Payload& payload, const Value& message) {
  std::string content;
  Value rest = message;
  if (payload.variable != nothing) {
    for (const Part& part : process.variables[payload.variable].parts) {
      const std::string& name = part.name.empty() ? payload.only_part : part.name;
      if (const auto found = rest.extract(name))
        content += part.element.local.empty() || name.empty() ? found.mapped()
                                                              : xml::wrapped({"", name}, found.mapped());
    }
  }
  for (const auto& [name, text] : rest) content += text;
  return xml::wrapped({"", "message"}, content);
}

}  // namespace trawl::bpel
