#include "lang/bpel/run/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/xml/datatypes.hpp"
#include "lang/bpel/run/invention.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {
namespace {

/// Turns a message into its variable's value, or back.
Value renamed(Value value, const std::string& from, const std::string& to) {
  if (auto part = value.extract(from)) value[to] = std::move(part.mapped());
  return value;
}

/// Adds what is missing of a path of plain names. Null for any other path.
xml::Node grown(xml::Element at, const Expression& query) {
  const PlainPath path = plain_path(query);
  if (!path.is_all) return nullptr;
  for (const QualifiedName& name : path.steps) {
    const std::optional<xml::Element> child = at.child(name.local);
    at = child ? *child : xml::add_child(at, name);
  }
  return at.node();
}

}  // namespace

xml::Element Store::parsed(const std::string& text) {
  try {
    return documents_.emplace_back("", text).root();
  } catch (const InputError&) {
    throw Outgrown();  // all that can be wrong with our own XML is its depth
  }
}

xml::PathValue Store::seen(const Selection& read) {
  if (read.link != nothing) {
    const auto status = instance_.links.find(read.link);
    return status != instance_.links.end() && status->second;
  }
  xml::Node node = select(read, readable(read.variable, read.part));
  if (read.sort == Sort::nodes) return node;
  const std::string text = xml::Element(node).text();
  if (read.sort == Sort::boolean) return xml::trimmed(text) != "false" && xml::trimmed(text) != "0";
  return read.sort == Sort::number ? xml::PathValue(xml::number_value(text)) : text;
}

xml::PathResult Store::evaluate(const Expression& expression, xml::Node context) {
  try {
    return xml::evaluate(expression.text, context, expression.prefixes, [&](std::string_view name) {
      return seen(expression.reads.at(std::stoul(std::string(name.substr(1)))));
    });
  } catch (const xml::PathError& error) {
    effects_.cause = error.what();
    throw standard_fault("subLanguageExecutionFault");
  }
}

void Store::check(const Timer& timer) {
  for (const Expression* const time : {&timer.duration, &timer.deadline, &timer.period}) {
    if (time->text.empty()) continue;
    const std::string text(xml::trimmed(evaluate(*time).text));
    if (time == &timer.deadline ? !xml::is_value_of("dateTime", text) && !xml::is_value_of("date", text)
                                : !xml::is_value_of("duration", text)) {
      effects_.cause = fmt::format("'{}' is no {}", text, time == &timer.deadline ? "date" : "duration");
      throw standard_fault("invalidExpressionValue");
    }
  }
}

bool Store::holds(const Expression& condition) {
  return condition.is_opaque ? choices_.choose(2) == 0 : evaluate(condition).truth;
}

std::int64_t Store::count(const Expression& expression) {
  effects_.is_sample = effects_.is_sample || expression.is_opaque;
  const double value =
      expression.is_opaque ? static_cast<double>(choices_.choose(3)) : evaluate(expression).number;
  if (!(value >= 0 && value <= UINT32_MAX) || value != std::floor(value))
    throw standard_fault("invalidExpressionValue");
  return static_cast<std::int64_t>(value);
}

const Value& Store::readable(VariableId variable, const std::string& part) {
  if (process_.variables[variable].find(part) == nullptr) throw standard_fault("selectionFailure");
  const auto found = instance_.values.find(variable);
  if (found != instance_.values.end() && found->second.contains(part)) return found->second;
  if (!process_.is_sketch) throw standard_fault("uninitializedVariable");
  std::string any = invent_part({process_index_, nothing, variable, part});
  instance_.values[variable][part] = std::move(any);
  return instance_.values[variable];
}

xml::Node Store::select(const Selection& selection, const Value& value, bool may_find_nothing) {
  const auto part = value.find(selection.part);
  if (part == value.end()) throw standard_fault("uninitializedVariable");
  xml::Node root = parsed(part->second).node();
  if (!selection.query.is_given() || selection.query.is_opaque) return root;
  const xml::Nodes found = evaluate(selection.query, root).nodes.value_or(xml::Nodes());
  if (found.size() == 1) return found[0];
  if (found.empty() && may_find_nothing) return nullptr;
  throw standard_fault("selectionFailure");
}

Value Store::whole(VariableId variable) {
  const Variable& declared = process_.variables[variable];
  // Parts that only the processes' text suggests need not all be set.
  for (const Part& part : declared.parts)
    if (declared.is_declared || process_.is_sketch) readable(variable, part.name);
  const auto found = instance_.values.find(variable);
  if (found == instance_.values.end() && !declared.is_declared && !process_.is_sketch)
    throw standard_fault("uninitializedVariable");
  return found == instance_.values.end() ? Value() : found->second;
}

std::optional<Piece> Store::read(ActivityId id, const Copy& copy) {
  if (copy.literal) return copy.literal;
  xml::Node node = nullptr;
  if (copy.source.variable != nothing) {
    node = select(copy.source, readable(copy.source.variable, copy.source.part), copy.may_find_nothing);
  } else if (const xml::PathResult result = evaluate(copy.expression); !result.nodes) {
    const bool adds_up = std::ranges::any_of(copy.expression.tokens, [](const XPathToken& token) {
      return token.is("+") || token.is("-") || token.is("*");
    });
    const bool may_go_on = runs_repeatedly(process_, id) || system_.may_mix_instances(process_index_);
    if (adds_up && may_go_on && !system_.is_scripted() && std::abs(result.number) > system_.largest_number)
      throw Outgrown();
    return Piece{result.text};
  } else if (result.nodes->size() == 1) {
    node = result.nodes->front();
  } else if (!result.nodes->empty() || !copy.may_find_nothing) {
    throw standard_fault("selectionFailure");
  }
  if (node == nullptr) return {};
  return xml::is_element(node) ? Piece{xml::canonical(xml::Element(node)), true}
                               : Piece{xml::Element(node).text()};
}

void Store::write(const Selection& target, Value& value, const Piece& piece, bool keeps_name) {
  const Part& part = *process_.variables[target.variable].find(target.part);
  value.try_emplace(target.part, xml::wrapped(root_name(part), ""));
  xml::Node node = select(target, value, true);
  if (node == nullptr && process_.is_sketch) node = grown(parsed(value[target.part]), target.query);
  if (node == nullptr) throw standard_fault("selectionFailure");
  const xml::Document& holder =
      *std::ranges::find_if(documents_, [&](const xml::Document& one) { return one.holds(node); });
  if (keeps_name) check_kept_name(target, node, piece);
  if (piece.is_element && xml::is_element(node))
    xml::set_content(node, parsed(piece.text), keeps_name);
  else
    xml::set_text(node, piece.is_element ? parsed(piece.text).text() : piece.text);
  if ((value[target.part] = xml::canonical(holder.root())).size() > largest_part) throw Outgrown();
}

/// WS-BPEL 2.0, 8.4.2.
void Store::check_kept_name(const Selection& target, xml::Node node, const Piece& piece) {
  if (!piece.is_element || !xml::is_element(node)) throw standard_fault("mismatchedAssignmentFailure");
  const QualifiedName& declared = process_.variables[target.variable].find(target.part)->element;
  const QualifiedName name = parsed(piece.text).full_name();
  if (xml::Element(node).parent() || declared.local.empty() || name == declared) return;
  for (const xml::Element member : system_.project.definitions.substitutes(declared))
    if (member.attribute("name") == name.local && target_space(member) == name.space) return;
  throw standard_fault("mismatchedAssignmentFailure");
}

/// A message that has only some of its parts may be copied, and the others become unset.
void Store::copy_message(const Copy& copy) {
  const Variable &source = process_.variables[copy.source.variable],
                 &target = process_.variables[copy.target.variable];
  if (source.type != target.type || copy.keeps_source_name)
    throw standard_fault("mismatchedAssignmentFailure");
  const auto found = instance_.values.find(copy.source.variable);
  Value message =
      found == instance_.values.end() || process_.is_sketch ? whole(copy.source.variable) : found->second;
  instance_.values[copy.target.variable] = std::move(message);
}

void Store::assign(ActivityId id, const std::vector<Copy>& copies) {
  Values before = instance_.values;
  const auto is_whole_message = [this](const Selection& selection) {
    return selection.variable != nothing && selection.part.empty() &&
           process_.variables[selection.variable].is_message;
  };
  try {
    for (std::uint32_t index = 0; index < copies.size(); ++index) {
      const Copy& copy = copies[index];
      const VariableId target = copy.target.variable;
      if (is_whole_message(copy.target) && copy.expression.is_opaque) {
        instance_.values[target] = invent(id, {target});
      } else if (is_whole_message(copy.target) && is_whole_message(copy.source)) {
        copy_message(copy);
      } else if (is_whole_message(copy.target) || is_whole_message(copy.source)) {
        throw standard_fault("mismatchedAssignmentFailure");
      } else if (const std::optional<Piece> piece =
                     copy.expression.is_opaque
                         ? Piece{invent_part({process_index_, id, target, copy.target.part, index}), true}
                         : read(id, copy)) {
        write(copy.target, instance_.values[target], *piece, copy.keeps_source_name);
      }
      documents_.clear();
    }
  } catch (const Fault&) {
    instance_.values = std::move(before);
    throw;
  }
}

Value Store::properties_of(const Correlation& correlation, const Value& value) {
  Value texts;
  for (const Selection& property : correlation.properties)
    texts.emplace(std::to_string(texts.size()), xml::trimmed(xml::Element(select(property, value)).text()));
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

Value Store::outgoing(const Payload& payload) {
  if (payload.variable == nothing) return {};
  Value value = whole(payload.variable);
  correlate(payload, value);
  return renamed(std::move(value), "", payload.only_part);
}

void Store::incoming(const Payload& payload, Value message) {
  if (payload.variable == nothing) return;
  Value value = renamed(std::move(message), payload.only_part, "");
  correlate(payload, value);
  if (!process_.variables[payload.variable].name.empty())
    instance_.values[payload.variable] = std::move(value);
}

std::string Store::invent_part(const Inlet::Key& key) {
  return xml::canonical(parsed(invented(system_.domains->inlet(key), choices_, effects_)));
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

std::string shown(const std::string& part) {
  return std::ranges::count(part, '<') == 2 ? xml::Document("", part).root().text() : part;
}

}  // namespace trawl::bpel
