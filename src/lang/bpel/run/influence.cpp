#include "lang/bpel/run/influence.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

namespace trawl::bpel {
namespace {

std::string owner_key(const Process& process, VariableId id) {
  const Variable& variable = process.variables[id];
  return variable.is_message ? variable.type : process.name + ' ' + std::to_string(id);
}

bool has_predicate(const Expression& expression) {
  return std::ranges::any_of(expression.tokens, [](const XPathToken& token) { return token.is("["); }) ||
         std::ranges::any_of(expression.reads,
                             [](const Selection& read) { return has_predicate(read.query); });
}

}  // namespace

std::optional<double> number_in(std::string_view text) {
  text = xml::trimmed(text);
  double value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value, std::chars_format::fixed);
  return problem == std::errc() && end == text.end() && std::isfinite(value) ? std::optional(value)
                                                                             : std::nullopt;
}

Influence::Influence(const std::vector<Process>& processes, bool has_rivals) : processes_(processes) {
  for (const Process& process : processes) {
    for (const Link& link : process.links) note(process, link.condition);
    for (const Activity& activity : process.activities) seed(process, activity, has_rivals);
  }
}

void Influence::seed(const Process& process, const Activity& activity, bool has_rivals) {
  for (const Expression& condition : activity.conditions) note(process, condition);
  for (const Payload* const payload : {&activity.sent, &activity.received})
    for (const Correlation& correlation : payload->correlations)
      for (const Selection& property : correlation.properties)
        if (has_rivals || payload == &activity.sent) note(process, property);
  // A predicate decides whether a copy fails.
  for (const Copy& copy : activity.copies) {
    if (has_predicate(copy.expression)) note(process, copy.expression);
    for (const Selection* const selection : {&copy.source, &copy.target})
      if (has_predicate(selection->query)) note(process, *selection);
  }
}

void Influence::watch(const Process& process, const Selection& selection, const XPathToken& constant) {
  note(process, selection);
  note(process, Expression{.tokens = {constant}});
}

void Influence::note_constant(const std::string& text, bool is_string) {
  if (const std::optional<double> number = number_in(text)) numbers.insert(*number);
  if (is_string) strings.insert(text);
}

void Influence::note_constants(xml::Element literal) {
  const std::vector<xml::Element> children = literal.children();
  if (children.empty()) note_constant(literal.text(), true);
  for (const xml::Element child : children) note_constants(child);
}

void Influence::note(const Process& process, const Selection& selection) {
  if (selection.variable == nothing) return;
  for (const Part& part : process.variables[selection.variable].parts)
    if (selection.part.empty() || part.name == selection.part)
      parts_.emplace(owner_key(process, selection.variable), part.name);
  note(process, selection.query);
}

void Influence::note_counted(const Process& process, const Expression& expression) {
  const std::vector<XPathToken>& tokens = expression.tokens;
  const auto counts = [&tokens](std::size_t index) {
    constexpr std::array operators{"<", "<=", ">", ">=", "+", "-", "div", "mod"};
    return index < tokens.size() &&
           std::ranges::any_of(operators, [&](const char* one) { return tokens[index].is(one); });
  };
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    if (!counts(index - 1) && !counts(index + 1)) continue;
    std::string name = tokens[index].text;
    if (tokens[index].kind == XPathToken::Kind::read) {
      const Selection& read = expression.reads[std::stoul(name)];
      if (read.variable == nothing) continue;
      name = !read.query.tokens.empty() ? read.query.tokens.back().text
             : read.part.empty()        ? process.variables[read.variable].name
                                        : read.part;
    }
    counted.insert(name.substr(name.find(':') + 1));
  }
}

void Influence::note(const Process& process, const Expression& expression) {
  note_counted(process, expression);
  for (const Selection& read : expression.reads) note(process, read);
  for (bool follows_minus = false; const XPathToken& token : expression.tokens) {
    if (token.kind == XPathToken::Kind::name) names.insert(token.text.substr(token.text.find(':') + 1));
    if (token.kind == XPathToken::Kind::string) note_constant(token.text, true);
    if (token.kind == XPathToken::Kind::number) note_constant(token.text, false);
    if (token.kind == XPathToken::Kind::number && follows_minus) note_constant('-' + token.text, false);
    follows_minus = token.is("-");
  }
}

bool Influence::matters(const Process& process, VariableId variable, const std::string& part) const {
  return parts_.contains({owner_key(process, variable), part});
}

void Influence::follow_message(const Process& from, VariableId sent, const Process& to, VariableId received) {
  if (sent == nothing || received == nothing) return;
  const bool are_messages = from.variables[sent].is_message && to.variables[received].is_message;
  for (const Part& part : to.variables[received].parts)
    if (matters(to, received, part.name)) note(from, Selection{sent, are_messages ? part.name : ""});
}

void Influence::follow(const Process& process, const Copy& copy) {
  const Selection& target = copy.target;
  if (process.variables[target.variable].is_message && target.part.empty())
    return follow_message(process, copy.source.variable, process, target.variable);
  if (!matters(process, target.variable, target.part)) return;
  note(process, copy.source);
  note(process, copy.expression);
  if (copy.literal && copy.literal->is_element)
    note_constants(xml::Document("", copy.literal->text).root());
  else if (copy.literal)
    note_constant(copy.literal->text, true);
}

void Influence::spread() {
  // What each operation, or a `throw`, is given, and what takes it.
  std::multimap<std::string, std::pair<const Process*, VariableId>> givers;
  for (const Process& process : processes_)
    for (const Activity& activity : process.activities)
      if (activity.sent.variable != nothing)
        givers.emplace(activity.operation, std::pair(&process, activity.sent.variable));
  for (std::size_t known = SIZE_MAX; std::exchange(known, parts_.size()) != parts_.size();) {
    for (const Process& process : processes_) {
      for (auto activity = process.activities.rbegin(); activity != process.activities.rend(); ++activity) {
        for (const Copy& copy : activity->copies) follow(process, copy);
        for (auto [giver, last] = givers.equal_range(activity->operation); giver != last; ++giver) {
          const auto [from, sent] = giver->second;
          if (from != &process) follow_message(*from, sent, process, activity->received.variable);
          for (const FaultKind& caught : activity->faults)
            follow_message(*from, sent, process, caught.variable);
        }
      }
    }
  }
}

}  // namespace trawl::bpel
