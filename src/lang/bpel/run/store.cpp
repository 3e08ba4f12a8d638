#include "lang/bpel/run/store.hpp"

#include <algorithm>
#include <cmath>

#include "base/markup.hpp"
#include "lang/bpel/text/xpath.hpp"

namespace trawl::bpel {
namespace {

constexpr std::size_t largest_part = std::size_t{1} << 18;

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

xml::PathResult Store::evaluate(const Expression& expression, xml::Node context) {
  return xml::evaluate(expression.text, context, expression.prefixes,
                       [&](std::string_view name) -> std::variant<bool, xml::Node> {
                         const Selection& read = expression.reads.at(std::stoul(std::string(name.substr(1))));
                         if (read.link != nothing) {
                           const auto status = instance_.links.find(read.link);
                           return status != instance_.links.end() && status->second;
                         }
                         xml::Node node = select(read, readable(read.variable, read.part));
                         const std::string text(xml::trimmed(xml::Element(node).text()));
                         if (text == "true" || text == "false"
                                 ? read.is_boolean || !process_.variables[read.variable].is_declared
                                 : read.is_boolean && (text == "1" || text == "0"))
                           return text == "true" || text == "1";
                         return node;
                       });
}

bool Store::holds(const Expression& condition) {
  return condition.is_opaque ? choices_.choose(2) == 0 : evaluate(condition).truth;
}

std::int64_t Store::count(const Expression& expression) {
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
  std::string invented = invent_part(variable, part);
  instance_.values[variable][part] = std::move(invented);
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

std::optional<Piece> Store::read(const Copy& copy) {
  if (copy.literal) return copy.literal;
  if (copy.expression.is_opaque) return invent_for(copy.target);
  xml::Node node = nullptr;
  if (copy.source.variable != nothing) {
    node = select(copy.source, readable(copy.source.variable, copy.source.part), copy.may_find_nothing);
  } else if (const xml::PathResult result = evaluate(copy.expression); !result.nodes) {
    const bool adds_up = std::ranges::any_of(copy.expression.tokens, [](const XPathToken& token) {
      return token.is("+") || token.is("-") || token.is("*");
    });
    if (adds_up && !system_.is_scripted() && std::abs(result.number) > system_.largest_number)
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
  if (piece.is_element && xml::is_element(node))
    xml::set_content(node, parsed(piece.text), keeps_name);
  else
    xml::set_text(node, piece.is_element ? parsed(piece.text).text() : piece.text);
  if ((value[target.part] = xml::canonical(holder.root())).size() > largest_part) throw Outgrown();
}

void Store::assign(const std::vector<Copy>& copies) {
  Values before = instance_.values;
  const auto is_whole_message = [this](const Selection& selection) {
    return selection.variable != nothing && selection.part.empty() &&
           process_.variables[selection.variable].is_message;
  };
  try {
    for (const Copy& copy : copies) {
      const VariableId target = copy.target.variable;
      if (is_whole_message(copy.target) && (copy.expression.is_opaque || is_whole_message(copy.source))) {
        Value message = copy.expression.is_opaque ? invent({target}) : whole(copy.source.variable);
        instance_.values[target] = std::move(message);
      } else if (is_whole_message(copy.target) || is_whole_message(copy.source)) {
        throw standard_fault("mismatchedAssignmentFailure");
      } else if (const std::optional<Piece> piece = read(copy)) {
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

const std::string& Store::pick(const Domains::Leaf& leaf) {
  if (leaf.remark != nothing) remarks_.push_back(leaf.remark);
  return leaf.values[choices_.choose(leaf.values.size())];
}

std::string Store::invent_part(VariableId variable, const std::string& part) {
  const Domains::Form& form = system_.domains->form(process_index_, variable, part);
  std::string text;
  auto leaf = form.leaves.begin();
  for (const char c : form.text) text += c == Domains::gap ? markup_text(pick(*leaf++)) : std::string(1, c);
  return xml::canonical(parsed(text));
}

Piece Store::invent_for(const Selection& target) {
  const Domains::Form& form = system_.domains->form(process_index_, target.variable, target.part);
  if (!target.query.tokens.empty()) {
    const std::string& last = target.query.tokens.back().text;
    const auto leaf = std::ranges::find(form.leaves, last.substr(last.find(':') + 1), &Domains::Leaf::name);
    if (leaf != form.leaves.end()) return {well_formed(pick(*leaf))};
  }
  const Value any{{target.part, invent_part(target.variable, target.part)}};
  xml::Node node = select(target, any, true);
  if (node != nullptr && xml::is_element(node)) return {xml::canonical(xml::Element(node)), true};
  return {parsed(any.at(target.part)).text()};
}

Value Store::invent(const Payload& payload) {
  Value value;
  if (payload.variable == nothing) return value;
  for (const Part& part : process_.variables[payload.variable].parts)
    value[part.name] = invent_part(payload.variable, part.name);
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
