#include "toolkits/contract/ruling_lines.hpp"

#include "report/json.hpp"

namespace trawl::contract {
namespace {

template <class Text>
void append_list(std::string& out, std::string_view member, const std::vector<Index>& items,
                 const Text& text) {
  out += member;
  for (const Index item : items) out.append(out.back() == '[' ? "" : ",").append(text(item));
  out += ']';
}

}  // namespace

RulingLines::RulingLines(const Contract& contract) : contract_(contract) {
  for (const Rule& rule : contract.rules) rule_names_.push_back(Json(rule.name).compact());
}

void RulingLines::add(const logs::Line& place, std::string_view key, std::string_view time,
                      const Logged* logged, const Happening& event, const Ruling& ruling,
                      const Standing& standing) {
  const auto append_party = [&](std::string_view member, Index role, std::string_view Logged::*as_written) {
    text += member;
    if (role == none)
      text += "null";
    else
      append_json_string(text, role == undeclared ? logged->*as_written : contract_.roles[role]);
  };
  text += '{';
  if (!key.empty()) {
    text += R"("instance":)";
    append_json_string(text, key);
    text += ',';
  }
  if (!time.empty()) text.append(R"("ts":")").append(time).append("\",");
  text += R"("type":)";
  append_json_string(text, event.name == undeclared ? logged->type : contract_.name_text(event.name));
  append_party(R"(,"originator":)", event.originator, &Logged::originator);
  append_party(R"(,"responder":)", event.responder, &Logged::responder);
  text.append(R"(,"status":")").append(outcome_names[static_cast<std::size_t>(event.outcome)]);
  text.append(R"(","verdict":")")
      .append(compliance_names[static_cast<std::size_t>(ruling.verdict)])
      .append(R"(","flags":[)");
  text += ruling.violation ? R"("violation"])" : ruling.unhandled ? R"("unhandled"])" : "]";
  append_list(text, R"(,"rules":[)", ruling.rules,
              [this](Index rule) -> const std::string& { return rule_names_[rule]; });
  if (!ruling.left_open.empty())
    append_list(text, R"(,"open":[)", ruling.left_open,
                [this](Index slot) { return '"' + contract_.slot_text(slot) + '"'; });
  text += ',';
  append_standing(text, contract_, standing);
  append_json_string(text += R"(,"file":)", *place.file);
  text.append(R"(,"line":)").append(std::to_string(place.number)) += "}\n";
}

}  // namespace trawl::contract
